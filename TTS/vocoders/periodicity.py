"""How exactly a voice's upper harmonics repeat: a proxy for buzz, of unknown audibility."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

_BAND_HZ = (2000, 4000)
_HIGHEST_SHARE = 0.45  # of the sample rate; the band ends there at the latest
_WINDOW_SECONDS = 0.03
_PERIOD_SLACK = 0.03  # the tracker's period may be this share off


def correlations(wave: np.ndarray, rate: int, times: np.ndarray, hertz: np.ndarray) -> list[float]:
    """At each voiced moment, the band's normalised correlation with itself one period later."""
    lowest, highest = _BAND_HZ[0], min(_BAND_HZ[1], _HIGHEST_SHARE * rate)
    if highest <= lowest:
        return []
    band_pass = butter(4, (lowest, highest), "bandpass", fs=rate, output="sos")
    margin, width = rate // 10, round(_WINDOW_SECONDS * rate)
    windows = np.lib.stride_tricks.sliding_window_view(
        sosfiltfilt(band_pass, np.pad(wave, margin)), width
    )
    found = []
    for time, period in zip(times, rate / hertz, strict=True):
        start = round(margin + time * rate - (width + period) / 2)
        shortest, longest = round(period * (1 - _PERIOD_SLACK)), round(period * (1 + _PERIOD_SLACK))
        now, later = windows[start], windows[start + shortest : start + longest + 1]
        norms = np.linalg.norm(now) * np.linalg.norm(later, axis=1)
        if norms.all():
            found.append(float((later @ now / norms).max()))
    return found
