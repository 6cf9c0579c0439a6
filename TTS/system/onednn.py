"""Matrix products by oneDNN, which on recent AMD processors is up to twice as fast as torch's MKL.

The operators are private to torch, so `works` tries them before anything relies on them.
"""

from functools import cache

import torch
from torch import Tensor

_MIN_MULTIPLICATIONS = 3_000_000  # oneDNN compiles code for each shape, which less does not repay.


def pack(weight: Tensor, rows: int) -> Tensor:
    """`weight` in the layout that suits `linear` on that many rows."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)


def linear(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T`, for a plain or a packed weight."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], "")


@cache
def works(dtype: torch.dtype) -> bool:
    weight, x = torch.arange(12, dtype=dtype).view(4, 3), torch.ones(2, 3, dtype=dtype)
    try:
        return torch.equal(linear(x, pack(weight, 2)), x @ weight.T)
    except (AttributeError, RuntimeError):
        return False


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b` without autograd, for a matrix `b` or for two stacks of matrices.

    Whatever is small, not fp32 or not on a CPU is left to torch, which uses oneDNN for bf16.
    """
    multiplications = a.numel() * b.shape[-1] // (len(b) if b.ndim == 3 else 1)
    suits = a.is_cpu and a.dtype == torch.float32 and multiplications >= _MIN_MULTIPLICATIONS
    if not (suits and works(a.dtype)):
        return a @ b
    if b.ndim == 3:
        return torch.stack([matmul(left, right) for left, right in zip(a, b, strict=True)])
    if a.ndim == 2 and not a.is_contiguous() and a.numel() > b.numel():
        return linear(
            b.T, _dense(a)
        ).T  # Only the left side must be copied, so that is the smaller one.
    return linear(a, _dense(b.T))


def _dense(weight: Tensor) -> Tensor:
    """oneDNN is a thousand times slower on a weight with gaps between its rows."""
    return weight if weight.T.is_contiguous() else weight.contiguous()
