"""Pitch labels for recordings, from Praat's autocorrelation tracker (Boersma 1993).

Praat has no wheel for ARM Linux, nor at first for a new Python. The same method in numpy serves
there.
"""

from collections.abc import Iterable
from importlib.util import find_spec
from itertools import groupby
from typing import NamedTuple

import numpy as np

from TTS.audio.io import resample
from TTS.vocoders import autocorrelation
from TTS.vocoders.source_filter.pitch_classes import HIGHEST_HZ, LOWEST_HZ

TRACKER = "praat" if find_spec("parselmouth") else "numpy"
_RATE = 5500  # enough for the low harmonics, and four times as fast as the whole band
_VOICING_THRESHOLD, _SILENCE_THRESHOLD = 0.35, 0.01  # both are more lenient than Praat's own
_BELOW_LOWER_QUARTILE, _ABOVE_UPPER_QUARTILE = 0.5, 2.2
# Hiss is sometimes taken for a short, high note.
_STRAY_SECONDS, _STRAY_ABOVE_MEDIAN = 0.1, 1.6
_MARGIN_SECONDS = 0.1  # of silence at each end, as the tracker needs three of its longest periods


class PitchRange(NamedTuple):
    lowest: float = LOWEST_HZ
    highest: float = HIGHEST_HZ


class Contour(NamedTuple):
    log_pitch: np.ndarray  # of Hz, for each frame; straight lines bridge the unvoiced ones
    voiced: np.ndarray


def range_of(waves: Iterable[np.ndarray], sample_rate: int) -> PitchRange:
    """Where to look for one speaker's pitch, from a few of their clips."""
    tracked = np.concatenate([_track(w, sample_rate, 0.02, PitchRange())[1] for w in waves])
    if not tracked.any():
        return PitchRange()
    lower, upper = np.percentile(tracked[tracked > 0], [25, 75])
    return PitchRange(
        max(LOWEST_HZ, round(_BELOW_LOWER_QUARTILE * lower)),
        min(HIGHEST_HZ, round(_ABOVE_UPPER_QUARTILE * upper)),
    )


def contour(wave: np.ndarray, sample_rate: int, hop: int, within: PitchRange) -> Contour:
    """The pitch in the middle of each `hop` samples."""
    step = hop / sample_rate
    frame_times = (np.arange(len(wave) // hop) + 0.5) * step
    times, hertz = _track(wave, sample_rate, step, within)
    hertz = _without_strays(hertz, step)
    voiced = hertz > 0
    if not voiced.any():
        middle = np.log(within).mean()
        return Contour(np.full(len(frame_times), middle), np.zeros(len(frame_times), bool))
    return Contour(
        np.interp(frame_times, times[voiced], np.log(hertz[voiced])),
        np.interp(frame_times, times, voiced) >= 0.5,
    )


def _track(
    wave: np.ndarray, sample_rate: int, step: float, within: PitchRange
) -> tuple[np.ndarray, np.ndarray]:
    """Times in seconds, and the pitch at each in Hz, which is 0 where there is none."""
    resampled = resample(wave, sample_rate, _RATE)
    padded = np.pad(resampled, int(_MARGIN_SECONDS * _RATE)).astype(np.float64)
    thresholds = {"voicing_threshold": _VOICING_THRESHOLD, "silence_threshold": _SILENCE_THRESHOLD}
    if TRACKER == "numpy":
        times, hertz = autocorrelation.track(padded, _RATE, step, *within, **thresholds)
        return times - _MARGIN_SECONDS, hertz
    import parselmouth

    sound = parselmouth.Sound(padded, _RATE, start_time=-_MARGIN_SECONDS)
    pitch = sound.to_pitch_ac(
        time_step=step, pitch_floor=within.lowest, pitch_ceiling=within.highest, **thresholds
    )
    return pitch.xs(), pitch.selected_array["frequency"]


def _without_strays(hertz: np.ndarray, step: float) -> np.ndarray:
    if not hertz.any():
        return hertz
    is_high = hertz > _STRAY_ABOVE_MEDIAN * np.median(hertz[hertz > 0])
    cleaned, start = hertz.copy(), 0
    for high, run in groupby(is_high):
        end = start + len(list(run))
        if high and (end - start) * step < _STRAY_SECONDS:
            cleaned[start:end] = 0
        start = end
    return cleaned
