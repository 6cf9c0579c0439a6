"""Reading cached mels and noticing damage. Loader workers import this, so it needs only numpy."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from TTS.audio.normalization import Normalizer


class MelFile(NamedTuple):
    """A file of raw float32 values, and what it should hold."""

    path: str
    frames: int
    num_mels: int
    checksum: int | None  # CRC-32; a read-only cache from before they were kept has none

    def read(self) -> np.ndarray | None:
        """The mel (T, M), or None if the file is missing or is not as it was written."""
        try:
            content = Path(self.path).read_bytes()
        except OSError:
            return None
        right_size = len(content) == 4 * self.frames * self.num_mels
        if not right_size or self.checksum not in (None, zlib.crc32(content)):
            return None
        return np.frombuffer(content, np.float32).reshape(self.frames, self.num_mels).copy()


class MelRequest(NamedTuple):
    """The clips of one batch."""

    files: list[MelFile]
    normalizer: Normalizer


class Answer(NamedTuple):
    """What a loader worker sends back for a `MelRequest`."""

    mels: np.ndarray  # (B, T, M), normalised, and padded with zeros
    damaged: list[int]  # the rows that could not be read, and are left at zero


def load_mels(request: MelRequest) -> Answer:
    files = request.files
    longest = max(file.frames for file in files)
    answer = Answer(np.zeros((len(files), longest, files[0].num_mels), np.float32), [])
    for row, file in enumerate(files):
        if (mel := file.read()) is None:
            answer.damaged.append(row)
        else:
            answer.mels[row, : file.frames] = request.normalizer.normalize(mel)
    return answer
