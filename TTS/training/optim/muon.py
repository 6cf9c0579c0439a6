"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own takes no convolutions and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from TTS.distributed.group import Ranks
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
        self._directions: dict[Tensor, Tensor] = {}  # what `share_work` has made ready

    @torch.no_grad()
    def share_work(self, ranks: Ranks) -> None:
        """Orthogonalise only this rank's share of the matrices, and get the rest from the others.

        The coming step is the same either way. On a GPU in bf16 the work is too cheap to share.
        """
        weights = self._weights_with_gradients()
        if ranks.size == 1 or not weights or (self._in_bf16 and not weights[0].is_cpu):
            return
        owners = _divide(weights, ranks.size)
        own_or_zeros = [
            self._direction(weight).flatten()
            if owner == ranks.rank
            else weight.new_zeros(weight.numel())
            for weight, owner in zip(weights, owners, strict=True)
        ]
        self._directions = dict(zip(weights, ranks.sum_each(*own_or_zeros), strict=True))

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (settings,) = self.param_groups
        ready, self._directions = self._directions, {}
        for weight in self._weights_with_gradients():
            direction = ready[weight] if ready else self._direction(weight)
            self.state[weight]["momentum"] = self._next_momentum(weight)
            # This gives the update the size of AdamW's, so that the two can share one rate.
            size = 0.2 * max(weight.flatten(1).shape) ** 0.5
            weight.mul_(1 - settings["lr"] * settings["weight_decay"])
            weight.add_(direction.reshape(weight.shape), alpha=-settings["lr"] * size)

    def _weights_with_gradients(self) -> list[Tensor]:
        return [weight for weight in self.param_groups[0]["params"] if weight.grad is not None]

    def _next_momentum(self, weight: Tensor) -> Tensor:
        assert weight.grad is not None
        momentum = self.state.get(weight, {}).get("momentum")
        if momentum is None:
            momentum = torch.zeros_like(weight)
        return momentum.lerp(weight.grad, 1 - _MOMENTUM)

    def _direction(self, weight: Tensor) -> Tensor:
        """The gradient with Nesterov's momentum, made nearly orthogonal. This changes nothing."""
        assert weight.grad is not None
        ahead = weight.grad.lerp(self._next_momentum(weight), _MOMENTUM)
        return orthogonalize(ahead.flatten(1), in_bf16=self._in_bf16)


def _divide(weights: Sequence[Tensor], ranks: int) -> list[int]:
    """A rank for each matrix. The costliest go first, each to the rank with the least work."""
    costs = [weight.numel() * min(weight.flatten(1).shape) for weight in weights]
    owners, loads = [0] * len(weights), [0] * ranks
    for index in sorted(range(len(weights)), key=costs.__getitem__, reverse=True):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += costs[index]
    return owners
