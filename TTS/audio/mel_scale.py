"""Slaney's mel scale, and the filters that sum a spectrum into its bands. Needs only numpy."""

import numpy as np

from TTS.config.schema import AudioConfig

# The scale is linear up to its knee, and logarithmic above.
_HZ_PER_MEL = 200 / 3
_KNEE_HZ = 1000.0
_KNEE_MEL = _KNEE_HZ / _HZ_PER_MEL
_LOG_STEP = np.log(6.4) / 27


def _to_mel(hz: float) -> float:
    return hz / _HZ_PER_MEL if hz < _KNEE_HZ else _KNEE_MEL + np.log(hz / _KNEE_HZ) / _LOG_STEP


def band_edges(config: AudioConfig) -> np.ndarray:
    """(M + 2,) in Hz. Band m rises from edge m, peaks at edge m + 1 and ends at edge m + 2."""
    highest = config.mel_fmax or config.sample_rate / 2
    mels = np.linspace(_to_mel(config.mel_fmin), _to_mel(highest), config.num_mels + 2)
    above_knee = _KNEE_HZ * np.exp(_LOG_STEP * (mels - _KNEE_MEL))
    return np.where(mels < _KNEE_MEL, _HZ_PER_MEL * mels, above_knee)


def mel_filters(config: AudioConfig) -> np.ndarray:
    """(M, bins): triangles of equal area. They equal librosa's, which is slow to import."""
    edges, bins = (
        band_edges(config)[:, None],
        np.fft.rfftfreq(config.fft_size, 1 / config.sample_rate),
    )
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    rising, falling = (bins - low) / (peak - low), (high - bins) / (high - peak)
    triangles = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    return (triangles * (2 / (high - low))).astype(np.float32)
