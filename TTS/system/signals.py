"""Turning Ctrl-C, Ctrl-Break, SIGTERM and a closed terminal into a request to save and stop."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_STOP_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOP_SIGNALS = [getattr(signal, name) for name in _STOP_NAMES if hasattr(signal, name)]
_SAME_KEYPRESS_SECONDS = 1  # a launcher passes on the Ctrl-C that the terminal has already sent
_CTRL_CLOSE_EVENT = 2
_CLOSING_SECONDS = 60  # Windows ends the process sooner: after five seconds, by default


class Abandoned(BaseException):
    """Raised inside `StopRequest.cutting_short`. No `except Exception` on the way can hold it."""


@cache
def _treat_a_closed_console_as_ctrl_break() -> object:
    """Windows ends a process as soon as its handler of a closed console returns, so this one waits.

    It is never removed, as that would wait for a call in progress. The cache keeps it alive.
    """
    if sys.platform != "win32":
        return None

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)
    def handle(event: int) -> bool:
        if event != _CTRL_CLOSE_EVENT or not callable(signal.getsignal(signal.SIGBREAK)):
            return False
        signal.raise_signal(signal.SIGBREAK)
        time.sleep(_CLOSING_SECONDS)
        return True

    ctypes.windll.kernel32.SetConsoleCtrlHandler(handle, True)
    return handle


@contextmanager
def restored_signals() -> Iterator[bool]:
    """Yields whether this thread may set handlers, and puts the earlier ones back."""
    _treat_a_closed_console_as_ctrl_break()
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
