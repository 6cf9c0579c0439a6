"""The decoder's recurrences as 14 launches a step: 8 Triton kernels and 6 matrix products.

These functions take the same arguments as those of `lstm_steps` and `attention_steps`. The large
products stay with cuBLAS, which is tuned for every card and follows the run's precision. They read
and write "rounded" buffers of the weights' type, so that half precision needs no casts in a step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from TTS.model.tuned import triton_attention, triton_cell
from TTS.model.tuned.attention_steps import Tape
from TTS.model.tuned.cell import CellTape

# With these tiles no kernel needs more than the 48 KB of shared memory that every card has.
CELL_BLOCK = 256
UNIT_BLOCK = 32
TOKEN_BLOCK = 32
FEATURE_BLOCK = 128
SCAN_BLOCK = 256
_SMALLEST_DOT = 16
_WARPS = 8


def launch(kernel: Any, grid: tuple[int, int], **arguments: Any) -> None:
    """Kernels work out addresses from shapes alone, so any other layout would be misread."""
    for name, value in arguments.items():
        if torch.is_tensor(value) and not value.is_contiguous():
            raise ValueError(f"{name} is not contiguous")
    # Loops are a few rounds long, so fetching ahead would only multiply the shared memory.
    kernel[grid](**arguments, num_warps=_WARPS, num_stages=1)


def _row(mask: Tensor | None, s: int) -> Tensor | None:
    return None if mask is None else mask[s]


def _taps(kernel: int) -> int:
    return max(_SMALLEST_DOT, next_power_of_2(2 * kernel))


class _CellForward:
    """An LSTM's steps over one chunk. `states` (S + 1, B, ROW) begin with its outputs."""

    def __init__(self, tape: CellTape, states: Tensor, weight: Tensor) -> None:
        self.tape, self.states, self.weight = tape, states, weight
        self.rounded_state = states[0].to(weight.dtype, copy=True)

    def step(self, s: int) -> None:
        tape = self.tape
        _, batch, size = tape.cells.shape
        launch(
            triton_cell.cell_forward,
            (batch, cdiv(size, CELL_BLOCK)),
            gates=tape.gates[s],
            recurrent=self.rounded_state @ self.weight.T,
            cell_before=tape.cells[s],
            cell_after=tape.cells[s + 1],
            hidden_mask=_row(tape.hidden_mask, s),
            cell_mask=_row(tape.cell_mask, s),
            state=self.states[s + 1],
            rounded_state=self.rounded_state,
            SIZE=size,
            ROW=self.states.shape[2],
            BLOCK=CELL_BLOCK,
        )


class _CellBackward:
    """The same steps backwards. What each passes to the one before joins `d_states` at the end."""

    def __init__(self, tape: CellTape, d_states: Tensor, d_cell: Tensor, weight: Tensor) -> None:
        self.tape, self.d_states, self.d_cell, self.weight = tape, d_states, d_cell, weight
        self.d_recurrent = weight.new_zeros(d_states.shape)
        self.rounded_gates = weight.new_empty(tape.gates.shape[1:])

    def step(self, s: int, d_queried: Tensor | None = None) -> None:
        tape = self.tape
        _, batch, size = tape.cells.shape
        launch(
            triton_cell.cell_backward,
            (batch, cdiv(size, CELL_BLOCK)),
            gates=tape.gates[s],
            rounded_gates=self.rounded_gates,
            cell_before=tape.cells[s],
            hidden_mask=_row(tape.hidden_mask, s),
            cell_mask=_row(tape.cell_mask, s),
            d_state=self.d_states[s + 1],
            d_recurrent=self.d_recurrent[s + 1],
            d_queried=d_queried,
            d_cell=self.d_cell,
            SIZE=size,
            ROW=self.d_states.shape[2],
            BLOCK=CELL_BLOCK,
        )
        torch.mm(self.rounded_gates, self.weight, out=self.d_recurrent[s])

    def finish(self) -> None:
        self.d_states += self.d_recurrent


