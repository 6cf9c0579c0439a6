"""The attention LSTM and location-sensitive attention over all steps, with their own backward.

- A step's backward gives only the gradients that the step before needs.
- The location convolution and its dense layer act as one matrix on windows of the history.
- Attention's hidden layer is laid out (A, B * L), so that windows are plain row copies.
- That layer is the largest tensor of the pass, so the backward computes it again.
"""

import math
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from TTS.model.attention import AdditiveAttention, Memory
from TTS.model.tuned.cell import CellBackward, CellForward, CellTape, chunks
from TTS.model.tuned.products import Repeated, compute_dtype, product


class _Scorer:
    """Attention's hidden layer for one step at a time, in buffers that are used again."""

    def __init__(self, keys: Tensor, location: Tensor, queries: Tensor, history: Tensor) -> None:
        width, batch, tokens = keys.shape
        self.keys, self.location = keys, location
        self.queries = queries[..., None].unbind()
        self.history = history.unfold(3, tokens, 1).transpose(2, 3).unbind()  # (2, K, B, L)
        self.window_buffer = keys.new_empty(self.history[0].shape)
        self.windows = self.window_buffer.view(-1, batch * tokens)
        self.buffer = torch.empty_like(keys)
        self.hidden = self.buffer.view(width, -1)

    def compute(self, s: int) -> Tensor:
        self.window_buffer.copy_(self.history[s])
        torch.add(self.keys, self.queries[s], out=self.buffer)
        return self.hidden.addmm_(self.location, self.windows).tanh_()


