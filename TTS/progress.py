"""Progress: a bar with the time remaining on a terminal, plain lines anywhere else."""

import logging
import sys
import time
from collections.abc import Generator, Iterable
from importlib.util import find_spec
from typing import TypeVar

from TTS import console

T = TypeVar("T")
log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 15


def progress(items: Iterable[T], total: int, label: str) -> Generator[T, None, None]:
    """Yield the items, and show how far they have come."""
    if total == 0 or not log.isEnabledFor(logging.INFO):
        yield from items
    elif console.may_draw_a_bar(sys.stderr) and find_spec("rich"):  # The speaking install lacks it.
        from rich.console import Console
        from rich.progress import track

        yield from track(items, label, total, console=Console(stderr=True), transient=True)
    else:
        log.info("%s: %d to do", label, total)
        first_ended = shown = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if done == 1:  # The first item may have loaded libraries, so it does not set the pace.
                first_ended = shown = time.monotonic()
            elif time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                minutes = (shown - first_ended) / (done - 1) * (total - done) / 60
                left = f"about {minutes:.0f} min" if minutes >= 1 else "under a minute"
                log.info("%s: %d/%d, %s left", label, done, total, left)