def lstm_forward(weight: Tensor, rows: int) -> Callable[..., None]:
    def advance(hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell = _CellForward(CellTape(gates, cells, mask, None), hidden, weight)
        for s in range(len(gates)):
            cell.step(s)

    return advance


def lstm_backward(weight: Tensor, d_cell: Tensor) -> Callable[..., None]:
    def advance(d_hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell = _CellBackward(CellTape(gates, cells, mask, None), d_hidden, d_cell, weight)
        for s in reversed(range(len(gates))):
            cell.step(s)
        cell.finish()

    return advance


def attention_forward(
    values: Tensor,
    keys: Tensor,
    w_state: Tensor,
    w_query: Tensor,
    location: Tensor,
    score: Tensor,
    sigmoid: bool,
) -> Callable[..., None]:
    width, batch, tokens = keys.shape
    features, size, kernel = values.shape[2], w_query.shape[1], location.shape[1] // 2
    values, w_query = values.to(w_state.dtype).contiguous(), w_query.to(w_state.dtype)

    def advance(states: Tensor, **taped: Tensor) -> None:
        tape = Tape(**taped)
        cell = _CellForward(tape.cell, states, w_state)
        for s in range(len(tape.gates)):
            cell.step(s)
            launch(
                triton_attention.energies_forward,
                (batch, cdiv(tokens, TOKEN_BLOCK)),
                new_query=cell.rounded_state[:, :size] @ w_query.T,
                keys=keys,
                history=tape.history[s],
                location=location,
                score=score,
                query=tape.queries[s],
                energies=tape.energies[s],
                tokens=tokens,
                WIDTH=width,
                KERNEL=kernel,
                TAPS=_taps(kernel),
                UNIT_BLOCK=UNIT_BLOCK,
                TOKEN_BLOCK=TOKEN_BLOCK,
            )
            launch(
                triton_attention.context_forward,
                (batch, cdiv(features, FEATURE_BLOCK)),
                energies=tape.energies[s],
                values=values,
                history_before=tape.history[s],
                history_after=tape.history[s + 1],
                state=states[s + 1],
                rounded_state=cell.rounded_state,
                tokens=tokens,
                SIGMOID=sigmoid,
                FEATURES=features,
                ROW=size + features,
                KERNEL=kernel,
                FEATURE_BLOCK=FEATURE_BLOCK,
                TOKEN_BLOCK=TOKEN_BLOCK,
                SCAN_BLOCK=SCAN_BLOCK,
            )

    return advance


def attention_totals(keys: Tensor, location: Tensor) -> dict[str, Tensor]:
    """Each clip has its own totals, so that no two programs add to the same number."""
    width, batch, tokens = keys.shape
    taps = location.shape[1]
    return {
        "d_keys": torch.zeros_like(keys),
        "d_location": keys.new_zeros(batch, width, taps),
        "d_score": keys.new_zeros(batch, width),
        "d_windows": keys.new_zeros(batch, cdiv(width, UNIT_BLOCK), taps, tokens),
        "d_sum": keys.new_zeros(batch, tokens),
    }


def attention_backward(
    values: Tensor,
    keys: Tensor,
    w_state: Tensor,
    w_query: Tensor,
    location: Tensor,
    score: Tensor,
    sigmoid: bool,
    d_keys: Tensor,
    d_location: Tensor,
    d_score: Tensor,
    d_windows: Tensor,
    d_sum: Tensor,
    d_cell: Tensor,
) -> Callable[..., None]:
    width, batch, tokens = keys.shape
    features, kernel, parts = values.shape[2], location.shape[1] // 2, d_windows.shape[1]
    values = values.to(w_state.dtype).contiguous()
    to_hidden = (w_query * score[:, None]).to(w_state.dtype)
    d_weights, rounded_d_query = torch.empty_like(d_sum), w_state.new_empty(batch, width)

    def advance(d_states: Tensor, d_energies: Tensor, d_queries: Tensor, **taped: Tensor) -> None:
        tape = Tape(**taped)
        cell = _CellBackward(tape.cell, d_states, d_cell, w_state)
        for s in reversed(range(len(tape.gates))):
            launch(
                triton_attention.weights_backward,
                (batch, cdiv(tokens, TOKEN_BLOCK)),
                d_alignment=d_energies[s],
                d_state=d_states[s + 1],
                d_recurrent=cell.d_recurrent[s + 1],
                values=values,
                d_windows=d_windows,
                d_sum=d_sum,
                d_weights=d_weights,
                tokens=tokens,
                FEATURES=features,
                ROW=d_states.shape[2],
                KERNEL=kernel,
                TAPS=_taps(kernel),
                PARTS=parts,
                FEATURE_BLOCK=FEATURE_BLOCK,
                TOKEN_BLOCK=TOKEN_BLOCK,
            )
            launch(
                triton_attention.energies_backward,
                (batch, parts),
                d_weights=d_weights,
                energies=tape.energies[s],
                history_before=tape.history[s],
                history_after=tape.history[s + 1],
                query=tape.queries[s],
                keys=keys,
                location=location,
                score=score,
                d_energies=d_energies[s],
                d_query=d_queries[s],
                rounded_d_query=rounded_d_query,
                d_windows=d_windows,
                d_keys=d_keys,
                d_location=d_location,
                d_score=d_score,
                tokens=tokens,
                SIGMOID=sigmoid,
                WIDTH=width,
                KERNEL=kernel,
                TAPS=_taps(kernel),
                UNIT_BLOCK=UNIT_BLOCK,
                TOKEN_BLOCK=TOKEN_BLOCK,
                SCAN_BLOCK=SCAN_BLOCK,
            )
            cell.step(s, d_queried=rounded_d_query @ to_hidden)
        cell.finish()

    return advance
