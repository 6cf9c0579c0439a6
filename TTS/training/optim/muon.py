"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own takes no convolutions and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_A, _B, _C = 3.4445, -4.7750, 2.0315
_ROUNDS = 5
_MOMENTUM = 0.95


def orthogonalize(matrix: Tensor) -> Tensor:
    """Newton-Schulz rounds, which drive all but the smallest singular values near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    if x.is_cpu and x.shape[1] > 1.5 * x.shape[0]:
        # The same rounds on the small Gram matrix: two long products in place of ten.
        gram, total = x @ x.T, None
        for left in reversed(range(_ROUNDS)):
            factor = torch.addmm(gram, gram, gram, beta=_B, alpha=_C)
            factor.diagonal().add_(_A)
            total = factor if total is None else factor @ total
            if left:
                gram = factor @ gram @ factor
        assert total is not None
        return x.T @ total.T if tall else total @ x
    if x.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False):
        x = x.bfloat16()
    for _ in range(_ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return (x.T if tall else x).to(matrix.dtype)


class Muon(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                update = orthogonalize(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
                size = 0.2 * max(update.shape) ** 0.5  # that of an AdamW update, so lr is shared
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * size)
