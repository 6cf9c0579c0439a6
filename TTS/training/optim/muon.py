"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own takes no convolutions and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from TTS.system.precision import native_precisions

_A, _B, _C = 3.4445, -4.7750, 2.0315  # each round maps a singular value s to As + Bs^3 + Cs^5
_ROUNDS = 5
_MOMENTUM = 0.95


def orthogonalize(matrix: Tensor, *, in_bf16: bool = False) -> Tensor:
    """Newton-Schulz rounds, which drive all but the smallest singular values near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    if in_bf16:
        x = x.bfloat16()
    elif x.is_cpu and x.shape[1] > 1.5 * x.shape[0]:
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
    for _ in range(_ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return (x.T if tall else x).to(matrix.dtype)


class Muon(torch.optim.Optimizer):
    """For matrices and convolutions. A GPU that has bf16 always uses it for the rounds."""

    def __init__(
        self, weights: Sequence[Tensor], lr: float, weight_decay: float, precision: str = "fp32"
    ) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})
        device = weights[0].device
        wanted = precision == "auto" or device.type != "cpu"
        self._in_bf16 = wanted and "bf16" in native_precisions(device)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                update = orthogonalize(
                    weight.grad.lerp(momentum, _MOMENTUM).flatten(1), in_bf16=self._in_bf16
                )
                size = 0.2 * max(update.shape) ** 0.5  # that of an AdamW update, so lr is shared
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * size)
