"""Progress: a bar with the time remaining on a terminal, plain lines anywhere else."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
log = logging.getLogger(__name__)


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    if total == 0 or not log.isEnabledFor(logging.INFO):
        yield from items
    elif sys.stderr.isatty():
        yield from track(items, label, total, console=Console(stderr=True), transient=True)
    else:
        log.info("%s: %d to do", label, total)
        shown = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - shown > 15:
                shown = time.monotonic()
                log.info("%s: %d/%d", label, done, total)
