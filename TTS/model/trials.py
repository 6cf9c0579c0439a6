"""Trying a compute path on the real device: does it run, is it right, and how fast is it?"""

import gc
import math
import time
from dataclasses import dataclass

import torch
from torch import Tensor

from TTS.errors import TrainingError
from TTS.model.padding import Padding
from TTS.model.paths import PLAIN, ComputePath, new_path
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import parity
from TTS.model.tuned.graphs import GraphRunner
from TTS.system.nvidia import lost_gpu_message
from TTS.system.precision import autocast, full_precision

TIMED_SHAPE = parity.Shape(tokens=96, steps=64)
_TIMED_PASSES = 3
LOST_GPU_REMEDY = "Start or continue the run with --set compute_path=tuned, or else plain"


@dataclass(frozen=True)
class Trial:
    """What came of checking one compute path, and perhaps timing it."""

    name: str
    problem: str | None = None  # why the path cannot be used
    error: float | None = None  # relative to the plain path
    seconds: float = math.inf  # of one pass through the decoder, if it was timed
    wrong: bool = False  # It ran, and its results were not those of the plain path.


def clock(device: torch.device) -> float:
    """The time in seconds, once `device` has done all that it was given."""
    torch.zeros(1, device=device).item()
    return time.perf_counter()


class Trials:
    """Tries paths on twins of `model`, so that they leave no trace on it.

    A path's formulas are checked in fp32, and then its rounding in the run's own precision.
    """

    def __init__(self, model: Tacotron2, precision: str) -> None:
        self.device, self.precision = model.embedding.weight.device, precision
        self.twin = parity.fresh_twin(model).to(self.device)
        self._sharp_twin = parity.sharp_twin(model).to(self.device)
        self.shapes = parity.BRIEF if self.device.type == "cpu" else parity.THOROUGH
        self._expected: dict[str, list[Tensor]] = {}  # of the plain path, in each precision

    def run(self, name: str, *, timed_clips: int = 0) -> Trial:
        """Check the path, and if it passes, time it on a batch of `timed_clips`."""
        if self.device.type == "cuda":
            gc.collect()  # An earlier trial's graph would spoil a capture if it were freed in it.
        try:
            # Each precision has a path of its own, since a recorded graph keeps its kernels.
            for precision in dict.fromkeys(("fp32", self.precision)):
                path = new_path(name, self.device)
                if isinstance(path.runner, GraphRunner):
                    path.runner.strict = True
                error = self._error(path, precision)
                if not math.isfinite(error):
                    return Trial(name, "its results are not finite", wrong=True)
                if error > parity.TOLERANCES[precision]:
                    problem = f"it differs from the plain path by {error:.2g} in {precision}"
                    return Trial(name, problem, error, wrong=True)
            seconds = self._seconds(path, timed_clips) if timed_clips else math.inf
            return Trial(name, None, error, seconds)
        except Exception as failure:  # Compilers and drivers raise errors of every type.
            problem = _summary(failure)
        self._require_working_device(name, problem)
        return Trial(name, problem)

    def _error(self, path: ComputePath, precision: str) -> float:
        if path is PLAIN:
            return 0.0
        if precision not in self._expected:
            self._expected[precision] = self._results(PLAIN, precision)
        return parity.largest_error(self._results(path, precision), self._expected[precision])

    def _results(self, path: ComputePath, precision: str) -> list[Tensor]:
        if precision != "fp32":
            return parity.results(self.twin, path, precision, self.shapes)
        with full_precision():
            return parity.results(self._sharp_twin, path, precision, self.shapes)

    def _seconds(self, path: ComputePath, clips: int) -> float:
        """A GPU's paths differ only in the decoder, so that alone is timed."""
        decoder, r, (tokens, steps) = self.twin.decoder, self.twin.config.r, TIMED_SHAPE
        features = decoder.decoder_rnn.input_size - decoder.attention_rnn.hidden_size
        values = torch.randn(clips, tokens, features, device=self.device, requires_grad=True)
        mask = torch.ones(clips, tokens, dtype=torch.bool, device=self.device)
        mels = torch.randn(clips, steps * r, decoder.num_mels, device=self.device)
        frames = Padding(torch.full((clips,), steps * r), steps * r, self.device)
        times = []
        for _ in range(1 + _TIMED_PASSES):
            began = clock(self.device)
            with autocast(self.precision, self.device):
                memory = decoder.attention.remember(values, mask)
                decoded = decoder(memory, mels, frames, r, tuned=path.tuned, runner=path.runner)
            decoded.frames.float().mean().backward()
            times.append(clock(self.device) - began)
        return min(times[1:])  # The first pass records graphs.

    def _require_working_device(self, name: str, problem: str) -> None:
        """A bad address can ruin the whole device, and a failed capture its random generator."""
        try:
            torch.rand(1, device=self.device).item()
        except RuntimeError as failure:
            cause = f'in the compute path "{name}": {problem}'
            raise TrainingError(lost_gpu_message(cause, LOST_GPU_REMEDY)) from failure


def _summary(failure: Exception) -> str:
    """One line. Triton's errors open with source code, and name their cause underneath."""
    while failure.__cause__ and type(failure).__module__.startswith("triton"):
        assert isinstance(failure.__cause__, Exception)
        failure = failure.__cause__
    first_line = str(failure).strip().partition("\n")[0]
    return f"{type(failure).__name__}: {first_line[:300]}"
