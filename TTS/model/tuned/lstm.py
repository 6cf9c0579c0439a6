"""An LSTM over known inputs, with dropout on the state that it carries.

Only the recurrent product stays in the loop. The input projection is one product before it,
and each weight's gradient is one product after it, where autograd would add one per step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.padding import Padding
from TTS.model.tuned.cell import CellBackward, CellForward, CellTape, chunks
from TTS.model.tuned.products import Repeated, compute_dtype, product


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
    ) -> Tensor:
        steps, batch, _ = x.shape
        hidden = x.new_zeros(steps + 1, batch, w_hidden.shape[1])
        gates = product(x, w_input.T, dtype).add_(bias)
        tape = CellTape(gates, torch.zeros_like(hidden), mask, None)
        recurrent = Repeated(w_hidden, batch, dtype)
        cell = CellForward(tape, hidden[1:])
        for s, previous in enumerate(hidden[:-1].unbind()):
            recurrent.add_to(cell.gates[s], previous)
            cell.step(s)
        ctx.save_for_backward(x, w_input, w_hidden, hidden, *tape)
        ctx.dtype = dtype
        return hidden[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, w_input, w_hidden, hidden, *saved = ctx.saved_tensors
        tape, dtype = CellTape(*saved), ctx.dtype
        d_hidden = torch.cat([torch.zeros_like(grad[:1]), grad]).unbind()
        d_cell = torch.zeros_like(hidden[0])
        recurrent = Repeated(w_hidden.T, x.shape[1], dtype)
        for start, stop in reversed(list(chunks(len(x)))):
            cell = CellBackward(tape.window(start, stop), d_cell)
            for s in reversed(range(start, stop)):
                recurrent.add_to(d_hidden[s], cell.step(s - start, d_hidden[s + 1]))
        d_gates = tape.gates.flatten(0, 1)
        return (
            product(tape.gates, w_input, dtype),
            product(d_gates.T, x.flatten(0, 1), dtype),
            product(d_gates.T, hidden[:-1].flatten(0, 1), dtype),
            d_gates.sum(0),
            None,
            None,
        )


def lstm_loop(
    x: Tensor, w_input: Tensor, w_hidden: Tensor, bias: Tensor, mask: Tensor | None = None
) -> Tensor:
    """(S, B, D) to the hidden states (S, B, H)."""
    x = x.to(bias.dtype).contiguous()
    dtype = compute_dtype(x)
    with torch.autocast(x.device.type, enabled=False):
        return _Loop.apply(x, w_input, w_hidden, bias, mask, dtype)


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
