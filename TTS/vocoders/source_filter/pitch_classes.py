"""Pitch as a choice among classes, which lets the network hedge between octaves as it learns."""

import math

import torch
from torch import Tensor

LOWEST_HZ, HIGHEST_HZ = 50.0, 800.0
CLASSES = 256
_STEP = math.log(HIGHEST_HZ / LOWEST_HZ) / (CLASSES - 1)
_TARGET_SPREAD = 0.018  # in the natural logarithm of the frequency
_CLASSES_AROUND_PEAK = 7
_NEIGHBOUR_WEIGHTS = (0.1, 0.25, 0.3, 0.25, 0.1)


def targets(log_pitch: Tensor) -> Tensor:
    """For each log frequency, a narrow bell over the classes that sums to 1."""
    distance = (_class_log_pitches(log_pitch) - log_pitch[..., None]) / _TARGET_SPREAD
    return torch.softmax(-0.5 * distance.square(), -1)


def read(logits: Tensor) -> Tensor:
    """The log frequency (B, T) of logits (B, T, classes): the mean around the likeliest class.

    Neighbouring frames share in choosing that class, so that no single frame jumps an octave.
    """
    log_chances = torch.log_softmax(logits, -1)
    margin = len(_NEIGHBOUR_WEIGHTS) // 2
    padded = torch.cat(
        [*[log_chances[:, :1]] * margin, log_chances, *[log_chances[:, -1:]] * margin], 1
    )
    votes = torch.stack(
        [
            weight * padded[:, k : k - 2 * margin or None].exp()
            for k, weight in enumerate(_NEIGHBOUR_WEIGHTS)
        ]
    ).sum(0)
    classes = torch.arange(CLASSES, device=logits.device)
    is_far = (classes - votes.argmax(-1, keepdim=True)).abs() > _CLASSES_AROUND_PEAK
    chances = torch.softmax(logits - 1e4 * is_far.float(), -1)
    return (chances * _class_log_pitches(logits)).sum(-1)


def _class_log_pitches(like: Tensor) -> Tensor:
    return math.log(LOWEST_HZ) + _STEP * torch.arange(CLASSES, device=like.device).float()
