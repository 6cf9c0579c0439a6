"""Distances between spectrograms (B, T, M) that are zero on padding, summed over each clip."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.model.padding import Padding

# Higher orders of the cepstrum hold the harmonics of a high voice, and no longer its formants.
_ENVELOPE_ORDERS = 16
# Multiplying order k by 4 * k ** (2 / 3) gives it a spread near 1, in speech of standardised bands.
_LIFTER_GAIN, _LIFTER_POWER = 4, 2 / 3


def pointwise(kind: str, output: Tensor, target: Tensor) -> Tensor:
    distance = F.l1_loss if kind == "l1" else F.mse_loss
    return distance(output, target, reduction="none").sum((1, 2))


def of_changes(kind: str, output: Tensor, target: Tensor, padding: Padding) -> Tensor:
    """The distance between how the two mels change from each frame to the next."""
    changes = (padding.zero(x.diff(dim=1, prepend=x[:, :1])) for x in (output, target))
    return pointwise(kind, *changes)


def of_envelopes(kind: str, output: Tensor, target: Tensor) -> Tensor:
    """The distance between the mels' low cepstra, with each order scaled to a like spread.

    Loudness and tilt take up most of a distance between bands, but it is the formants that tell
    one sound from another. The result is scaled as if there were as many orders as bands.
    """
    bands = output.shape[2]
    counted = torch.arange(1, bands + 1, device=output.device, dtype=output.dtype)
    orders, places = counted[:_ENVELOPE_ORDERS], (counted[:, None] - 0.5) / bands
    basis = torch.cos(math.pi * places * orders) * _LIFTER_GAIN * orders**_LIFTER_POWER / bands
    return pointwise(kind, output @ basis, target @ basis) * bands / len(orders)


def dissimilarity(output: Tensor, target: Tensor, padding: Padding) -> Tensor:
    """1 - SSIM (Wang et al. 2004), with an 11 x 11 Gaussian window of deviation 1.5."""
    window = (
        -torch.arange(-5, 6, device=output.device, dtype=output.dtype).square() / 4.5
    ).softmax(0)
    moments = torch.stack([output, target, output * output + target * target, output * target], 1)
    for shape in ((4, 1, 11, 1), (4, 1, 1, 11)):
        moments = F.conv2d(moments, window.repeat(4).view(shape), padding="same", groups=4)
    x, y, squares, cross = moments.unbind(1)
    level = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    structure = (2 * (cross - x * y) + 0.03**2) / (squares - x * x - y * y + 0.03**2)
    return padding.zero(1 - level * structure).sum((1, 2))
