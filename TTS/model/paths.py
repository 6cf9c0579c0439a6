"""The compute paths: ways to run the teacher-forced pass that differ only in speed and rounding.

`tasks.tacotron.compute_path` chooses one for a run, and `tts benchmark` times them all.
"""

from typing import NamedTuple

import torch

from TTS.model.tuned.chunks import DIRECT, Runner
from TTS.model.tuned.graphs import GraphRunner
from TTS.model.tuned.kernels import FUSED_CELL, IN_PLACE, triton_kernels
from TTS.model.tuned.products import OneDnnProducts
from TTS.system.processor import processor_name

# Each kind of device's paths, from the one that should be fastest down to the specification.
_LADDERS = {
    "cuda": ("triton", "graphs", "fused", "tuned", "plain"),
    "cpu": ("onednn", "tuned", "plain"),
    "mps": ("tuned", "plain"),
}


class ComputePath(NamedTuple):
    """`tuned` and `runner` are the arguments of `Tacotron2.forward`."""

    name: str
    tuned: bool = True
    runner: Runner = DIRECT


PLAIN = ComputePath("plain", tuned=False)


def ladder(device: torch.device) -> tuple[str, ...]:
    """The paths that are worth trying on `device`, the most promising first."""
    # oneDNN gains where MKL leaves wide vectors unused. On Intel's own processors MKL is faster.
    has_wide_vectors = torch.backends.cpu.get_cpu_capability() == "AVX512"
    onednn_gains = has_wide_vectors and "AMD" in processor_name()
    return tuple(name for name in _LADDERS[device.type] if name != "onednn" or onednn_gains)


def runs_on(name: str, device: torch.device) -> bool:
    """Any device can run "graphs", on the fixed buffers alone, though only CUDA gains by it."""
    return name in _LADDERS[device.type] or name == "graphs"


def new_path(name: str, device: torch.device) -> ComputePath:
    """The path of that name, with no graphs recorded yet."""
    match name:
        case "triton":
            return ComputePath(name, runner=GraphRunner(triton_kernels()))
        case "graphs":
            kernels = FUSED_CELL if device.type == "cuda" else IN_PLACE
            return ComputePath(name, runner=GraphRunner(kernels))
        case "fused":
            return ComputePath(name, runner=Runner(FUSED_CELL))
        case "onednn":
            return ComputePath(name, runner=Runner(products=OneDnnProducts()))
        case "tuned":
            return ComputePath(name)
        case "plain":
            return PLAIN
    raise ValueError(f"There is no compute path {name!r}.")
