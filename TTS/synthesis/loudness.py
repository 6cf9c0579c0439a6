"""Bringing a piece of speech to a loudness, as ITU-R BS.1770 measures it, without clipping.

Each piece is measured and set by itself. So nothing waits for later speech, and a sentence is
equally loud alone, in a stream and in a book.
"""

import math
from typing import NamedTuple

import numpy as np
import soxr
from loudness import integrated_loudness
from numpy.lib.stride_tricks import sliding_window_view

# The highest true peak, in dB from full scale. Lossy codecs overshoot into the room above it:
# Vorbis by 2.1 dB, on speech that is limited as far as we go.
CEILING_DB = -2.5

_FULL_SCALE_DB = -0.01  # rounding cannot take a sample from here to beyond 1
_MOST_GAIN_DB = 45.0  # what needs more is a room's noise, and must not become as loud as speech
_MOST_LIMITING_DB = 15.0  # taking more off a peak would distort the speech, and gain little
_TOLERANCE_LU = 0.15
_MOST_TRIES = 5
_METER_SECONDS = 0.5  # the meter needs one whole block of 0.4 s
_MARGIN_SECONDS = 0.1  # of silence, which a meter finds around a piece when it is played
_OVERSAMPLING = 4  # finds the peaks between samples, as BS.1770 does
_STEP_SECONDS = 0.001  # the limiter sets its gain this often
_RAMP_STEPS = 8  # it takes twice this many to lower the gain before a peak, and to restore it


class Levelled(NamedTuple):
    wave: np.ndarray
    shortfall: float  # in LU: how much quieter than asked it had to stay


def at_loudness(wave: np.ndarray, sample_rate: int, lufs: float) -> Levelled:
    """The wave at `lufs`, or as near as its peaks allow. Silence stays as it is."""
    own_lufs = _measure(wave, sample_rate)
    if not math.isfinite(own_lufs):
        return Levelled(wave, 0.0)
    limiter = _Limiter(wave, sample_rate, CEILING_DB)
    most_db = min(_MOST_GAIN_DB, limiter.headroom_db + _MOST_LIMITING_DB)
    gain_db, lu_per_db = min(lufs - own_lufs, most_db), 1.0
    limited = limiter.amplified(gain_db)
    shortfall = lufs - _measure(limited, sample_rate)
    # Limiting takes loudness away, which more gain makes up for. The secant method finds how much.
    for _ in range(_MOST_TRIES):
        if shortfall <= _TOLERANCE_LU or gain_db >= most_db or lu_per_db <= 0:
            break
        last_db, last_shortfall = gain_db, shortfall
        gain_db = min(gain_db + shortfall / lu_per_db, most_db)
        limited = limiter.amplified(gain_db)
        shortfall = lufs - _measure(limited, sample_rate)
        lu_per_db = (last_shortfall - shortfall) / (gain_db - last_db)
    return Levelled(limited, shortfall)


def limited_to_full_scale(wave: np.ndarray, sample_rate: int) -> np.ndarray:
    """Only the peaks that pass ±1 are turned down, so that a raised volume stays raised."""
    if peak_of(wave) <= 1:
        return wave
    return _Limiter(wave, sample_rate, _FULL_SCALE_DB).amplified(0.0)


def peak_of(wave: np.ndarray) -> float:
    return float(np.abs(wave).max(initial=0))


def _measure(wave: np.ndarray, sample_rate: int) -> float:
    """The loudness in LUFS. It is taken at full scale, as the meter ignores all under -70 LUFS."""
    if (peak := peak_of(wave)) == 0:
        return -math.inf
    margin = round(_MARGIN_SECONDS * sample_rate)
    missing = math.ceil(_METER_SECONDS * sample_rate) - margin - len(wave)
    padded = np.pad(wave / peak, (margin, max(margin, missing)))
    return integrated_loudness(padded, sample_rate) + 20 * math.log10(peak)


class _Limiter:
    """Amplifies one wave, and smoothly lowers the gain around each peak that would not fit."""

    def __init__(self, wave: np.ndarray, sample_rate: int, ceiling_db: float) -> None:
        self._length, self._ceiling = len(wave), 10 ** (ceiling_db / 20)
        step = round(_STEP_SECONDS * sample_rate)
        padded = np.pad(wave, (0, -len(wave) % step))
        self._steps = padded.reshape(-1, step)
        fine = soxr.resample(padded, 1, _OVERSAMPLING).reshape(len(self._steps), -1)
        # The resampler drops the highest frequencies, so the samples themselves count as well.
        peaks = np.maximum(np.abs(fine).max(axis=1), np.abs(self._steps).max(axis=1))
        self.headroom_db = ceiling_db - 20 * math.log10(peaks.max())
        # A gain is averaged over the ramp on both sides, and then reaches one step further. Each
        # peak is held over all that, so that no gain near it is higher than it can bear.
        held = np.pad(peaks, 2 * _RAMP_STEPS + 1)
        self._peaks = sliding_window_view(held, 2 * _RAMP_STEPS + 2).max(axis=1)

    def amplified(self, decibels: float) -> np.ndarray:
        gain = 10 ** (decibels / 20)
        allowed = self._ceiling / np.maximum(self._peaks, self._ceiling / gain)
        window = np.hanning(2 * _RAMP_STEPS + 1)
        at_edges = np.convolve(allowed, window / window.sum(), "valid").astype(np.float32)
        along = np.linspace(0, 1, self._steps.shape[1], endpoint=False, dtype=np.float32)
        gains = at_edges[:-1, None] + np.diff(at_edges)[:, None] * along
        return (self._steps * gains).ravel()[: self._length]
