"""The steps of an LSTM over known inputs, forward and backward, in torch's operators."""

from collections.abc import Callable

from torch import Tensor

from TTS.model.tuned.cell import BackwardCell, CellTape, ForwardCell
from TTS.model.tuned.products import Repeated


def forward_steps(new_cell: ForwardCell, weight: Tensor, rows: int) -> Callable[..., None]:
    """`weight` (4H, H) is the recurrent one, and `rows` the batch size."""
    recurrent = Repeated(weight, rows)

    def advance(hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell = new_cell(CellTape(gates, cells, mask, None), hidden[1:], recurrent)
        for s, previous in enumerate(hidden[:-1].unbind()):
            cell.step(s, previous)
        cell.finish()

    return advance


def backward_steps(new_cell: BackwardCell, weight: Tensor, d_cell: Tensor) -> Callable[..., None]:
    recurrent = Repeated(weight.T, len(d_cell))

    def advance(d_hidden: Tensor, gates: Tensor, cells: Tensor, mask: Tensor | None) -> None:
        cell, d_rows = new_cell(CellTape(gates, cells, mask, None), d_cell), d_hidden.unbind()
        for s in reversed(range(len(gates))):
            recurrent.add_to(d_rows[s], cell.step(s, d_rows[s + 1]))
        cell.finish()

    return advance
