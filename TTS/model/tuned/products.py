"""The matrix products of the tuned code: large ones, and those that a loop repeats."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.system import onednn
from TTS.system.processor import processor_name


def compute_dtype(x: Tensor) -> torch.dtype:
    """The type in which large products run: autocast's, if it is on."""
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


class Products:
    """Large products by torch's own choice of library. Each `Runner` has one of these."""

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b

    def add_to(self, totals: Tensor, a: Tensor, b: Tensor) -> None:
        """Add the products of two stacks of matrices to a third."""
        totals.baddbmm_(a, b)

    def linear(self, layer: nn.Linear, x: Tensor) -> Tensor:
        """`layer(x)`. Only this method can be differentiated."""
        return layer(x)

    def rounded(self, a: Tensor, b: Tensor, dtype: torch.dtype) -> Tensor:
        """`a @ b`, computed in `dtype` and returned in the type of `b`."""
        return self.matmul(a.to(dtype), b.to(dtype)).to(b.dtype)


class OneDnnProducts(Products):
    """The same by oneDNN, which sums in another order and so rounds differently."""

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return onednn.matmul(a, b)

    def add_to(self, totals: Tensor, a: Tensor, b: Tensor) -> None:
        for total, left, right in zip(totals, a, b, strict=True):
            total += onednn.matmul(left, right)

    def linear(self, layer: nn.Linear, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            return layer(x)
        rows = _OneDnnLinear.apply(x.flatten(0, -2), layer.weight) + layer.bias
        return rows.unflatten(0, x.shape[:-1])


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return onednn.matmul(rows, weight.T)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        rows, weight = ctx.saved_tensors
        return onednn.matmul(grad, weight), onednn.matmul(grad.T, rows)


class Repeated:
    """Computes `x @ weight.T` for many `x` of `rows` rows each, in the type of `weight`.

    A general matrix product lays the weight out anew on every call, which for a batch of 32 costs
    a CPU about as much as the arithmetic. oneDNN can do that once. A weight that is too small for
    this is stored by columns, which halves the time of torch's own product for a few rows.
    """

    MIN_PACKED = 200_000  # For fewer weights, packing and rounding cost more than they save.
    # On Intel, torch's own fp32 product is ahead while the weight is cached.
    _TIMES_MORE_ON_INTEL = 10

    def __init__(self, weight: Tensor, rows: int) -> None:
        self.weight, self.packed = weight, None
        if not weight.is_cpu:
            return
        favours_torch = weight.dtype == torch.float32 and "Intel" in processor_name()
        if weight.numel() < self.MIN_PACKED * (self._TIMES_MORE_ON_INTEL if favours_torch else 1):
            dtype = torch.promote_types(weight.dtype, torch.float32)
            self.weight = weight.T.to(dtype).contiguous().T
        elif weight.dtype in (torch.float32, torch.bfloat16) and onednn.works(weight.dtype):
            self.packed = onednn.pack(weight, rows)

    def times(self, x: Tensor) -> Tensor:
        """The product, in the type of `x`."""
        rounded = x.to(self.weight.dtype)
        if self.packed is None:
            return F.linear(rounded, self.weight).to(x.dtype)
        return onednn.linear(rounded, self.packed).to(x.dtype)

    def add_to(self, total: Tensor, x: Tensor) -> None:
        if self.packed is None and x.dtype == self.weight.dtype:
            total.addmm_(x, self.weight.T)
        else:
            total += self.times(x)
