"""Slaney's mel scale, and the filters that sum a spectrum into its bands. Needs only numpy."""

import numpy as np

from TTS.config.schema import AudioConfig

# The scale is linear up to its knee, and logarithmic above.
_HZ_PER_MEL = 200 / 3
_KNEE_HZ = 1000.0
_KNEE_MEL = _KNEE_HZ / _HZ_PER_MEL
_LOG_STEP = np.log(6.4) / 27


def mel_spaced(lowest_hz: float, highest_hz: float, count: int) -> np.ndarray:
    """`count` frequencies in Hz, evenly spaced on the mel scale, with both ends."""
    mels = np.linspace(_to_mel(lowest_hz), _to_mel(highest_hz), count)
    above_knee = _KNEE_HZ * np.exp(_LOG_STEP * (mels - _KNEE_MEL))
    return np.where(mels < _KNEE_MEL, _HZ_PER_MEL * mels, above_knee)


def band_centres(audio: AudioConfig) -> np.ndarray:
    """The middle of each band of a voice's mels, in Hz."""
    return _band_edges(audio)[1:-1]


def mel_filters(audio: AudioConfig) -> np.ndarray:
    """(M, bins): triangles of equal area. They equal librosa's, which is slow to import."""
    edges = _band_edges(audio)[:, None]
    bins = np.fft.rfftfreq(audio.fft_size, 1 / audio.sample_rate)
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    rising, falling = (bins - low) / (peak - low), (high - bins) / (high - peak)
    triangles = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    return (triangles * (2 / (high - low))).astype(np.float32)


def interpolation(source_hz: np.ndarray, target_hz: np.ndarray) -> np.ndarray:
    """The matrix (sources, targets) that joins values at `source_hz` by straight lines."""
    return np.stack([np.interp(target_hz, source_hz, row) for row in np.eye(len(source_hz))])


def _band_edges(audio: AudioConfig) -> np.ndarray:
    """(M + 2,) in Hz. Band m rises from edge m, peaks at edge m + 1 and ends at edge m + 2."""
    highest = audio.mel_fmax or audio.sample_rate / 2
    return mel_spaced(audio.mel_fmin, highest, audio.num_mels + 2)


def _to_mel(hz: float) -> float:
    return hz / _HZ_PER_MEL if hz < _KNEE_HZ else _KNEE_MEL + np.log(hz / _KNEE_HZ) / _LOG_STEP
