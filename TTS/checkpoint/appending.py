"""A file of records that outlasts a full disk. The metrics and TensorBoard's events use it."""

import logging
from pathlib import Path

log = logging.getLogger(__name__)

_MAX_HELD_BYTES = 32 * 2**20


class AppendingFile:
    """Holds in memory what the disk refuses, and writes it later, so that no record stays torn."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held = bytearray()

    def write(self, record: bytes) -> None:
        was_failing = bool(self._held)
        if len(self._held) < _MAX_HELD_BYTES:
            self._held += record
        try:
            with self.path.open("ab", buffering=0) as file:
                while self._held:
                    written = file.write(self._held)
                    del self._held[:written]
        except OSError as error:
            if not was_failing:
                log.warning("Cannot write %s: %s. It will catch up.", self.path, error.strerror)

    def close(self) -> None:
        """Make a last attempt at what is still held."""
        if self._held:
            self.write(b"")
