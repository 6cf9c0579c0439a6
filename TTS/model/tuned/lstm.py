"""An LSTM over known inputs, with dropout on the state that it carries.

Only the recurrent product stays in the loop. The input projection is one product before it,
and each weight's gradient is one product after it, where autograd would add one per step.
The decoder's second LSTM runs on this, and on a CPU the encoder's does too.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.padding import Padding
from TTS.model.tuned.chunks import DIRECT, Runner, Work, pad_to
from TTS.model.tuned.products import Products, compute_dtype


class _Inputs(NamedTuple):
    """What the loop is differentiated by. Their gradients come back in the same fields."""

    x: Tensor  # (S, B, D)
    w_input: Tensor  # (4H, D)
    w_hidden: Tensor  # (4H, H)
    bias: Tensor


class _Settings(NamedTuple):
    mask: Tensor | None  # (S, B, H)
    dtype: torch.dtype  # of the products
    runner: Runner


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, settings: _Settings, *tensors: Tensor) -> Tensor:
        x, w_input, w_hidden, bias = _Inputs(*tensors)
        mask, dtype, runner = settings
        count, batch, _ = x.shape
        hidden = x.new_zeros(count + 1, batch, w_hidden.shape[1])
        cells = torch.zeros_like(hidden)
        gates = runner.products.rounded(x, w_input.T, dtype).add_(bias)
        work = Work(
            runner.kernels.lstm_forward,
            constants={"weight": w_hidden.to(dtype), "rows": batch},
            totals={},
            steps={"hidden": hidden, "gates": gates, "cells": cells, "mask": mask},
            written=("hidden", "gates", "cells"),
            length=count,
        )
        runner.run(work)
        ctx.save_for_backward(x, w_input, w_hidden, hidden, gates, cells, mask)
        ctx.dtype, ctx.runner = dtype, runner
        return hidden[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, w_input, w_hidden, hidden, gates, cells, mask = ctx.saved_tensors
        dtype, runner = ctx.dtype, ctx.runner
        d_hidden = torch.cat([torch.zeros_like(grad[:1]), grad])
        work = Work(
            runner.kernels.lstm_backward,
            constants={"weight": w_hidden.to(dtype)},
            totals={"d_cell": torch.zeros_like(hidden[0])},
            steps={"d_hidden": d_hidden, "gates": gates, "cells": cells, "mask": mask},
            written=("d_hidden", "gates"),
            length=len(x),
            backward=True,
        )
        runner.run(work)
        d_gates = gates.flatten(0, 1)  # The kernel has replaced the gates by their gradients.
        d_rounded = d_gates.to(dtype)
        gradients = _Inputs(
            x=runner.products.rounded(d_rounded.view_as(gates), w_input, dtype),
            w_input=runner.products.rounded(d_rounded.T, x.flatten(0, 1), dtype),
            w_hidden=runner.products.rounded(d_rounded.T, hidden[:-1].flatten(0, 1), dtype),
            bias=d_gates.sum(0),
        )
        return None, *gradients


def lstm_loop(
    x: Tensor,
    w_input: Tensor,
    w_hidden: Tensor,
    bias: Tensor,
    mask: Tensor | None = None,
    runner: Runner = DIRECT,
) -> Tensor:
    """From inputs (S, B, D) to the hidden states (S, B, H), each multiplied by its `mask`."""
    padded = pad_to(x.to(bias.dtype), 0, runner.step_multiple).contiguous()
    mask = None if mask is None else pad_to(mask, 0, runner.step_multiple)
    settings = _Settings(mask, compute_dtype(padded), runner)
    with torch.autocast(x.device.type, enabled=False):
        hidden = _Loop.apply(settings, *_Inputs(padded, w_input, w_hidden, bias))
    return hidden if len(hidden) == len(x) else hidden[: len(x)]


def bidirectional_lstm(lstm: nn.LSTM, x: Tensor, padding: Padding, products: Products) -> Tensor:
    """`lstm` on (B, L, D), as two forward passes: one over each item reversed."""

    def run(inputs: Tensor, suffix: str) -> Tensor:
        w_input, w_hidden, b_input, b_hidden = (
            getattr(lstm, f"{name}_l0{suffix}")
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        bias, runner = b_input + b_hidden, Runner(products=products)
        outputs = lstm_loop(inputs.transpose(0, 1), w_input, w_hidden, bias, runner=runner)
        return outputs.transpose(0, 1)

    backwards = padding.reverse(run(padding.reverse(x), "_reverse"))
    return padding.zero(torch.cat([run(x, ""), backwards], 2))
