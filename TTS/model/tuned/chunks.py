"""Running a recurrence over its tape, a chunk of steps at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from TTS.model.tuned.kernels import IN_PLACE, Kernel, Kernels
from TTS.model.tuned.products import Products

CHUNK = 16  # So many steps' buffers stay in a processor's cache, and make one CUDA graph.

Named = dict[str, Any]  # A kernel's arguments by name: tensors, plain values or None.


class Work(NamedTuple):
    """One pass of a recurrence, which an autograd function hands to a `Runner`."""

    kernel: Kernel
    constants: Named  # The kernel only reads these.
    totals: Named  # It adds to these, or carries them from step to step.
    steps: Named  # These have a row for each step, and a state has one more for its start.
    written: tuple[str, ...]  # It changes these of `steps`.
    length: int  # in steps
    backward: bool = False

    def chunks(self) -> Iterator[Named]:
        """Views of `steps`, in the order in which they must be computed."""
        starts = range(0, self.length, CHUNK)
        for start in reversed(starts) if self.backward else starts:
            yield {name: self._chunk_of(rows, start) for name, rows in self.steps.items()}

    def _chunk_of(self, rows: Tensor | None, start: int) -> Tensor | None:
        if rows is None:
            return None
        starting_rows = len(rows) - self.length
        return rows[start : start + CHUNK + starting_rows]


class Runner:
    """Runs a set of kernels directly on views of the tape, and says who computes the products."""

    step_multiple = token_multiple = 1  # Callers pad their steps and tokens to multiples of these.

    def __init__(self, kernels: Kernels = IN_PLACE, products: Products | None = None) -> None:
        self.kernels, self.products = kernels, products or Products()

    def run(self, work: Work) -> None:
        advance = work.kernel(**work.constants, **work.totals)
        for chunk in work.chunks():
            advance(**chunk)


DIRECT = Runner()


def pad_to(x: Tensor, dim: int, multiple: int, value: float = 0.0) -> Tensor:
    """`x`, lengthened along `dim` to a multiple of `multiple`."""
    missing = -x.shape[dim] % multiple
    sides = (0, 0) * (x.ndim - 1 - dim) + (0, missing)
    return torch.nn.functional.pad(x, sides, value=value) if missing else x
