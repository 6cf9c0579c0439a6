"""An LSTM over known inputs, with dropout on the state that it carries.

Only the recurrent product stays in the loop. The input projection is one product before it,
and each weight's gradient is one product after it, where autograd would add one per step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.padding import Padding
from TTS.model.tuned.cell import CellBackward, CellForward, CellTape
from TTS.model.tuned.chunks import DIRECT, Runner, Work, pad_to
from TTS.model.tuned.products import Repeated, compute_dtype, product


def _forward(weight: Tensor, rows: int) -> Callable[..., None]:
    recurrent = Repeated(weight, rows)

    def advance(hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell = CellForward(CellTape(gates, cells, mask, None), hidden[1:])
        for s, previous in enumerate(hidden[:-1].unbind()):
            recurrent.add_to(cell.gates[s], previous)
            cell.step(s)

    return advance


def _backward(weight: Tensor, d_cell: Tensor) -> Callable[..., None]:
    recurrent = Repeated(weight.T, len(d_cell))

    def advance(d_hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell, rows = CellBackward(CellTape(gates, cells, mask, None), d_cell), d_hidden.unbind()
        for s in reversed(range(len(gates))):
            recurrent.add_to(rows[s], cell.step(s, rows[s + 1]))

    return advance


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        w_input: Tensor,
        w_hidden: Tensor,
        bias: Tensor,
        mask: Tensor | None,
        dtype: torch.dtype,
        runner: Runner,
    ) -> Tensor:
        count, batch, _ = x.shape
        hidden, cells = (x.new_zeros(count + 1, batch, w_hidden.shape[1]) for _ in range(2))
        gates = product(x, w_input.T, dtype).add_(bias)
        steps = {"hidden": hidden, "gates": gates, "cells": cells, "mask": mask}
        constants = {"weight": w_hidden.to(dtype), "rows": batch}
        runner.run(Work(_forward, constants, {}, steps, ("hidden", "gates", "cells"), count))
        ctx.save_for_backward(x, w_input, w_hidden, hidden, gates, cells, mask)
        ctx.dtype, ctx.runner = dtype, runner
        return hidden[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, w_input, w_hidden, hidden, gates, cells, mask = ctx.saved_tensors
        dtype, d_hidden = ctx.dtype, torch.cat([torch.zeros_like(grad[:1]), grad])
        constants, totals = {"weight": w_hidden.to(dtype)}, {"d_cell": torch.zeros_like(hidden[0])}
        steps = {"d_hidden": d_hidden, "gates": gates, "cells": cells, "mask": mask}
        ctx.runner.run(
            Work(_backward, constants, totals, steps, ("d_hidden", "gates"), len(x), True)
        )
        d_gates = gates.flatten(0, 1)
        return (
            product(gates, w_input, dtype),
            product(d_gates.T, x.flatten(0, 1), dtype),
            product(d_gates.T, hidden[:-1].flatten(0, 1), dtype),
            d_gates.sum(0),
            *[None] * 3,
        )


def lstm_loop(
    x: Tensor,
    w_input: Tensor,
    w_hidden: Tensor,
    bias: Tensor,
    mask: Tensor | None = None,
    runner: Runner = DIRECT,
) -> Tensor:
    """(S, B, D) to the hidden states (S, B, H)."""
    padded = pad_to(x.to(bias.dtype), 0, runner.step_multiple).contiguous()
    mask = None if mask is None else pad_to(mask, 0, runner.step_multiple)
    dtype = compute_dtype(padded)
    with torch.autocast(x.device.type, enabled=False):
        hidden = _Loop.apply(padded, w_input, w_hidden, bias, mask, dtype, runner)
    return hidden if len(hidden) == len(x) else hidden[: len(x)]


def bidirectional_lstm(lstm: nn.LSTM, x: Tensor, padding: Padding) -> Tensor:
    """`lstm` on (B, L, D), as two forward passes: one over each item reversed."""

    def run(inputs: Tensor, suffix: str) -> Tensor:
        w_input, w_hidden, b_input, b_hidden = (
            getattr(lstm, f"{name}_l0{suffix}")
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        outputs = lstm_loop(inputs.transpose(0, 1), w_input, w_hidden, b_input + b_hidden)
        return outputs.transpose(0, 1)

    backwards = padding.reverse(run(padding.reverse(x), "_reverse"))
    return padding.zero(torch.cat([run(x, ""), backwards], 2))
