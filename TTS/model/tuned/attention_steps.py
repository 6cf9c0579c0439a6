"""The steps of the attention LSTM and location-sensitive attention, in torch's operators.

- A step's backward gives only the gradients that the step before needs.
- The location convolution and its dense layer act as one matrix on windows of the history.
- Attention's hidden layer is laid out (A, B * L), so that windows are plain row copies.
- Its activation is a sigmoid, which torch computes several times faster than tanh on AMD
  processors. The caller scales the weights, since tanh(x) = 2 sigmoid(2x) - 1.
- That layer is the largest tensor of the pass, so the backward computes it again.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.model.tuned.cell import BackwardCell, CellTape, ForwardCell
from TTS.model.tuned.products import Repeated


class Tape(NamedTuple):
    """What the forward pass leaves for the backward pass. The last four are a `CellTape`."""

    history: Tensor  # (S + 1, 2, B, L + K - 1): the weights and their sum, with zero margins
    queries: Tensor  # (S, A, B)
    energies: Tensor  # (S, B, L)
    gates: Tensor
    cells: Tensor
    hidden_mask: Tensor | None
    cell_mask: Tensor | None

    @property
    def weights(self) -> Tensor:  # (S + 1, 2, B, L)
        tokens = self.energies.shape[2]
        return self.history.narrow(3, (self.history.shape[3] - tokens) // 2, tokens)

    @property
    def cell(self) -> CellTape:
        return CellTape(self.gates, self.cells, self.hidden_mask, self.cell_mask)


class _Scorer:
    """Attention's hidden layer for one step at a time, in buffers that are used again."""

    def __init__(self, keys: Tensor, location: Tensor) -> None:
        width, batch, tokens = keys.shape
        self.keys, self.location = keys, location
        self.window_buffer = keys.new_empty(2, location.shape[1] // 2, batch, tokens)
        self.windows = self.window_buffer.view(-1, batch * tokens)
        self.buffer = torch.empty_like(keys)
        self.hidden = self.buffer.view(width, -1)

    def read(self, tape: Tape) -> None:
        self.queries = tape.queries[..., None].unbind()
        self.history = tape.history.unfold(3, self.keys.shape[2], 1).transpose(2, 3).unbind()

    def compute(self, s: int) -> Tensor:
        self.window_buffer.copy_(self.history[s])
        torch.add(self.keys, self.queries[s], out=self.buffer)
        return self.hidden.addmm_(self.location, self.windows).sigmoid_()


def forward_steps(
    new_cell: ForwardCell,
    values: Tensor,  # (B, L, E)
    keys: Tensor,  # (A, B, L)
    w_state: Tensor,  # (4H, H + E)
    w_query: Tensor,  # (A, H)
    location: Tensor,  # (A, 2K)
    score: Tensor,  # (A,)
    sigmoid: bool,
) -> Callable[..., None]:
    size = w_query.shape[1]
    recurrent, scorer = Repeated(w_state, len(values)), _Scorer(keys, location)

    def advance(states: Tensor, **taped: Tensor) -> None:  # (S + 1, B, H + E): query and context
        scorer.read(tape := Tape(**taped))
        cell = new_cell(tape.cell, states[1:, :, :size], recurrent)
        weights, sums = (part.unbind() for part in tape.weights.unbind(1))
        columns = (
            states[:-1],
            states[1:, :, :size].mT,
            states[1:, :, None, size:],
            tape.queries,
            tape.energies,
            tape.energies.flatten(1),
        )
        rows = zip(*(column.unbind() for column in columns), strict=True)
        for s, (state, hidden, context, query, energy, flat_energy) in enumerate(rows):
            cell.step(s, state)
            torch.mm(w_query, hidden, out=query)
            flat_energy.addmv_(scorer.compute(s).T, score)
            attended = (F.logsigmoid(energy) if sigmoid else energy).softmax(1)
            weights[s + 1].copy_(attended)
            torch.add(sums[s], attended, out=sums[s + 1])
            context.copy_(torch.bmm(attended.unsqueeze(1), values))
        cell.finish()

    return advance


def backward_totals(keys: Tensor, location: Tensor) -> dict[str, Tensor]:
    width, batch, tokens = keys.shape
    return {
        "d_keys": torch.zeros_like(keys),
        "d_location": torch.zeros_like(location),
        "d_score": keys.new_zeros(width),
        "d_history": keys.new_zeros(2, batch, tokens),
        "d_sum": keys.new_zeros(batch, tokens),
    }


def backward_steps(
    new_cell: BackwardCell,
    values: Tensor,
    keys: Tensor,
    w_state: Tensor,
    w_query: Tensor,
    location: Tensor,
    score: Tensor,
    sigmoid: bool,
    d_keys: Tensor,  # this, `d_location` and `d_queries` lack the factor `score`
    d_location: Tensor,
    d_score: Tensor,
    d_cell: Tensor,  # these three are carried to the step before
    d_history: Tensor,  # (2, B, L)
    d_sum: Tensor,
) -> Callable[..., None]:
    _, batch, tokens = keys.shape
    size, kernel = w_query.shape[1], location.shape[1] // 2
    recurrent, scorer = Repeated(w_state.T, batch), _Scorer(keys, location)
    to_hidden, to_windows = w_query * score[:, None], (location * score[:, None]).T
    d_layer = torch.empty_like(keys)
    flat_layer, values_t = d_layer.flatten(1), values.mT
    d_previous, d_step_sum = d_history.unbind()

    # Window k's gradient belongs k places on: summing along a diagonal undoes the unfolding.
    span = tokens + kernel - 1
    spread = keys.new_zeros(2, kernel, batch, span)
    d_windows = spread.narrow(3, kernel // 2, tokens)
    strides = (kernel * batch * span, batch * span - 1, span, 1)
    diagonals = spread.as_strided(d_windows.shape, strides, kernel - 1)

    def advance(d_states: Tensor, d_energies: Tensor, d_queries: Tensor, **taped: Tensor) -> None:
        scorer.read(tape := Tape(**taped))
        cell = new_cell(tape.cell, d_cell)
        slopes = (-tape.energies).sigmoid_().unbind() if sigmoid else ()
        columns = (
            d_states[:-1],
            d_states[1:, :, :size],
            d_states[1:, :, None, size:],
            d_energies,
            d_queries,
            tape.weights[1:, 0].contiguous(),
        )
        rows = list(enumerate(zip(*(column.unbind() for column in columns), strict=True)))
        for s, (d_state, d_hidden, d_context, d_energy, d_query, weights) in reversed(rows):
            # The weights fed the loss, the next step, their running sum and the context.
            d_sum.add_(d_step_sum)
            d_energy.add_(d_previous).add_(d_sum).add_(torch.bmm(d_context, values_t)[:, 0])
            # Back through the softmax, then through the hidden layer, then through the LSTM.
            d_energy.mul_(weights).addcmul_(weights, d_energy.sum(1, keepdim=True), value=-1)
            if slopes:
                d_energy *= slopes[s]
            d_score.addmv_(scorer.compute(s), d_energy.view(-1))
            torch.ops.aten.sigmoid_backward.grad_input(d_energy, scorer.buffer, grad_input=d_layer)
            d_keys.add_(d_layer)
            d_location.addmm_(flat_layer, scorer.windows.T)
            d_windows.copy_((to_windows @ flat_layer).view(d_windows.shape))
            torch.sum(diagonals, 1, out=d_history)
            d_hidden.addmm_(torch.sum(d_layer, 2, out=d_query).T, to_hidden)
            recurrent.add_to(d_state, cell.step(s, d_hidden))
        cell.finish()

    return advance
