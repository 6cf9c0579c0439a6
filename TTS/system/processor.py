"""Which processor this is, for the benchmark's report and the choice of a compute path."""

import platform
from functools import cache
from pathlib import Path


@cache
def processor_name() -> str:
    """On Linux, Python's own answer is only the architecture."""
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text("utf-8").splitlines() if listing.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
