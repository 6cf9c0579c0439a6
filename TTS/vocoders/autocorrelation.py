"""Boersma's (1993) pitch tracker in numpy, for machines on which Praat has no wheel.

librosa's trackers will not do. numba compiles them into a cache that all processes share, and
ranks that fill it at the same moment can leave code there that crashes every later process.
"""

import numpy as np
from scipy import fft

_PERIODS = 3  # of the lowest pitch, in one frame
_OVERSAMPLING = 8  # of the lags, so that a high note is placed well too
_CANDIDATES = 6  # in each frame, besides that it is unvoiced
# The paper's costs. The last two are for frames that are 10 ms apart.
_OCTAVE_COST, _OCTAVE_JUMP_COST, _VOICING_CHANGE_COST = 0.01, 0.35, 0.14
_USUAL_STEP = 0.01
_TINY = 1e-20


def track(
    wave: np.ndarray,
    rate: int,
    step: float,
    lowest: float,
    highest: float,
    *,
    voicing_threshold: float,
    silence_threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Times in seconds, and the pitch at each in Hz, which is 0 where there is none."""
    size, hop = round(_PERIODS * rate / lowest), round(step * rate)
    frames = np.lib.stride_tricks.sliding_window_view(wave, size)[::hop]
    frames = frames - frames.mean(1, keepdims=True)
    hertz, strengths = _candidates(frames, rate, lowest, highest)
    loudness = np.abs(frames * np.hanning(size)).max(1) / (np.abs(wave).max() + _TINY)
    faintness = 2 - loudness * (1 + voicing_threshold) / silence_threshold
    unvoiced = voicing_threshold + faintness.clip(min=0)
    hertz = np.column_stack([np.zeros(len(frames)), hertz])
    chosen = _best_path(hertz, np.column_stack([unvoiced, strengths]), _USUAL_STEP / step)
    numbers = np.arange(len(frames))
    return (numbers * hop + size / 2) / rate, hertz[numbers, chosen]


def _candidates(
    frames: np.ndarray, rate: int, lowest: float, highest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and the strengths of each frame's highest peaks of autocorrelation."""
    window, lag_rate = np.hanning(frames.shape[1]), _OVERSAMPLING * rate
    lags = np.arange(int(lag_rate / highest) - 1, int(lag_rate / lowest) + 2)
    heights = _autocorrelation(frames * window)[:, lags] / _autocorrelation(window[None])[:, lags]
    middle, hertz = heights[:, 1:-1], lag_rate / lags[1:-1]
    is_peak = (middle > heights[:, :-2]) & (middle >= heights[:, 2:])
    strengths = np.where(is_peak, middle + _OCTAVE_COST * np.log2(hertz / highest), -np.inf)
    best = np.argsort(-strengths, axis=1)[:, :_CANDIDATES]
    return hertz[best], np.take_along_axis(strengths, best, 1)


def _autocorrelation(rows: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(2 * rows.shape[1], real=True)
    sums = fft.irfft(np.abs(fft.rfft(rows, size)) ** 2, _OVERSAMPLING * size)
    return sums / (sums[:, :1] + _TINY)


def _best_path(hertz: np.ndarray, strengths: np.ndarray, cost_factor: float) -> list[int]:
    """Viterbi's choice of a candidate in each frame."""
    is_voiced, octaves = hertz > 0, np.log2(hertz.clip(min=1))
    jumps = _OCTAVE_JUMP_COST * np.abs(octaves[:-1, :, None] - octaves[1:, None])
    changes_voicing = is_voiced[:-1, :, None] != is_voiced[1:, None]
    costs = cost_factor * np.where(changes_voicing, _VOICING_CHANGE_COST, jumps)
    totals, origins = strengths[0], []
    for cost, strength in zip(costs, strengths[1:], strict=True):
        ways = totals[:, None] - cost
        origins.append(ways.argmax(0))
        totals = ways.max(0) + strength
    path = [int(totals.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]
