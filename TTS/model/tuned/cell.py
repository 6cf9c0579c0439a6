"""One step of an LSTM cell, forward and backward, on a tape that holds many steps.

There are two forms. The in-place one suits a CPU, and the fused one a GPU, where each operator
costs a launch. `lstm_steps` and `attention_steps` use either through the same two methods.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from TTS.model.tuned.products import Repeated

aten = torch.ops.aten


class CellTape(NamedTuple):
    """What the forward pass leaves for the backward pass."""

    gates: Tensor  # (S, B, 4H): first the input's sums, then activations, then their gradients
    cells: Tensor  # (S + 1, B, H)
    hidden_mask: Tensor | None  # (S, B, H)
    cell_mask: Tensor | None


def _rows(mask: Tensor | None) -> tuple[Tensor, ...]:
    return () if mask is None else mask.unbind()


class CellForward:
    """Fills the tape and `hidden` (S, B, H) in place.

    Views are made once for all steps, since making one costs as much as a small operation.
    """

    def __init__(self, tape: CellTape, hidden: Tensor, recurrent: Repeated) -> None:
        self.recurrent = recurrent
        self.gates = tape.gates.unbind()
        self.cells = tape.cells.unbind()
        self.hidden = hidden.unbind()
        self.write_and_forget = tape.gates[..., : 2 * hidden.shape[2]].unbind()
        self.parts = list(zip(*(part.unbind() for part in tape.gates.chunk(4, 2)), strict=True))
        self.hidden_mask, self.cell_mask = _rows(tape.hidden_mask), _rows(tape.cell_mask)
        self.scratch = torch.empty_like(self.cells[0])

    def step(self, s: int, previous: Tensor) -> None:
        """Compute step `s` from the state that the step before it left."""
        self.recurrent.add_to(self.gates[s], previous)
        write, forget, candidate, read = self.parts[s]
        self.write_and_forget[s].sigmoid_()
        read.sigmoid_()
        candidate.copy_(self.scratch.copy_(candidate).tanh_())  # tanh is slow on strided memory
        cell = torch.mul(forget, self.cells[s], out=self.cells[s + 1]).addcmul_(write, candidate)
        hidden = torch.mul(read, torch.tanh(cell, out=self.scratch), out=self.hidden[s])
        if self.hidden_mask:
            hidden *= self.hidden_mask[s]
        if self.cell_mask:
            cell *= self.cell_mask[s]

    def finish(self) -> None:
        """Nothing is left to do, because each step wrote to the tape."""


class CellBackward:
    """Turns `tape.gates` into gradients. `d_cell` (B, H) is carried from the steps after.

    Whatever does not depend on later steps is computed for all steps at once.
    """

    def __init__(self, tape: CellTape, d_cell: Tensor) -> None:
        write, forget, candidate, read = tape.gates.chunk(4, 2)
        before = tape.cells[:-1]
        squashed = (forget * before).addcmul_(write, candidate).tanh_()
        via_hidden = aten.tanh_backward(read, squashed)
        d_read = aten.sigmoid_backward(squashed, read)
        if tape.hidden_mask is not None:
            via_hidden *= tape.hidden_mask
            d_read *= tape.hidden_mask
        self.forget = forget.clone().unbind()
        d_write = aten.sigmoid_backward(candidate, write)
        candidate.copy_(aten.tanh_backward(write, candidate))
        write.copy_(d_write)
        forget.copy_(aten.sigmoid_backward(before, forget))
        read.copy_(d_read)
        self.gates = tape.gates.unbind()
        self.via_hidden = via_hidden.unbind()
        self.read = read.unbind()
        self.into_cell = tape.gates.unflatten(2, (4, -1))[:, :, :3].unbind()
        self.cell_mask = _rows(tape.cell_mask)
        self.d_cell, self.d_cell_wide = d_cell, d_cell[:, None]

    def step(self, s: int, d_hidden: Tensor) -> Tensor:
        """The gradient of step `s`'s gates. Steps are taken from the last to the first."""
        if self.cell_mask:
            self.d_cell *= self.cell_mask[s]
        self.d_cell.addcmul_(d_hidden, self.via_hidden[s])
        self.read[s].mul_(d_hidden)
        self.into_cell[s].mul_(self.d_cell_wide)
        self.d_cell *= self.forget[s]
        return self.gates[s]

    def finish(self) -> None:
        """Nothing is left to do, because each step wrote to the tape."""


class FusedCellForward:
    """`CellForward` with the one kernel that `nn.LSTMCell` uses on a GPU."""

    def __init__(self, tape: CellTape, hidden: Tensor, recurrent: Repeated) -> None:
        self.tape, self.hidden, self.recurrent = tape, hidden, recurrent
        self.activations: list[Tensor] = []

    def step(self, s: int, previous: Tensor) -> None:
        tape = self.tape
        hidden, cell, activations = aten._thnn_fused_lstm_cell(
            tape.gates[s], self.recurrent.times(previous), tape.cells[s]
        )
        self.activations.append(activations)
        for value, mask, place in (
            (hidden, tape.hidden_mask, self.hidden[s]),
            (cell, tape.cell_mask, tape.cells[s + 1]),
        ):
            if mask is None:
                place.copy_(value)
            else:
                torch.mul(value, mask[s], out=place)

    def finish(self) -> None:
        self.tape.gates.copy_(torch.stack(self.activations))


class FusedCellBackward:
    """`CellBackward` with the backward kernel of `nn.LSTMCell`."""

    def __init__(self, tape: CellTape, d_cell: Tensor) -> None:
        write, forget, candidate, _ = tape.gates.chunk(4, 2)
        self.before_dropout = (forget * tape.cells[:-1]).addcmul_(write, candidate)
        self.tape, self.carried, self.d_cell = tape, d_cell, d_cell
        self.d_gates: list[Tensor] = []

    def step(self, s: int, d_hidden: Tensor) -> Tensor:
        tape = self.tape
        d_gates, self.d_cell, _ = aten._thnn_fused_lstm_cell_backward_impl(
            d_hidden.contiguous() if tape.hidden_mask is None else d_hidden * tape.hidden_mask[s],
            self.d_cell if tape.cell_mask is None else self.d_cell * tape.cell_mask[s],
            tape.cells[s],
            self.before_dropout[s],
            tape.gates[s],
            has_bias=False,
        )
        self.d_gates.append(d_gates)
        return d_gates

    def finish(self) -> None:
        self.tape.gates.copy_(torch.stack(self.d_gates[::-1]))
        self.carried.copy_(self.d_cell)


ForwardCell = type[CellForward | FusedCellForward]
BackwardCell = type[CellBackward | FusedCellBackward]
