"""Settings of the process while it trains: threads and the allocator."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psutil
import torch

from TTS.system.cgroups import allowed_processors
from TTS.system.spinning import spinning_only_when_quiet

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # parameters of glibc's mallopt


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def usable_cores() -> int:
    """The physical cores that this process may run on, within a container's CPU quota."""
    return min(allowed_processors(), psutil.cpu_count(logical=False) or 1)


def default_threads(local_ranks: int) -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if local_ranks == 1 and asked.isdecimal() and int(asked):  # launchers set it to 1 unasked
        return int(asked)
    return max(1, usable_cores() // local_ranks)


@contextmanager
def tuned_process(threads: int) -> Iterator[None]:
    """Set the process up for training, and put its settings and random state back afterwards."""
    # oneDNN keeps a kernel for every shape that it meets, and every batch has new ones. There is
    # room for one step's, so that those whose shapes never change are not compiled again.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "160")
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
        with torch.random.fork_rng(devices=[]), spinning_only_when_quiet(threads):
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
