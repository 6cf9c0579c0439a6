"""How many ranks and threads train fastest on a CPU with more than two cores.

A small model's step is many short operations, so further cores may gain much, nothing, or lose.
That depends on the processor, so it is measured once and kept in the cache.
"""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import torch

from TTS.config.schema import Config
from TTS.data.cache import cache_folder, digest
from TTS.data.journal import Journal
from TTS.distributed.launcher import StoppedBeforeSaving
from TTS.errors import DataError, TTSError, counted
from TTS.plan.machine import USUAL_CPU_RANKS, Machine, place
from TTS.system.memory import host_memory
from TTS.system.processor import processor_name
from TTS.system.signals import Abandoned
from TTS.tasks.timing import Workload, time_ranks

log = logging.getLogger(__name__)

_LEAST_MINUTES = 10  # a shorter build would not win back the time of measuring
_RANKS, _THREADS = (2, 4, 8), (1, 2, 4)
_TOKENS, _FRAMES = 60, 250  # a clip of three seconds
_SECONDS_FOR_A_LAYOUT = 2
_LAST_START_SECONDS = 25  # no further number of ranks is tried after this
_BYTES_FOR_A_RANK = 2**30
_WORTHWHILE = 1.1  # a layout must be so many times as fast as the best that takes less


class CpuLayout(NamedTuple):
    ranks: int
    threads: int  # of each rank
    frames_per_second: float

    def __str__(self) -> str:
        return f"{counted(self.ranks, 'rank')} of {counted(self.threads, 'thread')}"


def with_measured_cores(machine: Machine, config: Config, max_minutes: float | None) -> Machine:
    """`machine` with its fastest layout for `config`, if that is known or worth measuring."""
    counts = [count for count in _RANKS if _can_share_a_batch(count, config, machine)]
    has_a_choice = machine.device == "cpu" and machine.cores > USUAL_CPU_RANKS and counts
    # The standard model's steps are too long to try.
    if not has_a_choice or config.training.num_threads or config.model.model_size == "standard":
        return machine
    training = config.training
    work = [config.model.widths, training.batch_size, training.precision]
    key = digest([processor_name(), machine.cores, str(torch.__version__), *work])
    with Journal(cache_folder(config.data) / "cpu-layouts.jsonl") as journal:
        layouts = [CpuLayout(*row) for row in journal.values.get(key, [])]
        if not layouts and (max_minutes is None or max_minutes >= _LEAST_MINUTES):
            layouts = _measure(counts, config, machine)
            with suppress(DataError):  # With a read-only cache, each build measures.
                journal.add(key, layouts)
    layouts = [layout for layout in layouts if _fits_in_memory(layout.ranks)]
    if not layouts:
        return machine
    best = usual = layouts[0]
    for layout in sorted(layouts, key=lambda layout: (layout.ranks * layout.threads, layout.ranks)):
        if layout.frames_per_second >= _WORTHWHILE * best.frames_per_second:
            best = layout
    if best is usual:
        reason = f"{best} share each batch: when measured here, more cores did not pay."
    else:
        gain = best.frames_per_second / usual.frames_per_second
        reason = f"{best} share each batch: measured here, {gain:.1f} times as fast as {usual}."
    return replace(machine, cpu_ranks=best.ranks, cpu_threads=best.threads, cpu_measurement=reason)


def _can_share_a_batch(ranks: int, config: Config, machine: Machine) -> bool:
    return place(config, replace(machine, cpu_ranks=ranks), clips=0).ranks == ranks


def _fits_in_memory(ranks: int) -> bool:
    _, free = host_memory()
    return ranks <= max(USUAL_CPU_RANKS, free // _BYTES_FOR_A_RANK)


def _measure(counts: list[int], config: Config, machine: Machine) -> list[CpuLayout]:
    """The first is two ranks of one thread. A failure leaves those that were timed before it."""
    log.info("Timing a few ways to use %s, once for this machine.", machine)
    began, layouts = time.monotonic(), list[CpuLayout]()
    for ranks in filter(_fits_in_memory, counts):
        if time.monotonic() - began > _LAST_START_SECONDS:
            break
        threads = [count for count in _THREADS if ranks * count <= machine.cores]
        clips = max(1, config.training.batch_size // ranks)
        workload = Workload(config.model.model_size, config.model.r, clips, _TOKENS, _FRAMES)
        try:
            speeds = time_ranks(config, workload, ranks, threads, seconds=_SECONDS_FOR_A_LAYOUT)
        except StoppedBeforeSaving:
            raise Abandoned from None
        except TTSError as error:
            log.warning("%d ranks could not be timed. %s", ranks, error)
            break
        layouts += [CpuLayout(ranks, *pair) for pair in zip(threads, speeds, strict=True)]
    return layouts
