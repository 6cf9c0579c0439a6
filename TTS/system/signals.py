"""Turning Ctrl-C, SIGTERM and a hang-up into a request to save and stop."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
_SAME_KEYPRESS_SECONDS = 1  # a launcher passes on the Ctrl-C that the terminal has already sent


class Abandoned(BaseException):
    """Raised inside `StopRequest.cutting_short`. No `except Exception` on the way can hold it."""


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
        self._since: float | None = None
        self._may_cut_short = False

    @property
    def made(self) -> bool:
        return self._since is not None

    def _handle(self, number: int, _frame: Any) -> None:
        if self._since is None:
            self._since = time.monotonic()
            if self._may_cut_short:
                raise Abandoned
        elif number == signal.SIGINT and time.monotonic() - self._since > _SAME_KEYPRESS_SECONDS:
            raise KeyboardInterrupt

    @contextmanager
    def listening(self) -> Iterator[None]:
        with restored_signals() as allowed:
            for number in STOP_SIGNALS if allowed else ():
                ignored_by_nohup = signal.getsignal(number) == signal.SIG_IGN
                if number == signal.SIGINT or not ignored_by_nohup:
                    signal.signal(number, self._handle)
            yield

    @contextmanager
    def cutting_short(self) -> Iterator[None]:
        """For long work that changes nothing in the run: a request ends it with `Abandoned`."""
        try:
            self._may_cut_short = True
            if self.made:
                raise Abandoned
            yield
        finally:
            self._may_cut_short = False
