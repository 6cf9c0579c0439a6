"""Kernel-5 convolution by Winograd's F(4, 5), over real rows only.

Four outputs take 8 multiplications per channel pair instead of 20, and padding takes none.
The transforms amplify rounding to about 1e-6 in fp32, which is too much for half precision.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.padding import Padding
from TTS.model.tuned.products import Products

_POINTS = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5)  # and infinity
_BLOCK = 400  # tiles at a time, so that what is made of them stays in the cache


class Tiles(NamedTuple):
    """Tiles of 8 positions, whose middle 4 are their outputs. Position comes first, then tile."""

    rows: Tensor  # (8 * tiles,): the row that each position reads
    outside: Tensor  # the positions that lie outside their clip, and read zeros
    outputs: Tensor  # (4 * tiles,): the row that each output belongs to, or N for none


def suits(x: Tensor) -> bool:
    return x.is_cpu and not torch.is_autocast_enabled("cpu")


def tile(padding: Padding) -> list[Tiles]:
    """Cut a batch's real rows into overlapping tiles, once for all layers of a stack."""
    lengths = padding.lengths
    counts = (lengths + 3) // 4
    clip = torch.repeat_interleave(counts)
    time = 4 * (torch.arange(len(clip)) - (counts.cumsum(0) - counts)[clip])
    time = time + torch.arange(-2, 6)[:, None]  # (8, tiles)
    real, total = (time >= 0) & (time < lengths[clip]), int(lengths.sum())
    rows = torch.where(real, time + (lengths.cumsum(0) - lengths)[clip], total)
    return [
        Tiles(
            part.flatten() % total, (part.flatten() == total).nonzero()[:, 0], part[2:6].flatten()
        )
        for part in rows.tensor_split(math.ceil(len(clip) / _BLOCK), 1)
    ]


@cache
def _transforms(dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """For inputs (8, 8), kernels (8, 5) and outputs (4, 8), by Toom-Cook interpolation."""

    def evaluate(terms: int) -> Tensor:
        rows = [[point**power for power in range(terms)] for point in _POINTS]
        return torch.tensor([*rows, [0] * (terms - 1) + [1]], dtype=torch.float64)

    return evaluate(8).inverse().T.to(dtype), evaluate(5).to(dtype), evaluate(4).T.to(dtype)


def _transform_rows(rows: Tensor, block: Tiles) -> Tensor:
    tiles = rows.index_select(0, block.rows).index_fill_(0, block.outside, 0)
    return (_transforms(rows.dtype)[0] @ tiles.view(8, -1)).view(8, -1, rows.shape[1])


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        rows: Tensor,
        weight: Tensor,
        bias: Tensor,
        blocks: list[Tiles],
        products: Products,
    ) -> Tensor:
        _, for_kernel, for_output = _transforms(rows.dtype)
        kernel = (for_kernel @ weight.reshape(-1, 5).T).view(8, *weight.shape[:2])
        output = rows.new_empty(len(rows) + 1, len(weight))
        for block in blocks:
            points = products.matmul(_transform_rows(rows, block), kernel.mT)
            results = (for_output @ points.view(8, -1)).view(-1, len(weight))
            output.index_copy_(0, block.outputs, results.add_(bias))
        ctx.save_for_backward(rows, kernel)  # transformed rows are twice the size
        ctx.blocks, ctx.products = blocks, products
        return output[:-1]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, kernel = ctx.saved_tensors
        for_input, for_kernel, for_output = _transforms(rows.dtype)
        _, width_out, width_in = kernel.shape
        d_rows, d_kernel = torch.zeros_like(rows), torch.zeros_like(kernel)
        for block in ctx.blocks:
            results = grad.index_select(0, block.outputs % len(rows))
            results.index_fill_(0, (block.outputs == len(rows)).nonzero()[:, 0], 0)
            d_points = (for_output.T @ results.view(4, -1)).view(8, -1, width_out)
            ctx.products.add_to(d_kernel, d_points.mT, _transform_rows(rows, block))
            d_transformed = ctx.products.matmul(d_points, kernel)
            d_tiles = (for_input.T @ d_transformed.view(8, -1)).view(-1, width_in)
            d_rows.index_add_(0, block.rows, d_tiles.index_fill_(0, block.outside, 0))
        d_weight = (d_kernel.view(8, -1).T @ for_kernel).view(width_out, width_in, 5)
        return d_rows, d_weight, grad.sum(0), None, None


def convolve(rows: Tensor, conv: nn.Module, blocks: list[Tiles], products: Products) -> Tensor:
    """`conv` over the real rows (N, D) that `blocks` were made for."""
    return _Convolve.apply(rows, conv.weight, conv.bias, blocks, products)
