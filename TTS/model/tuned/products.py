"""Products of a few rows with a weight that a loop uses again and again.

A general matrix product lays the weight out anew on every call, which for a batch of 32 costs
about as much as the arithmetic. oneDNN can do that once. The operators are private to torch, so
anything unexpected falls back to the ordinary product.
"""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor


def compute_dtype(x: Tensor) -> torch.dtype:
    """The type in which large products run: autocast's, if it is on."""
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


def product(a: Tensor, b: Tensor, dtype: torch.dtype) -> Tensor:
    """`a @ b` computed in `dtype` and returned in the type of `a`."""
    return (a.to(dtype) @ b.to(dtype)).to(a.dtype)


def _packed_product(x: Tensor, packed: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")


@cache
def _can_pack() -> bool:
    weight, x = torch.arange(12.0).view(4, 3), torch.ones(2, 3)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 2)
        return torch.equal(_packed_product(x, packed), x @ weight.T)
    except (AttributeError, RuntimeError):
        return False


class Repeated:
    """Adds `x @ weight.T` to a tensor, for many `x` of `rows` rows each."""

    MIN_PACKED = 200_000  # weights; below this, packing costs more than it saves

    def __init__(self, weight: Tensor, rows: int) -> None:
        self.weight, self.packed = weight, None
        large = weight.dtype == torch.float32 and weight.numel() >= self.MIN_PACKED
        if weight.is_cpu and large and _can_pack():
            self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)

    def add_to(self, total: Tensor, x: Tensor) -> None:
        if self.packed is not None:
            total += _packed_product(x, self.packed)
        elif x.dtype == self.weight.dtype:
            total.addmm_(x, self.weight.T)
        else:
            total += F.linear(x.to(self.weight.dtype), self.weight)
