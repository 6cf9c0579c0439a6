"""Where the package's messages go. Nothing here can end a run: a closed pipe is ignored."""

import errno
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

logger = logging.getLogger("TTS")

NOTABLE = logging.INFO + 5  # news that is shown even while routine messages are not
logging.addLevelName(NOTABLE, "NOTABLE")


def _line(record: logging.LogRecord) -> str:
    return ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage() + "\n"


def discard(stream: TextIO) -> None:
    """Send a stream that has lost its reader to nowhere, so that Python can flush it at exit."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Console(logging.Handler):
    """Prints messages, and sends warnings to standard error."""

    def __init__(self, to_stderr: bool) -> None:
        super().__init__()
        self.to_stderr = to_stderr

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stderr if self.to_stderr or record.levelno >= logging.WARNING else sys.stdout
        if stream is None:
            return
        encoding = getattr(stream, "encoding", None) or "utf-8"
        try:
            stream.write(_line(record).encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) in (errno.EPIPE, errno.EIO):  # EIO follows a hang-up
                discard(stream)


class RunLog(logging.Handler):
    """Holds messages until the run has a folder, then writes them there."""

    def __init__(self) -> None:
        super().__init__()
        self._held: list[str] = []
        self._file: TextIO | None = None

    def open(self, path: Path) -> None:
        self._file = path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace")
        with suppress(OSError):
            self._file.writelines(self._held)

    def emit(self, record: logging.LogRecord) -> None:
        self.note(_line(record).removesuffix("\n"))

    def note(self, text: str) -> None:
        if self._file is None:
            self._held.append(f"{text}\n")
        else:
            with suppress(OSError):
                self._file.write(f"{text}\n")

    def __enter__(self) -> "RunLog":
        logger.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        logger.removeHandler(self)
        if self._file is not None:
            with suppress(OSError):
                self._file.close()


def caller_takes_messages() -> bool:
    """Whether the program that uses this package has given the `TTS` logger a handler."""
    return any(not isinstance(handler, _Console | RunLog) for handler in logger.handlers)


def _is_notable(record: logging.LogRecord) -> bool:
    return record.levelno >= NOTABLE


@contextmanager
def routine_only_in_the_log() -> Iterator[None]:
    """For a caller that shows a run's progress itself. A `RunLog` still gets every message."""
    handlers = [
        handler
        for handler in logger.handlers
        if not isinstance(handler, RunLog) and _is_notable not in handler.filters
    ]
    for handler in handlers:
        handler.addFilter(_is_notable)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(_is_notable)


def may_draw_a_bar(stream: TextIO | None) -> bool:
    """Whether it is a terminal, on which no caller shows messages or progress in its own way."""
    is_brief = any(_is_notable in handler.filters for handler in logger.handlers)
    return stream is not None and stream.isatty() and not (is_brief or caller_takes_messages())


@contextmanager
def level(threshold: int) -> Iterator[None]:
    """Let only messages of this level or above through."""
    before = logger.level
    logger.setLevel(threshold)
    try:
        yield
    finally:
        logger.setLevel(before)


@contextmanager
def prefixed(prefix: str) -> Iterator[None]:
    """Begin each message with a prefix, such as the place in a file that it is about."""

    def add_prefix(record: logging.LogRecord) -> bool:
        if not (message := record.getMessage()).startswith(prefix):  # Handlers share the record.
            record.msg, record.args = prefix + message, ()
        return True

    handlers = list(logger.handlers)
    for handler in handlers:
        handler.addFilter(add_prefix)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(add_prefix)


@contextmanager
def printing(*, to_stderr: bool = False) -> Iterator[None]:
    """Print messages, unless the caller has already given the `TTS` logger a handler."""
    if logger.handlers:
        yield
        return
    logger.addHandler(handler := _Console(to_stderr))
    logger.propagate, before = False, logger.propagate
    try:
        with level(logging.INFO):
            yield
    finally:
        logger.propagate = before
        logger.removeHandler(handler)
