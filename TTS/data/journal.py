"""A dictionary on disk that several processes can add to. The caches are made of these."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from TTS.errors import DataError


@contextmanager
def writing_cache(folder: Path) -> Iterator[None]:
    """Name the cache, and the way out, if it cannot be written."""
    try:
        yield
    except OSError as error:
        raise DataError(
            f"Cannot write to the cache {folder}: {error.strerror}. Free some space there, or set "
            "cache_path (and phoneme_cache_path, if you use it) to another folder."
        ) from None


class Journal:
    """A dictionary kept as appended lines, so that a kill loses at most the last one.

    Opening it waits for other processes, which thus do not compute the same things at once. A
    journal that cannot be written can still be read, so a complete read-only cache is of use.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, Any] = {}
        self.write_error: OSError | None = None
        self._file: BinaryIO
        self._held = ExitStack()
        self._ends_torn = False

    def __enter__(self) -> "Journal":
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._held.enter_context(self.path.open("ab"))
            self._held.enter_context(FileLock(self.path.with_suffix(".lock")))
        except OSError as error:
            self.write_error = error
        content = self.path.read_bytes() if self.path.exists() else b""
        for line in content.decode("ascii", "replace").splitlines():
            with suppress(ValueError, TypeError):  # a line that was torn by a kill or a full disk
                key, value = json.loads(line)
                self.values[key] = value
        self._ends_torn = bool(content) and not content.endswith(b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # `add` has already reported what could not be written
            self._held.close()

    def add(self, key: str, value: Any) -> None:
        line = ("\n" if self._ends_torn else "") + json.dumps([key, value]) + "\n"
        with writing_cache(self.path.parent):
            if self.write_error:
                raise self.write_error
            self._file.write(line.encode())
            self._file.flush()
        self.values[key], self._ends_torn = value, False
