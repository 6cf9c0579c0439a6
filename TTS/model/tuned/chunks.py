"""Running a recurrence in chunks of steps: directly, or on static buffers that a graph can replay.

A kernel works in place on three kinds of tensors. `constants` it only reads, `totals` it adds to
or carries along, and `steps` have a row for each step, or one more for a state and its start.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

CHUNK = 16  # steps whose buffers stay in the processor's cache, and in one graph

Tensors = dict[str, Any]  # a tensor by name, or None
Kernel = Callable[..., Callable[..., None]]  # (**constants, **totals) -> (**steps) -> None


class Work(NamedTuple):
    kernel: Kernel
    constants: Tensors
    totals: Tensors
    steps: Tensors
    written: tuple[str, ...]  # those of `steps` that the kernel changes
    length: int  # in steps
    backward: bool = False

    def windows(self) -> Iterator[Tensors]:
        starts = range(0, self.length, CHUNK)
        for start in reversed(starts) if self.backward else starts:
            yield {
                name: None
                if rows is None
                else rows[start : start + CHUNK + len(rows) - self.length]
                for name, rows in self.steps.items()
            }


class Runner:
    """Hands the kernel views of the tensors themselves."""

    step_multiple = token_multiple = 1  # callers pad to these

    def run(self, work: Work) -> None:
        advance = work.kernel(**work.constants, **work.totals)
        for window in work.windows():
            advance(**window)


DIRECT = Runner()


def capture(body: Callable[[], None], device: torch.device, home: list[Any]) -> Callable[[], None]:
    """`body` as a CUDA graph, which launches all its kernels at once. Elsewhere, `body` itself."""
    if device.type != "cuda":
        return body
    home += [] if home else [torch.cuda.Stream(device), torch.cuda.graph_pool_handle()]
    (side, pool), graph = home, torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(side):
        body()  # libraries set themselves up on first use, which cannot be captured
    torch.cuda.current_stream(device).wait_stream(side)
    # The loader's threads pin memory meanwhile, which the default mode would take for an error.
    with torch.cuda.graph(graph, pool, side, capture_error_mode="thread_local"):
        body()
    return graph.replay


class StaticRunner(Runner):
    """Copies each chunk into buffers that never move, runs the kernel there, and copies back.

    A GPU spends a decoder step waiting for some 25 launches; a chunk here takes about 10.
    Padding keeps the shapes few: one graph for each kernel, batch size and 32 tokens.
    """

    step_multiple, token_multiple = CHUNK, 32
    MAX_GRAPHS = 256  # further shapes run directly: freeing a graph may free what others use

    def __init__(self) -> None:
        self.graphs: dict[object, tuple[Callable[[], None], Tensors]] = {}
        self._home: list[Any] = []  # the stream and the memory pool that its graphs share
        self._buffers: dict[object, Tensor] = {}

    def run(self, work: Work) -> None:
        whole = work.constants | work.totals
        if (graph := self._graph(work, whole, next(work.windows()))) is None:
            super().run(work)
            return
        replay, buffers = graph
        _copy(buffers, whole, whole)
        for window in work.windows():
            _copy(buffers, window, window)
            replay()
            _copy(window, buffers, work.written)
        _copy(work.totals, buffers, work.totals)

    def _graph(
        self, work: Work, whole: Tensors, window: Tensors
    ) -> tuple[Callable[[], None], Tensors] | None:
        kinds = {
            name: (name, value.shape, value.dtype, value.device)
            if torch.is_tensor(value)
            else value
            for name, value in (whole | window).items()
        }
        key = (work.kernel, *kinds.items())
        if key not in self.graphs and len(self.graphs) < self.MAX_GRAPHS:
            # Graphs run one at a time and are filled anew each pass, so they can share buffers.
            buffers = {
                name: self._buffers.setdefault(kinds[name], value.new_zeros(value.shape))
                if torch.is_tensor(value)
                else value
                for name, value in (whole | window).items()
            }
            fixed, moving = ({name: buffers[name] for name in part} for part in (whole, window))
            kernel, device = work.kernel, window[work.written[0]].device
            self.graphs[key] = (
                capture(lambda: kernel(**fixed)(**moving), device, self._home),
                buffers,
            )
        return self.graphs.get(key)


def _copy(targets: Tensors, sources: Tensors, names: Any) -> None:
    for name in names:
        if torch.is_tensor(sources[name]):
            targets[name].copy_(sources[name])


def pad_to(x: Tensor, dim: int, multiple: int, value: float = 0.0) -> Tensor:
    missing = -x.shape[dim] % multiple
    sides = (0, 0) * (x.ndim - 1 - dim) + (0, missing)
    return torch.nn.functional.pad(x, sides, value=value) if missing else x
