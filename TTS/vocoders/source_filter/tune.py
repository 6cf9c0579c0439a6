"""Changes to the pitch track: a wider tune, and the rise at the end of a yes/no question.

The tracks are (1, T).
"""

import math

import torch
from torch import Tensor

_DIP, _PEAK = -1.5, 7.0  # in semitones from the utterance's mean pitch
_SHORTEST, _LONGEST = 0.18, 0.6  # seconds of voicing that the climb may take
_APPROACH = 0.08  # seconds of voicing in which the model's own pitch gives way to the dip
_UNVOICED_WEIGHT = 1e-4  # so that an utterance with no voicing has a mean too
_SEMITONE = math.log(2) / 12


def widened(log_pitch: Tensor, voicing: Tensor, factor: Tensor | float) -> Tensor:
    return log_pitch + (factor - 1) * (log_pitch - _mean(log_pitch, voicing))


def with_rise(log_pitch: Tensor, voicing: Tensor, accent: Tensor, frame_rate: float) -> Tensor:
    """The pitch dips on the last stressed syllable, and climbs from there to the voicing's end.

    `accent` is the frame of that stress, or negative for no rise. The tune takes the place of the
    model's own, so a voice that rises already does not rise twice.
    """
    voiced = (voicing > 0.5).float()
    frames = torch.arange(voiced.shape[1], device=voiced.device)
    # Time is counted in voiced frames, so that the climb waits while a consonant is unvoiced.
    to_go = (voiced.sum() - voiced.cumsum(1)) / frame_rate
    after_accent = (voiced * (frames >= accent).float()).sum() / frame_rate
    length = after_accent.clamp(_SHORTEST, _LONGEST)
    climbed = (1 - to_go / length).clamp(min=0)
    tune = _mean(log_pitch, voicing) + _SEMITONE * (_DIP + (_PEAK - _DIP) * climbed)
    share = (1 + (length - to_go) / _APPROACH).clamp(0, 1) * (accent >= 0).float()
    return log_pitch + share * (tune - log_pitch)


def _mean(log_pitch: Tensor, voicing: Tensor) -> Tensor:
    weights = (voicing > 0.5).float() + _UNVOICED_WEIGHT
    return (log_pitch * weights).sum() / weights.sum()
