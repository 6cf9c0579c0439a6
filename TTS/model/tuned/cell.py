"""An LSTM cell's elementwise work, forward and backward, in place on buffers for many steps.

Views are made once for all steps, since making one costs as much as a small operation. Whatever
in the gradient does not depend on later steps is computed for all of them at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class CellTape(NamedTuple):
    gates: Tensor  # (S, B, 4H): sums, then activations, then their gradients
    cells: Tensor  # (S + 1, B, H)
    hidden_mask: Tensor | None  # (S, B, H)
    cell_mask: Tensor | None


class CellForward:
    def __init__(self, tape: CellTape, hidden: Tensor) -> None:  # hidden (S, B, H) is written
        self.gates = tape.gates.unbind()
        self.cells = tape.cells.unbind()
        self.hidden = hidden.unbind()
        self.both = tape.gates[..., : 2 * hidden.shape[2]].unbind()
        self.parts = list(zip(*(part.unbind() for part in tape.gates.chunk(4, 2)), strict=True))
        self.hidden_mask = () if tape.hidden_mask is None else tape.hidden_mask.unbind()
        self.cell_mask = () if tape.cell_mask is None else tape.cell_mask.unbind()
        self.scratch = torch.empty_like(self.cells[0])

    def step(self, s: int) -> None:
        write, forget, candidate, read = self.parts[s]
        self.both[s].sigmoid_()
        read.sigmoid_()
        candidate.copy_(self.scratch.copy_(candidate).tanh_())  # tanh is slow on strided memory
        cell = torch.mul(forget, self.cells[s], out=self.cells[s + 1]).addcmul_(write, candidate)
        hidden = torch.mul(read, torch.tanh(cell, out=self.scratch), out=self.hidden[s])
        if self.hidden_mask:
            hidden *= self.hidden_mask[s]
        if self.cell_mask:
            cell *= self.cell_mask[s]


class CellBackward:
    """Turns `tape.gates` into gradients. `d_cell` (B, H) is carried from the steps after."""

    def __init__(self, tape: CellTape, d_cell: Tensor) -> None:
        write, forget, candidate, read = tape.gates.chunk(4, 2)
        before = tape.cells[:-1]
        squashed = (forget * before).addcmul_(write, candidate).tanh_()
        aten = torch.ops.aten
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
        self.cell_mask = () if tape.cell_mask is None else tape.cell_mask.unbind()
        self.d_cell, self.d_cell_wide = d_cell, d_cell[:, None]

    def step(self, s: int, d_hidden: Tensor) -> Tensor:
        if self.cell_mask:
            self.d_cell *= self.cell_mask[s]
        self.d_cell.addcmul_(d_hidden, self.via_hidden[s])
        self.read[s].mul_(d_hidden)
        self.into_cell[s].mul_(self.d_cell_wide)
        self.d_cell *= self.forget[s]
        return self.gates[s]
