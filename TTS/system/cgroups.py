"""The Linux control groups through which a container or a scheduler limits this process."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

ROOT, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# For version 2 and version 1: the controller, and the files that hold the quota and its period.
_QUOTA_FILES = (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]))


def folders(controller: str, root: Path, membership: Path) -> Iterator[Path]:
    """This process's group and each one above it. Version 2 has one controller, named ""."""
    own = Path()
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
    for group_path in (own, *own.parents):
        yield root / controller / group_path


def cpu_quota(root: Path = ROOT, membership: Path = MEMBERSHIP) -> float:
    """How many cores' worth of time the tightest group allows; infinite if none has a quota."""
    cores = math.inf
    for controller, names in _QUOTA_FILES:
        for folder in folders(controller, root, membership):
            try:
                words = " ".join((folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
            except (OSError, ValueError):  # absent, or "max"
                continue
            if quota > 0:
                cores = min(cores, quota / period)
    return cores


def allowed_processors() -> int:
    """How many logical processors this process may keep busy, by its affinity and its quota."""
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Threads that share a fraction of a core would wait for each other.
    return max(1, int(min(pinned or 1, cpu_quota())))
