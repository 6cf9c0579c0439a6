"""Stops OpenMP's threads from spinning while another program competes for their cores.

A thread that waits for its team spins for milliseconds before it sleeps. That is fastest on a quiet
machine. On a busy one it burns the time slice that the rest of its team is waiting for.

GNU OpenMP reads its spin count only as it loads. But it spins briefly whenever it has more threads
than there are CPUs (see GOMP_SPINCOUNT in its manual). So while the cores are contested, spare
teams of threads are kept asleep beside the working one. No result changes, only the waiting.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch

_SECONDS_BETWEEN_LOOKS_PER_THREAD = 0.025  # each look reads a file for every thread
_CONTESTED_SHARE = 0.2  # of the time, some thread was ready to run and had no core
_CALM_SECONDS = 0.2  # without a contest, before the threads may spin again
_MOST_SPARE_TEAMS = 4  # if more are needed, there are enough CPUs to go round
_ELEMENTS_FOR_A_TEAM = 100_000  # torch leaves a much smaller tensor to one thread


@contextmanager
def spinning_only_when_quiet(threads: int) -> Iterator[None]:
    """Watch the cores during the block. This needs Linux, and does nothing for one thread."""
    if sys.platform != "linux" or threads == 1 or not Path("/proc/self/schedstat").exists():
        yield
        return
    # A team adds all but its leader to OpenMP's count, which must exceed the number of CPUs.
    teams = math.ceil((len(os.sched_getaffinity(0)) + 1 - threads) / (threads - 1))
    if not 0 < teams <= _MOST_SPARE_TEAMS:
        yield
        return
    ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(threads, teams, ended), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(threads: int, teams: int, ended: threading.Event) -> None:
    looked, queued = time.monotonic(), _seconds_queued()
    calm_from = None  # It is None while the threads spin.
    with ExitStack() as spares:
        while not ended.wait(threads * _SECONDS_BETWEEN_LOOKS_PER_THREAD):
            now, queued_now = time.monotonic(), _seconds_queued()
            if queued_now - queued > _CONTESTED_SHARE * (now - looked):
                if calm_from is None:
                    spares.enter_context(_sleeping_teams(teams))
                calm_from = now
            elif calm_from is not None and now - calm_from > _CALM_SECONDS:
                spares.close()
                calm_from = None
            looked, queued = now, queued_now


def _seconds_queued() -> float:
    """How long this process's threads have waited for a core, all together."""
    nanoseconds = 0
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # The thread has ended meanwhile.
            _running, waiting, _slices = (thread / "schedstat").read_text().split()
            nanoseconds += int(waiting)
    return nanoseconds / 1e9


@contextmanager
def _sleeping_teams(count: int) -> Iterator[None]:
    """A thread gets a team with its first parallel operation, and keeps it until it ends."""
    released = threading.Event()

    def lead_a_team() -> None:
        torch.ones(_ELEMENTS_FOR_A_TEAM)
        released.wait()

    leaders = [threading.Thread(target=lead_a_team, daemon=True) for _ in range(count)]
    for leader in leaders:
        leader.start()
    try:
        yield
    finally:
        released.set()
        for leader in leaders:
            leader.join()
