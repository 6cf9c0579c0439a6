"""The sets of code that can compute the decoder's recurrences. A `Runner` holds one of them.

A kernel is called twice. It is first given the tensors that serve all steps, and returns a
function. That is given each chunk of the tape in turn, and works on it in place.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from torch import Tensor

from TTS.model.tuned import attention_steps, lstm_steps
from TTS.model.tuned.cell import (
    BackwardCell,
    CellBackward,
    CellForward,
    ForwardCell,
    FusedCellBackward,
    FusedCellForward,
)

Kernel = Callable[..., Callable[..., None]]


class Kernels(NamedTuple):
    """One implementation of the decoder loops' steps, forward and backward."""

    lstm_forward: Kernel
    lstm_backward: Kernel
    attention_forward: Kernel
    attention_backward: Kernel
    # From the keys and the location weights, the zeros that `attention_backward` adds to.
    attention_totals: Callable[[Tensor, Tensor], dict[str, Tensor]]


def _torch_kernels(forward: ForwardCell, backward: BackwardCell) -> Kernels:
    return Kernels(
        partial(lstm_steps.forward_steps, forward),
        partial(lstm_steps.backward_steps, backward),
        partial(attention_steps.forward_steps, forward),
        partial(attention_steps.backward_steps, backward),
        attention_steps.backward_totals,
    )


IN_PLACE = _torch_kernels(CellForward, CellBackward)
FUSED_CELL = _torch_kernels(FusedCellForward, FusedCellBackward)


def triton_kernels() -> Kernels:
    """Raises ImportError without Triton, which comes only with torch's GPU wheels for Linux."""
    from TTS.model.tuned import triton_steps

    return Kernels(
        triton_steps.lstm_forward,
        triton_steps.lstm_backward,
        triton_steps.attention_forward,
        triton_steps.attention_backward,
        triton_steps.attention_totals,
    )
