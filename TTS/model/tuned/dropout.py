"""Dropout masks from 16 random bits each.

On a CPU, torch spends a 64-bit draw on every element of a mask. Cutting each draw in four makes
masks several times cheaper, and rounds the rate to the nearest 1/65536.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def dropout_mask(
    shape: Sequence[int],
    rate: float,
    device: torch.device,
    generator: torch.Generator | None = None,
) -> Tensor:
    """0 with probability `rate`, else 1 / (1 - rate)."""
    mask = torch.empty(shape, device=device)
    if device.type != "cpu":
        return mask.bernoulli_(1 - rate, generator=generator).div_(1 - rate)
    count = math.prod(shape)
    draws = torch.empty(math.ceil(count / 4), dtype=torch.int64)
    bits = draws.random_(-(2**63), None, generator=generator).view(torch.int16)[:count]
    return mask.copy_(bits.view(*shape)).ge_(round(rate * 65536) - 32768).mul_(1 / (1 - rate))


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return x
    if not x.is_cpu:
        return torch.nn.functional.dropout(x, rate)
    return x * dropout_mask(x.shape, rate, x.device).to(x.dtype)
