"""The attention LSTM and location-sensitive attention over all steps, with their own backward.

What needs no earlier step is one product before the loop, and each weight's gradient one after it.
`Decoder` calls `attention_loop`; the steps themselves are the runner's kernels.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.attention import AdditiveAttention, Memory
from TTS.model.tuned.attention_steps import Tape
from TTS.model.tuned.chunks import Named, Runner, Work, pad_to
from TTS.model.tuned.products import compute_dtype


class _Inputs(NamedTuple):
    """What the loop is differentiated by. Their gradients come back in the same fields."""

    x: Tensor  # (S, B, D): the prenet's outputs
    values: Tensor  # (B, L, E)
    keys: Tensor  # (A, B, L)
    offsets: Tensor  # (B, L): the score's bias, or -inf on padding
    w_input: Tensor  # (4H, D)
    w_state: Tensor  # (4H, H + E): on the LSTM's last output and the last context
    bias: Tensor  # (4H,)
    w_query: Tensor  # (A, H)
    location: Tensor  # (A, 2K): on K neighbours in the last weights, then in their running sum
    score: Tensor  # (A,)


class _Settings(NamedTuple):
    sigmoid: bool  # whether the weights are normalised sigmoids rather than a softmax
    dtype: torch.dtype  # of the large products
    runner: Runner


def _constants(inputs: _Inputs, settings: _Settings) -> Named:
    return {
        "values": inputs.values,
        "keys": inputs.keys,
        "w_state": inputs.w_state.to(settings.dtype),
        "w_query": inputs.w_query,
        "location": inputs.location,
        "score": inputs.score,
        "sigmoid": settings.sigmoid,
    }


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, settings: _Settings, masks: tuple[Tensor | None, Tensor | None], *tensors: Tensor
    ) -> tuple[Tensor, Tensor]:
        inputs, runner = _Inputs(*tensors), settings.runner
        x, count = inputs.x, len(inputs.x)
        width, batch, tokens = inputs.keys.shape
        margins = inputs.location.shape[1] // 2 - 1
        states = x.new_zeros(count + 1, batch, inputs.w_state.shape[1])
        tape = Tape(
            history=x.new_zeros(count + 1, 2, batch, tokens + margins),
            queries=x.new_empty(count, width, batch),
            energies=inputs.offsets.expand(count, -1, -1).clone(),
            gates=runner.products.rounded(x, inputs.w_input.T, settings.dtype).add_(inputs.bias),
            cells=x.new_zeros(count + 1, batch, inputs.w_query.shape[1]),
            hidden_mask=masks[0],
            cell_mask=masks[1],
        )
        work = Work(
            runner.kernels.attention_forward,
            constants=_constants(inputs, settings),
            totals={},
            steps={"states": states, **tape._asdict()},
            written=("states", "history", "queries", "energies", "gates", "cells"),
            length=count,
        )
        runner.run(work)
        ctx.save_for_backward(states, *inputs, *tape)
        ctx.settings = settings
        return states[1:], tape.weights[1:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_states: Tensor, grad_weights: Tensor) -> tuple[Tensor | None, ...]:
        states, *saved = ctx.saved_tensors
        inputs, tape = _Inputs(*saved[: len(_Inputs._fields)]), Tape(*saved[len(_Inputs._fields) :])
        runner, dtype = ctx.settings.runner, ctx.settings.dtype
        totals = runner.kernels.attention_totals(inputs.keys, inputs.location)
        totals["d_cell"] = torch.zeros_like(tape.cells[0])
        d_states = torch.cat([torch.zeros_like(grad_states[:1]), grad_states])
        d_energies = grad_weights.clone(memory_format=torch.contiguous_format)
        d_queries = torch.empty_like(tape.queries)
        d_steps = {"d_states": d_states, "d_energies": d_energies, "d_queries": d_queries}
        work = Work(
            runner.kernels.attention_backward,
            constants=_constants(inputs, ctx.settings),
            totals=totals,
            steps=d_steps | tape._asdict(),
            written=(*d_steps, "gates"),
            length=len(inputs.x),
            backward=True,
        )
        runner.run(work)

        size, score = tape.cells.shape[2], inputs.score
        d_gates = tape.gates.flatten(0, 1)  # The kernel has replaced the gates by their gradients.
        d_rounded = d_gates.to(dtype)
        hidden, d_contexts = states[1:, :, :size].flatten(0, 1), d_states[1:, :, size:]
        d_queries_by_unit = d_queries.transpose(0, 1).flatten(1)
        # Kernels leave out the factor `score`, and may keep a total for each clip.
        gradients = _Inputs(
            x=runner.products.rounded(d_rounded.view_as(tape.gates), inputs.w_input, dtype),
            values=tape.weights[1:, 0].permute(1, 2, 0) @ d_contexts.transpose(0, 1),
            keys=totals["d_keys"] * score[:, None, None],
            offsets=d_energies.sum(0),
            w_input=runner.products.rounded(d_rounded.T, inputs.x.flatten(0, 1), dtype),
            w_state=runner.products.rounded(d_rounded.T, states[:-1].flatten(0, 1), dtype),
            bias=d_gates.sum(0),
            w_query=runner.products.matmul(d_queries_by_unit, hidden) * score[:, None],
            location=totals["d_location"].sum_to_size(inputs.location.shape) * score[:, None],
            score=totals["d_score"].sum_to_size(score.shape),
        )
        return None, None, *gradients


def attention_loop(
    x: Tensor,
    memory: Memory,
    rnn: nn.LSTMCell,
    attention: AdditiveAttention,
    masks: tuple[Tensor | None, Tensor | None],  # on the hidden state and on the cell
    runner: Runner,
) -> tuple[Tensor, Tensor]:
    """From the prenet's outputs: queries and contexts (S, B, H + E), and weights (S, B, L)."""
    full = rnn.weight_hh.dtype
    steps, tokens = runner.step_multiple, runner.token_multiple
    sigmoid = attention.config.attention_norm == "sigmoid"
    settings = _Settings(sigmoid, compute_dtype(rnn.weight_hh), runner)
    with torch.autocast(x.device.type, enabled=False):
        if attention.config.location_attn:
            location = attention.location_dense.weight @ attention.location_conv.weight.flatten(1)
        else:
            location = rnn.weight_hh.new_zeros(attention.score.in_features, 2)
        w_input, w_context = rnn.weight_ih.split([x.shape[2], memory.values.shape[2]], 1)
        score = attention.score.weight[0]
        # The kernels use tanh(h) = 2 sigmoid(2h) - 1. That doubles all that is summed into h,
        # doubles the score's weights, and takes their sum from its bias.
        offsets = torch.where(memory.mask, attention.score.bias - score.sum(), -math.inf)
        inputs = _Inputs(
            x=pad_to(x.to(full), 0, steps),
            values=pad_to(memory.values.to(full), 1, tokens),
            keys=pad_to(2 * memory.keys.to(full), 1, tokens).permute(2, 0, 1).contiguous(),
            offsets=pad_to(offsets, 1, tokens, -math.inf),
            w_input=w_input,
            w_state=torch.cat([rnn.weight_hh, w_context], 1),
            bias=rnn.bias_ih + rnn.bias_hh,
            w_query=2 * attention.query.weight,
            location=2 * location,
            score=2 * score,
        )
        padded_masks = tuple(None if mask is None else pad_to(mask, 0, steps) for mask in masks)
        states, weights = _Loop.apply(settings, padded_masks, *inputs)
    if len(states) > len(x):
        states = states[: len(x)]
    return states, weights[: len(x), :, : memory.mask.shape[1]]
