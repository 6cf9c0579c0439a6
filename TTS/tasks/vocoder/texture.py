"""How unlike the recordings a vocoder's speech is in its fine grain, whatever is being said.

The losses are lowest for blurred speech, so they cannot tell when the discriminators stop helping.
This compares how much the log spectrum changes over time and over frequency. Blur makes those
changes too small, and roughness makes them too large.
"""

import torch
from torch import Tensor

_LAGS = (1, 2, 4)  # in frames, and in bands


def grain(log_bands: Tensor) -> Tensor:
    """For a spectrum (S, bands), each band's summed changes at each lag. Clips' grains add up."""
    over_time = [log_bands[lag:] - log_bands[:-lag] for lag in _LAGS]
    over_frequency = [log_bands[:, lag:] - log_bands[:, :-lag] for lag in _LAGS]
    return torch.cat([changes.abs().sum(0) for changes in over_time + over_frequency])


def texture_distance(made: Tensor, real: Tensor) -> float:
    """Between the grains of equally many frames: 0.1 means that changes differ by about a tenth."""
    return float((made - real).abs().sum() / real.sum())
