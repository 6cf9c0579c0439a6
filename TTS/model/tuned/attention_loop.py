"""The attention LSTM and location-sensitive attention over all steps, with their own backward.

What needs no earlier step is one product before the loop, and each weight's gradient one after it.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.attention import AdditiveAttention, Memory
from TTS.model.tuned.attention_steps import Tape, backward_steps, forward_steps
from TTS.model.tuned.chunks import Runner, Work, pad_to
from TTS.model.tuned.products import compute_dtype, product

_CONSTANTS = ("values", "keys", "w_state", "w_query", "location", "score")


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,  # (S, B, D)
        values: Tensor,  # (B, L, E)
        keys: Tensor,  # (A, B, L)
        offsets: Tensor,  # (B, L): the score's bias, or -inf on padding
        w_input: Tensor,
        w_state: Tensor,
        bias: Tensor,
        w_query: Tensor,  # (A, H)
        location: Tensor,  # (A, 2K)
        score: Tensor,  # (A,)
        hidden_mask: Tensor | None,
        cell_mask: Tensor | None,
        sigmoid: bool,
        dtype: torch.dtype,
        runner: Runner,
    ) -> tuple[Tensor, Tensor]:
        count, (width, batch, tokens) = len(x), keys.shape
        states = x.new_zeros(count + 1, batch, w_state.shape[1])
        tape = Tape(
            history=x.new_zeros(count + 1, 2, batch, tokens + location.shape[1] // 2 - 1),
            queries=x.new_empty(count, width, batch),
            energies=offsets.expand(count, -1, -1).clone(),
            gates=product(x, w_input.T, dtype).add_(bias),
            cells=x.new_zeros(count + 1, batch, w_query.shape[1]),
            hidden_mask=hidden_mask,
            cell_mask=cell_mask,
        )
        given = (values, keys, w_state.to(dtype), w_query, location, score)
        constants = dict(zip(_CONSTANTS, given, strict=True), sigmoid=sigmoid)
        steps, written = {"states": states, **tape._asdict()}, ("states", *Tape._fields[:5])
        runner.run(Work(forward_steps, constants, {}, steps, written, count))
        ctx.save_for_backward(x, w_input, states, *given, *tape)
        ctx.sigmoid, ctx.dtype, ctx.runner = sigmoid, dtype, runner
        return states[1:], tape.weights[1:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_states: Tensor, grad_weights: Tensor) -> tuple[Tensor | None, ...]:
        x, w_input, states, *saved = ctx.saved_tensors
        constants = dict(zip(_CONSTANTS, saved, strict=False), sigmoid=ctx.sigmoid)
        tape, dtype = Tape(*saved[len(_CONSTANTS) :]), ctx.dtype
        score, size = constants["score"], tape.cells.shape[2]
        totals = {f"d_{n}": torch.zeros_like(constants[n]) for n in ("keys", "location", "score")}
        totals |= {
            "d_cell": torch.zeros_like(tape.cells[0]),
            "d_history": x.new_zeros(2, *tape.energies.shape[1:]),
            "d_sum": x.new_zeros(tape.energies.shape[1:]),
        }
        d_states = torch.cat([torch.zeros_like(grad_states[:1]), grad_states])
        d_energies = grad_weights.clone(memory_format=torch.contiguous_format)
        d_queries = torch.empty_like(tape.queries)
        own = {"d_states": d_states, "d_energies": d_energies, "d_queries": d_queries}
        steps, written = own | tape._asdict(), (*own, "gates")
        ctx.runner.run(Work(backward_steps, constants, totals, steps, written, len(x), True))

        d_gates, hidden = tape.gates.flatten(0, 1), states[1:, :, :size].flatten(0, 1)
        return (
            product(tape.gates, w_input, dtype),
            tape.weights[1:, 0].permute(1, 2, 0) @ d_states[1:, :, size:].transpose(0, 1),
            totals["d_keys"] * score[:, None, None],
            d_energies.sum(0),
            product(d_gates.T, x.flatten(0, 1), dtype),
            product(d_gates.T, states[:-1].flatten(0, 1), dtype),
            d_gates.sum(0),
            d_queries.transpose(0, 1).flatten(1) @ hidden * score[:, None],
            totals["d_location"] * score[:, None],
            totals["d_score"],
            *[None] * 5,
        )


def attention_loop(
    x: Tensor,
    memory: Memory,
    rnn: nn.LSTMCell,
    attention: AdditiveAttention,
    masks: tuple[Tensor | None, Tensor | None],  # on the hidden state and on the cell
    runner: Runner,
) -> tuple[Tensor, Tensor]:
    """From the prenet's outputs: queries and contexts (S, B, H + E), and weights (S, B, L)."""
    full, dtype = rnn.weight_hh.dtype, compute_dtype(rnn.weight_hh)
    steps, tokens = runner.step_multiple, runner.token_multiple
    with torch.autocast(x.device.type, enabled=False):
        if attention.config.location_attn:
            location = attention.location_dense.weight @ attention.location_conv.weight.flatten(1)
        else:
            location = rnn.weight_hh.new_zeros(attention.score.in_features, 2)
        w_input, w_context = rnn.weight_ih.split([x.shape[2], memory.values.shape[2]], 1)
        score = attention.score.weight[0]
        states, weights = _Loop.apply(
            pad_to(x.to(full), 0, steps),
            pad_to(memory.values.to(full), 1, tokens),
            pad_to(2 * memory.keys.to(full), 1, tokens).permute(2, 0, 1).contiguous(),
            pad_to(
                torch.where(memory.mask, attention.score.bias - score.sum(), -math.inf),
                1,
                tokens,
                -math.inf,
            ),
            w_input,
            torch.cat([rnn.weight_hh, w_context], 1),
            rnn.bias_ih + rnn.bias_hh,
            2 * attention.query.weight,
            2 * location,
            2 * score,
            *(None if mask is None else pad_to(mask, 0, steps) for mask in masks),
            attention.config.attention_norm == "sigmoid",
            dtype,
            runner,
        )
    if len(states) > len(x):
        states = states[: len(x)]
    return states, weights[: len(x), :, : memory.mask.shape[1]]
