"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own takes no convolutions and works in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from TTS.distributed.group import Ranks
from TTS.system.precision import native_precisions

_A, _B, _C = 3.4445, -4.7750, 2.0315  # each round maps a singular value s to As + Bs^3 + Cs^5
_ROUNDS = 5
_MOMENTUM = 0.95
_LONG = 1.5  # a matrix so many times as long as it is wide is cheaper by way of its Gram matrix


def orthogonalize(matrix: Tensor, *, in_bf16: bool = False) -> Tensor:
    """Newton-Schulz rounds, which drive all but the smallest singular values near 1.

    It takes one matrix, or a stack of them.
    """
    add_product = torch.addmm if matrix.ndim == 2 else torch.baddbmm
    tall = matrix.shape[-2] > matrix.shape[-1]
    x = matrix.mT if tall else matrix
    x = x / (torch.linalg.vector_norm(x, dim=(-2, -1), keepdim=True) + 1e-12)
    if in_bf16:
        x = x.bfloat16()
    elif x.shape[-1] > _LONG * x.shape[-2]:
        # The same rounds on the small Gram matrix: two long products in place of ten. That needs
        # all of fp32's bits, and gets them: a GPU that could round to TF32 takes bf16 above.
        gram, total = x @ x.mT, None
        for left in reversed(range(_ROUNDS)):
            factor = add_product(gram, gram, gram, beta=_B, alpha=_C)
            factor.diagonal(dim1=-2, dim2=-1).add_(_A)
            total = factor if total is None else factor @ total
            if left:
                gram = factor @ gram @ factor
        assert total is not None
        return x.mT @ total.mT if tall else total @ x
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = add_product(x, add_product(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return (x.mT if tall else x).to(matrix.dtype)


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
        batches = _batches(weights)
        owners = _divide(batches, ranks.size, self._in_bf16)
        shares = [
            [batch for batch, owner in zip(batches, owners, strict=True) if owner == rank]
            for rank in range(ranks.size)
        ]
        vectors = []
        for rank, share in enumerate(shares):
            in_order = [weight for batch in share for weight in batch]
            sizes = [weight.numel() for weight in in_order]
            vectors.append(weights[0].new_empty(sum(sizes)))
            self._directions |= zip(in_order, vectors[rank].split(sizes), strict=True)
        for batch in shares[ranks.rank]:
            directions = self._new_directions(batch, self._next_momenta(batch))
            for weight, direction in zip(batch, directions, strict=True):
                self._directions[weight].view_as(weight).copy_(direction)
        ranks.share(vectors)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (settings,) = self.param_groups
        ready, self._directions = self._directions, {}
        for batch in _batches(self._weights_with_gradients()):
            momenta = self._next_momenta(batch)
            if ready:
                directions = [ready[weight].view_as(weight) for weight in batch]
            else:
                directions = self._new_directions(batch, momenta)
            for weight, momentum in zip(batch, momenta, strict=True):
                self.state[weight]["momentum"] = momentum
            # This gives the update the size of AdamW's, so that the two can share one rate.
            size = 0.2 * max(batch[0].flatten(1).shape) ** 0.5
            torch._foreach_mul_(batch, 1 - settings["lr"] * settings["weight_decay"])
            torch._foreach_add_(batch, directions, alpha=-settings["lr"] * size)

    def _weights_with_gradients(self) -> list[Tensor]:
        return [weight for weight in self.param_groups[0]["params"] if weight.grad is not None]

    def _next_momenta(self, batch: list[Tensor]) -> Sequence[Tensor]:
        momenta = [
            self.state[weight]["momentum"] if self.state.get(weight) else torch.zeros_like(weight)
            for weight in batch
        ]
        return torch._foreach_lerp(momenta, _gradients(batch), 1 - _MOMENTUM)

    def _new_directions(self, batch: list[Tensor], momenta: Sequence[Tensor]) -> list[Tensor]:
        """The gradients with Nesterov's momentum, made nearly orthogonal. This changes nothing."""
        ahead = torch._foreach_lerp(_gradients(batch), list(momenta), _MOMENTUM)
        matrices = [values.flatten(1) for values in ahead]
        if len(matrices) == 1:
            results = [orthogonalize(matrices[0], in_bf16=self._in_bf16)]
        else:
            stack = orthogonalize(torch.stack(matrices), in_bf16=self._in_bf16)
            results = list(stack.contiguous())
        return [x.reshape(weight.shape) for x, weight in zip(results, batch, strict=True)]


def _gradients(weights: Sequence[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


def _batches(weights: Sequence[Tensor]) -> list[list[Tensor]]:
    """On a GPU, matrices of one shape share their launches. A CPU has none to save."""
    batches = defaultdict(list)
    for index, weight in enumerate(weights):
        batches[index if weight.is_cpu else weight.flatten(1).shape].append(weight)
    return list(batches.values())


def _multiplications(weight: Tensor, in_bf16: bool) -> int:
    """In `orthogonalize`."""
    short, long = sorted(weight.flatten(1).shape)
    if long > _LONG * short and not in_bf16:
        return short**2 * (2 * long + (4 * _ROUNDS - 3) * short)
    return short**2 * _ROUNDS * (2 * long + short)


def _divide(batches: Sequence[Sequence[Tensor]], ranks: int, in_bf16: bool) -> list[int]:
    """A rank for each batch. The costliest go first, each to the rank with the least work."""
    costs = [len(batch) * _multiplications(batch[0], in_bf16) for batch in batches]
    owners, loads = [0] * len(batches), [0] * ranks
    for index in sorted(range(len(batches)), key=costs.__getitem__, reverse=True):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += costs[index]
    return owners
