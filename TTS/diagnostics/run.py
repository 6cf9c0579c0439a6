"""The benchmark's course: each path in each precision that the device has, then two ranks."""

import logging
import time
from dataclasses import replace

import torch

from TTS import console
from TTS.diagnostics.report import BenchmarkReport, PathResult, describe_machine
from TTS.distributed.group import Ranks
from TTS.errors import TTSError
from TTS.model.paths import ladder
from TTS.model.trials import Trials
from TTS.model.tuned.parity import error_against_cpu
from TTS.system.device import gpu_count, using_gpu
from TTS.system.nvidia import gpu_is_lost
from TTS.system.out_of_memory import is_out_of_memory
from TTS.system.precision import matrix_precision, native_precisions
from TTS.system.tuning import default_threads, release_memory, tuned_process, usable_cores
from TTS.tasks.tacotron.step import Stepper
from TTS.tasks.timing import Workload, frames_per_second, new_model, time_ranks

log = logging.getLogger(__name__)

# No row begins after this, which leaves time for it and for two ranks within five minutes.
_ONE_RANK_SECONDS = 180
_ROW_SECONDS, _TWO_RANK_SECONDS = 10, 15


def benchmark(workload: Workload, device: torch.device) -> BenchmarkReport:
    began = time.monotonic()
    with tuned_process(default_threads(1)), using_gpu(device, None, "Try --device cpu"):
        machine, against_cpu = describe_machine(device), None
        if device.type != "cpu":
            model = new_model(workload.config(device.type, "fp32"), torch.device("cpu"))
            against_cpu = error_against_cpu(model, device)
        rows, precisions = [], native_precisions(device)
        for path in ladder(device):
            for precision in precisions:
                if gpu_is_lost():
                    rows.append(
                        PathResult(path, precision, problem="an earlier row ruined the GPU")
                    )
                    continue
                if time.monotonic() - began > _ONE_RANK_SECONDS:
                    rows.append(PathResult(path, precision, problem="no time was left"))
                    continue
                log.info("Checking and timing %s in %s.", path, precision)
                rows.append(_one_rank(workload, device, path, precision))
                release_memory()
                if not gpu_is_lost():
                    torch.cuda.empty_cache()
    fastest = max(rows, key=lambda row: row.frames_per_second or 0)
    places = {"cuda": gpu_count(), "cpu": usable_cores()}.get(device.type, 1)
    if places > 1 and fastest.frames_per_second:
        log.info("Timing %s in %s on two ranks.", fastest.path, fastest.precision)
        rows.append(_two_ranks(workload, device, fastest.path, fastest.precision))
    return BenchmarkReport(machine, workload, against_cpu, rows, round(time.monotonic() - began))


def _one_rank(workload: Workload, device: torch.device, path: str, precision: str) -> PathResult:
    config, row = workload.config(device.type, precision, path), PathResult(path, precision)
    try:
        with matrix_precision(precision), console.level(logging.ERROR):
            model = new_model(config, device)
            trial = Trials(model, precision).run(path)
            row = replace(row, error=trial.error, problem=trial.problem, wrong=trial.wrong)
            if trial.problem:
                return row
            stepper = Stepper(model, config, Ranks(), device)
            if stepper.path.name != path:
                return replace(row, problem="it passed its check once, and then failed it")
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats(device)
            speed = frames_per_second(stepper, workload, Ranks(), seconds=_ROW_SECONDS)
    except (RuntimeError, TTSError) as error:  # The other rows are still worth reporting.
        return replace(row, problem=_problem(error))
    peak = torch.cuda.max_memory_allocated(device) // 2**20 if device.type == "cuda" else None
    return replace(row, frames_per_second=round(speed), peak_gpu_memory_mb=peak)


def _two_ranks(workload: Workload, device: torch.device, path: str, precision: str) -> PathResult:
    row = PathResult(path, precision, ranks=2)
    try:
        config = workload.config(device.type, precision, path)
        (speed,) = time_ranks(config, workload, 2, [default_threads(2)], seconds=_TWO_RANK_SECONDS)
    except TTSError as error:
        return replace(row, problem=_problem(error))
    return replace(row, frames_per_second=round(speed))


def _problem(error: Exception) -> str:
    if is_out_of_memory(error):
        return "out of memory; lower --batch_size"
    lines = str(error).strip().splitlines() or [type(error).__name__]
    # A rank's error ends in its traceback's last line, while torch's begin with their cause.
    return (lines[-1] if isinstance(error, TTSError) else lines[0])[:200]
