"""How much memory there is, and how much is in use."""

import gc
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch

from TTS.system import cgroups

# For version 2 and version 1: the controller, its limit, its use, and the key of its file cache.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def _cgroups(root: Path, membership: Path) -> Iterator[tuple[int, int]]:
    """(limit, use) of this process's control group and of each one above it."""
    for controller, limit_file, use_file, cache_key in _CGROUP_FILES:
        for folder in cgroups.folders(controller, root, membership):
            try:
                limit, use = (int((folder / name).read_text()) for name in (limit_file, use_file))
                stat = dict(
                    line.split() for line in (folder / "memory.stat").read_text().splitlines()
                )
            except (OSError, ValueError):  # absent, or "max"
                continue
            active_key = cache_key.replace("inactive", "active")
            yield limit, use - sum(int(stat.get(key, 0)) for key in (cache_key, active_key))


def host_memory(
    root: Path = cgroups.ROOT, membership: Path = cgroups.MEMBERSHIP
) -> tuple[int, int]:
    """The tightest limit and the least that is free, in bytes. File cache counts as free."""
    machine = psutil.virtual_memory()
    levels = [(machine.total, machine.total - machine.available), *_cgroups(root, membership)]
    return min(limit for limit, _ in levels), min(limit - use for limit, use in levels)


def resident() -> int:
    return psutil.Process().memory_info().rss


def usage(device: torch.device) -> dict[str, float]:
    values = {"memory_mb": resident() / 2**20}
    if device.type == "cuda":
        values["gpu_memory_mb"] = torch.cuda.memory_reserved(device) / 2**20
    return values


def release_cached(device: torch.device) -> None:
    """Give back what a failed pass has left with the device's allocator."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()


def shortage(own_limit_gb: float | None) -> str | None:
    """If memory is nearly used up, a clause that says how nearly."""
    limit, free = host_memory()
    if free < min(0.05 * limit, 2**31):
        return f"only {free >> 20} of {limit >> 20} MB is free"
    if own_limit_gb and resident() > 0.95 * own_limit_gb * 2**30:
        return f"{resident() >> 20} MB is in use, and memory_limit_gb is {own_limit_gb:g}"
    return None
