"""Settings of the process while it trains: threads, the allocator and signals."""

import ctypes
import gc
import os
import platform
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psutil
import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, psutil.cpu_count(logical=False) or 1)


def default_threads(local_ranks: int) -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if local_ranks == 1 and asked.isdecimal() and int(asked):  # launchers set it to 1 unasked
        return int(asked)
    return max(1, usable_cores() // local_ranks)


@contextmanager
def tuned_process(threads: int) -> Iterator[None]:
    # oneDNN keeps a kernel for every shape that it meets, and every batch has a new one.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    os.environ.setdefault("TORCH_CUDNN_V8_API_LRU_CACHE_LIMIT", "2000")  # cuDNN does the same
    if libc := _glibc():
        # Keep freed memory between steps, rather than fault it in again; `release_memory` trims.
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        libc.mallopt(_M_ARENA_MAX, 1)
    before = torch.get_num_threads()
    torch.set_flush_denormal(True)  # sharp attention is full of them, and they are slow
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)
        if libc:  # glibc's defaults, for a notebook that lives on
            libc.mallopt(_M_MMAP_MAX, 65536)
            libc.mallopt(_M_TRIM_THRESHOLD, 128 * 1024)
            libc.malloc_trim(0)


def release_memory() -> None:
    """Collect cycles, such as figures, and hand the heap's free pages back to the system."""
    gc.collect()
    if libc := _glibc():
        libc.malloc_trim(0)


@contextmanager
def settled_heap() -> Iterator[None]:
    """Keep the collector off the libraries' objects, which would cost it a tenth of a second."""
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def restored_signals() -> Iterator[bool]:
    """Yields whether this thread may set handlers, and puts the earlier ones back."""
    allowed = threading.current_thread() is threading.main_thread()
    numbers = [*STOP_SIGNALS, *([signal.SIGQUIT] if os.name == "posix" else [])]
    before = {number: signal.getsignal(number) for number in numbers} if allowed else {}
    try:
        yield allowed
    finally:
        for number, handler in before.items():
            if handler is not None:
                signal.signal(number, handler)


class StopRequest:
    """A signal only sets this; the loop saves at the next step. A second Ctrl-C stops at once."""

    def __init__(self) -> None:
        self.since: float | None = None

    @property
    def made(self) -> bool:
        return self.since is not None

    def _handle(self, number: int, _frame: Any) -> None:
        if self.since is None:
            self.since = time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self.since > 1:
            raise KeyboardInterrupt

    @contextmanager
    def listening(self) -> Iterator[None]:
        with restored_signals() as allowed:
            for number in STOP_SIGNALS if allowed else ():
                if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                    signal.signal(number, self._handle)
            yield
