"""Kernel-5 convolution by Winograd's F(4, 5), over real rows only.

Four outputs take 8 multiplications per channel pair instead of 20, and padding takes none.
The transforms amplify rounding to about 1e-6 in fp32, which is too much for half precision.
"""

from functools import cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.padding import Padding

_POINTS = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5)  # and infinity


class Tiles(NamedTuple):
    inputs: Tensor  # (8 * tiles,): the row that each tile position reads; N is a row of zeros
    outputs: Tensor  # (N,): where each row lies among the (4 * tiles) results


def suits(x: Tensor) -> bool:
    return x.is_cpu and not torch.is_autocast_enabled("cpu")


def tile(padding: Padding) -> Tiles:
    lengths = padding.lengths
    counts = (lengths + 3) // 4
    clip = torch.repeat_interleave(counts)
    time = 4 * (torch.arange(len(clip)) - (counts.cumsum(0) - counts)[clip])
    time = time + torch.arange(-2, 6)[:, None]  # (8, tiles)
    real = (time >= 0) & (time < lengths[clip])
    rows = torch.where(real, time + (lengths.cumsum(0) - lengths)[clip], lengths.sum())
    slots = torch.arange(4 * len(clip)).view(4, -1)
    return Tiles(rows.flatten(), slots.T[real[2:6].T])


@cache
def _transforms(dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """For inputs (8, 8), kernels (8, 5) and outputs (4, 8), by Toom-Cook interpolation."""

    def evaluate(terms: int) -> Tensor:
        rows = [[point**power for power in range(terms)] for point in _POINTS]
        return torch.tensor([*rows, [0] * (terms - 1) + [1]], dtype=torch.float64)

    return evaluate(8).inverse().T.to(dtype), evaluate(5).to(dtype), evaluate(4).T.to(dtype)


def _transform_rows(rows: Tensor, index: Tensor) -> Tensor:
    tiles = F.pad(rows, (0, 0, 0, 1)).index_select(0, index)
    return (_transforms(rows.dtype)[0] @ tiles.view(8, -1)).view(8, -1, rows.shape[1])


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, tiles: Tiles) -> Tensor:
        _, for_kernel, for_output = _transforms(rows.dtype)
        kernel = (for_kernel @ weight.reshape(-1, 5).T).view(8, *weight.shape[:2])
        products = _transform_rows(rows, tiles.inputs) @ kernel.mT
        results = (for_output @ products.view(8, -1)).view(-1, len(weight))
        ctx.save_for_backward(rows, kernel, *tiles)  # transformed rows are twice the size
        return results.index_select(0, tiles.outputs).add_(bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, kernel, inputs, outputs = ctx.saved_tensors
        for_input, for_kernel, for_output = _transforms(rows.dtype)
        _, width_out, width_in = kernel.shape
        results = grad.new_zeros(len(inputs) // 2, width_out).index_copy_(0, outputs, grad)
        products = (for_output.T @ results.view(4, -1)).view(8, -1, width_out)
        d_kernel = products.mT @ _transform_rows(rows, inputs)
        d_weight = (d_kernel.view(8, -1).T @ for_kernel).view(width_out, width_in, 5)
        d_tiles = (for_input.T @ (products @ kernel).view(8, -1)).view(-1, width_in)
        d_rows = rows.new_zeros(len(rows) + 1, width_in).index_add_(0, inputs, d_tiles)
        return d_rows[:-1], d_weight, grad.sum(0), None


def convolve(rows: Tensor, conv: nn.Module, tiles: Tiles) -> Tensor:
    return _Convolve.apply(rows, conv.weight, conv.bias, tiles)
