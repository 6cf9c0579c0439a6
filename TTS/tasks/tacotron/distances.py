"""Distances between spectrograms (B, T, M) that are zero on padding, summed over each clip."""

import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.model.padding import Padding


def pointwise(kind: str, output: Tensor, target: Tensor) -> Tensor:
    distance = F.l1_loss if kind == "l1" else F.mse_loss
    return distance(output, target, reduction="none").sum((1, 2))


def of_changes(kind: str, output: Tensor, target: Tensor, padding: Padding) -> Tensor:
    """The distance between how the two mels change from each frame to the next."""
    changes = (padding.zero(x.diff(dim=1, prepend=x[:, :1])) for x in (output, target))
    return pointwise(kind, *changes)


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
