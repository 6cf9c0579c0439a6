"""Replaying chunks of a recurrence as CUDA graphs.

A GPU finishes most of a decoder step's kernels sooner than Python can launch the next. A graph
launches a whole chunk's kernels at once, but always on the same addresses, so each chunk is
copied into fixed buffers and out again.
"""

import logging
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import torch
from torch import Tensor

from TTS.model.tuned.chunks import CHUNK, Named, Runner, Work
from TTS.model.tuned.kernels import IN_PLACE, Kernels
from TTS.system.out_of_memory import is_out_of_memory

log = logging.getLogger(__name__)


class CaptureError(RuntimeError):
    """Code that runs well when it is called could not be recorded as a graph."""


class Recorder:
    """Records graphs that share one stream and one pool of memory for their temporaries."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.stream = torch.cuda.Stream(device)
        self.pool = torch.cuda.graph_pool_handle()

    def record(self, body: Callable[[], None]) -> Callable[[], None]:
        main = torch.cuda.current_stream(self.device)
        self.stream.wait_stream(main)
        try:
            with torch.cuda.stream(self.stream):
                body()  # Libraries set themselves up on first use, which cannot be recorded.
                torch.cuda.synchronize(self.device)
                torch.cuda.empty_cache()  # The allocator cannot free its cache during a capture.
                try:
                    return self._capture(body).replay
                except Exception as error:
                    self._recover()
                    raise CaptureError(f"capturing a graph failed: {error}") from error
        finally:
            main.wait_stream(self.stream)

    def _capture(self, body: Callable[[], object]) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        # The loader's threads pin memory meanwhile, which the default mode takes for an error.
        graph.capture_begin(self.pool, capture_error_mode="thread_local")
        try:
            body()
        except BaseException:
            with suppress(RuntimeError):  # The body's error says more than this one would.
                graph.capture_end()
            raise
        graph.capture_end()
        return graph

    def _recover(self) -> None:
        """After a failed capture, torch's allocator and random generator think that it goes on."""
        for name in ("_cuda_endAllocateToPool", "_cuda_endAllocateCurrentStreamToPool"):
            with suppress(AttributeError, RuntimeError):  # torch renamed it, and later mended this.
                getattr(torch._C, name)(self.device.index, self.pool)
        for _ in range(2):  # CUDA may report the old error once more, to the next kernel.
            with suppress(RuntimeError):
                self.pool = torch.cuda.graph_pool_handle()
                # Only the end of a capture that succeeds releases the generator.
                self._capture(torch.zeros(1, device=self.device).zero_)
                break


class Graph(NamedTuple):
    """A recorded CUDA graph, with the tensors that each replay reads and writes."""

    replay: Callable[[], None]
    buffers: Named  # The kernel's arguments, as it was recorded.


class GraphRunner(Runner):
    """Keeps one graph for each kernel, batch size and multiple of 32 tokens.

    Where there is no CUDA it calls the kernel on the fixed buffers, which tests all but the
    capture. A shape that has no graph runs directly, with the same result.
    """

    step_multiple, token_multiple = CHUNK, 32
    MAX_GRAPHS = 256  # None is freed alone: see `_drop_graphs`.
    MAX_FAILED_CAPTURES = 3

    def __init__(self, kernels: Kernels = IN_PLACE) -> None:
        super().__init__(kernels)
        self.graphs: dict[object, Graph] = {}
        self.strict = False  # A trial sets this, to learn of a failed capture.
        self._failed_captures = 0
        self._recorder: Recorder | None = None
        self._storage: dict[tuple[str, torch.dtype], Tensor] = {}

    def run(self, work: Work) -> None:
        graph = self._graph_for(work)
        if graph is None:
            super().run(work)
            return
        whole = work.constants | work.totals
        _copy(whole, source=whole, target=graph.buffers)
        for chunk in work.chunks():
            _copy(chunk, source=chunk, target=graph.buffers)
            graph.replay()
            _copy(work.written, source=graph.buffers, target=chunk)
        _copy(work.totals, source=graph.buffers, target=work.totals)

    def _graph_for(self, work: Work) -> Graph | None:
        arguments = work.constants | work.totals | next(work.chunks())
        key = (work.kernel, *((name, _kind(value)) for name, value in arguments.items()))
        may_record = (
            self._failed_captures < self.MAX_FAILED_CAPTURES and len(self.graphs) < self.MAX_GRAPHS
        )
        if key not in self.graphs and may_record:
            try:
                self.graphs[key] = self._new_graph(work, arguments)
            except CaptureError as error:
                self._drop_graphs()
                if self.strict or is_out_of_memory(error):
                    raise
                self._failed_captures += 1
                if self._failed_captures < self.MAX_FAILED_CAPTURES:
                    log.info("The graphs are recorded anew: %s", error)
                else:
                    log.warning("Batches now run without graphs, and more slowly: %s", error)
        return self.graphs.get(key)

    def _drop_graphs(self) -> None:
        """Forget every graph and their stream, as a failed capture has destroyed one of them.

        Destroying a graph frees the cuBLAS workspace of its stream, which the other graphs of that
        stream would go on using (pytorch issue 193402).
        """
        self.graphs.clear()
        self._storage.clear()
        self._recorder = None

    def _new_graph(self, work: Work, arguments: Named) -> Graph:
        buffers = {
            name: self._buffer(name, value) if torch.is_tensor(value) else value
            for name, value in arguments.items()
        }
        whole = {name: buffers[name] for name in work.constants | work.totals}
        chunk = {name: buffers[name] for name in work.steps}
        kernel, device = work.kernel, chunk[work.written[0]].device

        def body() -> None:
            kernel(**whole)(**chunk)

        if device.type != "cuda":
            return Graph(body, buffers)
        self._recorder = self._recorder or Recorder(device)
        return Graph(self._recorder.record(body), buffers)

    def _buffer(self, name: str, like: Tensor) -> Tensor:
        """Graphs run one at a time and are filled anew for each pass, so they share storage."""
        key, size = (name, like.dtype), like.numel()
        if key not in self._storage or len(self._storage[key]) < size:
            # Earlier graphs keep the smaller storage. Doubling bounds what they all hold.
            self._storage[key] = like.new_zeros(2 ** math.ceil(math.log2(size)))
        return self._storage[key][:size].view(like.shape)


def _kind(value: Any) -> object:
    """What two values must have in common for one graph to serve both."""
    return (value.shape, value.dtype) if torch.is_tensor(value) else value


def _copy(names: Iterable[str], *, source: Named, target: Named) -> None:
    """A GPU does this in one launch, if the tensors are contiguous and of one type."""
    names = [name for name in names if torch.is_tensor(source[name])]
    if names:
        torch._foreach_copy_([target[name] for name in names], [source[name] for name in names])
