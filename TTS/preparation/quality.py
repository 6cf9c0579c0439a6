"""Measuring the sound of a clip: clipping, bandwidth, and the pitch and timbre of its voice."""

from typing import NamedTuple

import numpy as np
from scipy import fft

BAND_HZ = 250  # of each entry in `Measures.spectrum`

_FRAME_SECONDS = 0.05
_FULL_SCALE = 0.98
_LOUD_RANGE_DB = 15
_PITCH_HZ = (60, 450)
_MIN_PERIODICITY = 0.45
_TIMBRE_EDGES_HZ = np.geomspace(300, 7000, 25)
_TIMBRE_COEFFICIENTS = 12
_SPECTRUM_RANGE_DB = 55
_TINY = 1e-12


class Measures(NamedTuple):
    """What one clip's samples show."""

    clipped_share: float  # of the samples
    spectrum: np.ndarray  # the power that speech adds to the noise, in bands of `BAND_HZ`
    voice: list[float]  # the pitch in semitones, then the timbre in dB; empty if nothing is voiced


def measure(wave: np.ndarray, sample_rate: int) -> Measures:
    size = round(_FRAME_SECONDS * sample_rate)
    padded = np.pad(wave, (0, size))
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[:: size // 2]
    fft_size = fft.next_fast_len(2 * size, real=True)  # so that the autocorrelation does not wrap
    power = np.abs(fft.rfft(frames * np.hanning(size).astype(np.float32), fft_size)) ** 2
    hertz = fft.rfftfreq(fft_size, 1 / sample_rate)
    energy = power.sum(axis=1)
    loud = power[energy >= energy.max() * 10 ** (-_LOUD_RANGE_DB / 10)]
    noise = power[energy <= np.percentile(energy, 10)].mean(axis=0)
    bands = (hertz // BAND_HZ).astype(int)
    spectrum = np.bincount(bands, power.mean(axis=0) - noise)
    pitch = _pitch(fft.irfft(loud, fft_size), sample_rate)
    voice = [] if pitch is None else [pitch, *_timbre(loud, hertz)]
    return Measures(_clipped_share(wave), spectrum, [round(value, 2) for value in voice])


def _clipped_share(wave: np.ndarray) -> float:
    """Unclipped speech touches its peak once, wherever a later change of level has put that."""
    size = np.abs(wave)
    ceiling = _FULL_SCALE * min(1.0, float(size.max(initial=0)))
    return float(np.mean(size > ceiling)) if len(wave) else 0.0


def _pitch(autocorrelation: np.ndarray, sample_rate: int) -> float | None:
    """The median over the periodic frames, in semitones above 1 Hz.

    One rough number for a clip needs no tracker, and the spectra already hold it.
    """
    longest, shortest = (sample_rate // hertz for hertz in _PITCH_HZ)
    periodicity = autocorrelation[:, shortest:longest] / (autocorrelation[:, :1] + _TINY)
    voiced = periodicity[periodicity.max(axis=1) > _MIN_PERIODICITY]
    if not len(voiced):
        return None
    period = np.median(shortest + voiced.argmax(axis=1))
    return float(12 * np.log2(sample_rate / period))


def _timbre(power: np.ndarray, hertz: np.ndarray) -> list[float]:
    """The shape of the mean log spectrum, without its level."""
    bands = np.digitize(hertz, _TIMBRE_EDGES_HZ)
    inner = range(1, len(_TIMBRE_EDGES_HZ))
    banded = np.stack([power[:, bands == band].sum(axis=1) for band in inner], axis=1)
    floor = banded.max() * 1e-6 + _TINY
    levels = 10 * np.log10(banded + floor).mean(axis=0)
    return fft.dct(levels, norm="ortho")[1 : 1 + _TIMBRE_COEFFICIENTS].tolist()


def bandwidth_hz(spectrum: np.ndarray) -> int:
    """The top of the highest band that holds speech, given the sum of some clips' spectra."""
    audible = np.flatnonzero(spectrum >= spectrum.max() * 10 ** (-_SPECTRUM_RANGE_DB / 10))
    return BAND_HZ * (int(audible[-1]) + 1) if len(audible) else 0