class _Tape(NamedTuple):
    states: Tensor  # (S + 1, B, H + E): the query and the context
    history: Tensor  # (S + 1, 2, B, L + K - 1): the weights and their sum, with zero margins
    queries: Tensor  # (S, A, B)
    energies: Tensor  # (S, B, L)

    @property
    def weights(self) -> Tensor:  # (S + 1, 2, B, L)
        tokens = self.energies.shape[2]
        return self.history.narrow(3, (self.history.shape[3] - tokens) // 2, tokens)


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
    ) -> tuple[Tensor, Tensor]:
        steps, (width, batch, tokens), size = len(x), keys.shape, w_query.shape[1]
        gates = product(x, w_input.T, dtype).add_(bias)
        cells = CellTape(gates, x.new_zeros(steps + 1, batch, size), hidden_mask, cell_mask)
        tape = _Tape(
            x.new_zeros(steps + 1, batch, w_state.shape[1]),
            x.new_zeros(steps + 1, 2, batch, tokens + location.shape[1] // 2 - 1),
            x.new_empty(steps, width, batch),
            offsets.expand(steps, -1, -1).clone(),
        )
        recurrent = Repeated(w_state, batch, dtype)
        cell = CellForward(cells, tape.states[1:, :, :size])
        scorer = _Scorer(keys, location, tape.queries, tape.history)
        weights, sums = (part.unbind() for part in tape.weights.unbind(1))
        columns = (
            tape.states[:-1],
            tape.states[1:, :, :size].mT,
            tape.states[1:, :, None, size:],
            tape.queries,
            tape.energies,
            tape.energies.flatten(1),
        )
        rows = zip(*(column.unbind() for column in columns), strict=True)
        for s, (state, hidden, context, query, energy, flat_energy) in enumerate(rows):
            recurrent.add_to(cell.gates[s], state)
            cell.step(s)
            torch.mm(w_query, hidden, out=query)
            flat_energy.addmv_(scorer.compute(s).T, score)
            attended = (F.logsigmoid(energy) if sigmoid else energy).softmax(1)
            weights[s + 1].copy_(attended)
            torch.add(sums[s], attended, out=sums[s + 1])
            context.copy_(torch.bmm(attended.unsqueeze(1), values))
        ctx.save_for_backward(
            x, values, keys, w_input, w_state, w_query, location, score, *tape, *cells
        )
        ctx.sigmoid, ctx.dtype = sigmoid, dtype
        return tape.states[1:], tape.weights[1:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_states: Tensor, grad_weights: Tensor) -> tuple[Tensor | None, ...]:
        x, values, keys, w_input, w_state, w_query, location, score, *saved = ctx.saved_tensors
        tape, cells, dtype = _Tape(*saved[:4]), CellTape(*saved[4:]), ctx.dtype
        steps, (_, batch, tokens), size = len(x), keys.shape, w_query.shape[1]
        d_states = torch.cat([torch.zeros_like(grad_states[:1]), grad_states])
        d_energies = grad_weights.clone(memory_format=torch.contiguous_format)
        d_queries = torch.empty_like(tape.queries)
        # These three gather their gradients without the factor `score`, which is applied once.
        d_keys, d_location = torch.zeros_like(keys), torch.zeros_like(location)
        d_layer = torch.empty_like(keys)
        d_score, d_cell = torch.zeros_like(score), torch.zeros_like(cells.cells[0])
        to_hidden, to_windows = w_query * score[:, None], (location * score[:, None]).T
        flat_layer, values_t = d_layer.flatten(1), values.mT

        # Window k's gradient belongs k places on: summing along a diagonal undoes the unfolding.
        kernel, span = location.shape[1] // 2, tape.history.shape[3]
        spread = x.new_zeros(2, kernel, batch, span)
        d_windows = spread.narrow(3, kernel // 2, tokens)
        strides = (kernel * batch * span, batch * span - 1, span, 1)
        diagonals = spread.as_strided(d_windows.shape, strides, kernel - 1)
        d_history = x.new_zeros(2, batch, tokens)
        d_previous, d_step_sum = d_history.unbind()
        d_sum = x.new_zeros(batch, tokens)

        recurrent = Repeated(w_state.T, batch, dtype)
        scorer = _Scorer(keys, location, tape.queries, tape.history)
        slopes = (-tape.energies).sigmoid_().unbind() if ctx.sigmoid else ()
        columns = (
            d_states[:-1],
            d_states[1:, :, :size],
            d_states[1:, :, None, size:],
            d_energies,
            d_queries,
            tape.weights[1:, 0].contiguous(),
        )
        rows = list(zip(*(column.unbind() for column in columns), strict=True))
        for start, stop in reversed(list(chunks(steps))):
            cell = CellBackward(cells.window(start, stop), d_cell)
            for s in reversed(range(start, stop)):
                d_state, d_hidden, d_context, d_energy, d_query, weights = rows[s]
                d_sum += d_step_sum
                d_energy.add_(d_previous).add_(d_sum).add_(torch.bmm(d_context, values_t)[:, 0])
                d_energy.mul_(weights).addcmul_(weights, d_energy.sum(1, keepdim=True), value=-1)
                if slopes:
                    d_energy *= slopes[s]
                d_score.addmv_(scorer.compute(s), d_energy.view(-1))
                torch.ops.aten.tanh_backward.grad_input(d_energy, scorer.buffer, grad_input=d_layer)
                d_keys += d_layer
                d_location.addmm_(flat_layer, scorer.windows.T)
                d_windows.copy_((to_windows @ flat_layer).view(d_windows.shape))
                torch.sum(diagonals, 1, out=d_history)
                d_hidden.addmm_(torch.sum(d_layer, 2, out=d_query).T, to_hidden)
                recurrent.add_to(d_state, cell.step(s - start, d_hidden))

        d_gates = cells.gates.flatten(0, 1)
        hidden = tape.states[1:, :, :size].flatten(0, 1)
        return (
            product(cells.gates, w_input, dtype),
            tape.weights[1:, 0].permute(1, 2, 0) @ d_states[1:, :, size:].transpose(0, 1),
            d_keys * score[:, None, None],
            d_energies.sum(0),
            product(d_gates.T, x.flatten(0, 1), dtype),
            product(d_gates.T, tape.states[:-1].flatten(0, 1), dtype),
            d_gates.sum(0),
            d_queries.transpose(0, 1).flatten(1) @ hidden * score[:, None],
            d_location * score[:, None],
            d_score,
            *[None] * 4,
        )


def attention_loop(
    x: Tensor,
    memory: Memory,
    rnn: nn.LSTMCell,
    attention: AdditiveAttention,
    hidden_mask: Tensor | None,
    cell_mask: Tensor | None,
) -> tuple[Tensor, Tensor]:
    """From the prenet's outputs: queries and contexts (S, B, H + E), and weights (S, B, L)."""
    full = rnn.weight_hh.dtype
    dtype = compute_dtype(rnn.weight_hh)
    with torch.autocast(x.device.type, enabled=False):
        if attention.config.location_attn:
            location = attention.location_dense.weight @ attention.location_conv.weight.flatten(1)
        else:
            location = rnn.weight_hh.new_zeros(attention.score.in_features, 2)
        w_input, w_context = rnn.weight_ih.split([x.shape[2], memory.values.shape[2]], 1)
        return _Loop.apply(
            x.to(full),
            memory.values.to(full),
            memory.keys.to(full).permute(2, 0, 1).contiguous(),
            torch.where(memory.mask, attention.score.bias, -math.inf),
            w_input,
            torch.cat([rnn.weight_hh, w_context], 1),
            rnn.bias_ih + rnn.bias_hh,
            attention.query.weight,
            location,
            attention.score.weight[0],
            hidden_mask,
            cell_mask,
            attention.config.attention_norm == "sigmoid",
            dtype,
        )
