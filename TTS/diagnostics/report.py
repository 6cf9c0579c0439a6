"""What the benchmark found, as a table to read and as JSON to paste. Neither names the user."""

from dataclasses import asdict, dataclass
from typing import Any

import torch

from TTS.diagnostics.machine import describe_install, package_version
from TTS.system.device import gpu_count
from TTS.tasks.timing import Workload


@dataclass(frozen=True)
class PathResult:
    """The result for one compute path in one precision."""

    path: str
    precision: str
    ranks: int = 1
    error: float | None = None  # the worst relative one against the plain path
    frames_per_second: int | None = None
    peak_gpu_memory_mb: int | None = None
    problem: str | None = None  # why it has no speed
    wrong: bool = False  # It ran, and its results were not those of the plain path.


@dataclass(frozen=True)
class BenchmarkReport:
    """All that `tts benchmark` found, to be printed as a table or as JSON."""

    machine: dict[str, Any]
    workload: Workload
    error_against_cpu: float | None  # of the plain path on a GPU
    rows: list[PathResult]
    seconds: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def table(self) -> str:
        """In Markdown, with columns that also line up in a terminal."""
        load = self.workload
        lines = [
            f"{self.machine['device_name']}, torch {self.machine['torch']}, "
            f"{self.machine['threads']} thread(s).",
            f"The {load.model_size} model at r = {load.r}: {load.batch_size} clips a rank, each of "
            f"{load.tokens} tokens and {load.frames} frames.",
        ]
        if self.error_against_cpu is not None:
            lines.append(f"The plain path differs from the CPU's by {self.error_against_cpu:.0e}.")
        cells: list[tuple[str, ...]] = [("Path", "Precision", "Ranks", "Error", "Frames/s", "Note")]
        cells += [_cells(row) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, tuple("-" * width for width in widths))
        table = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]
        return "\n".join([*lines, "", *table])


def _cells(row: PathResult) -> tuple[str, ...]:
    error = "" if row.error is None or row.path == "plain" else f"{row.error:.0e}"
    speed = "" if row.frames_per_second is None else f"{row.frames_per_second:,}"
    return row.path, row.precision, str(row.ranks), error, speed, row.problem or ""


def describe_machine(device: torch.device) -> dict[str, Any]:
    machine = describe_install()
    machine |= {
        "device": device.type,
        "device_name": machine["processor"],
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "tts": package_version("tacotron2-trainer"),
        "torch": str(torch.__version__),
    }
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        machine |= {
            "device_name": card.name,
            "gpus": gpu_count(),
            "capability": f"{card.major}.{card.minor}",
            "gpu_memory_mb": card.total_memory // 2**20,
            "cuda": torch.version.cuda,
            "triton": package_version("triton"),
        }
    return machine
