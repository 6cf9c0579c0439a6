"""Cached tables with a row for each frame of a clip. A file ends in its own checksum."""

import zlib
from pathlib import Path

import numpy as np

from TTS.data.journal import writing_cache
from TTS.files import atomic_write

_CHECKSUM_BYTES = 4


class FrameFiles:
    """A folder of float16 tables of one width. Any number of processes may share it."""

    def __init__(self, folder: Path, columns: int) -> None:
        self.folder, self.columns = folder, columns

    def has(self, key: str) -> bool:
        return self._path(key).is_file()

    def write(self, key: str, table: np.ndarray) -> None:
        content = table.astype("<f2").tobytes()
        with writing_cache(self.folder), atomic_write(self._path(key), durable=False) as file:
            file.write(content + _checksum(content))

    def read(self, key: str) -> np.ndarray | None:
        """The table, or None if its file is missing or is not as it was written."""
        try:
            stored = memoryview(self._path(key).read_bytes())
        except OSError:
            return None
        content = stored[:-_CHECKSUM_BYTES]
        if not content or stored[-_CHECKSUM_BYTES:] != _checksum(content):
            return None
        return np.frombuffer(content, "<f2").reshape(-1, self.columns)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.f16"


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little")
