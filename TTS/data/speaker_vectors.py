"""Speaker vectors from a file: `{"clip.wav": {"embedding": [...], "name": "speaker"}}`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from TTS.data.clips import Entry, Problem
from TTS.errors import DataError, listing
from TTS.files import read_json

_MAX_BYTES = 4 * 2**30


class SpeakerVectors:
    """A vector for each clip, from the file that the config names in place of a learned table."""

    def __init__(self, path: Path) -> None:
        self.path, stored = path, read_json(path, max_bytes=_MAX_BYTES)
        try:
            self.vectors = np.array([row["embedding"] for row in stored.values()], np.float32)
            self.names = [str(row.get("name", "speaker0")) for row in stored.values()]
            if self.vectors.ndim != 2 or not np.isfinite(self.vectors).all():
                raise ValueError
        except (KeyError, TypeError, ValueError):
            raise DataError(
                f'{path}: every clip needs {{"embedding": [...]}}, with as many finite numbers as '
                "the others. Correct the file."
            ) from None
        self._rows = {name: row for row, name in enumerate(stored)}

    def of(self, entries: Sequence[Entry]) -> np.ndarray:  # (clips, D)
        rows, missing = [], []
        for entry in entries:
            path = Path(entry.audio)
            keys = (entry.audio, path.name, f"{path.stem}.wav", path.stem)
            if (row := next((self._rows[k] for k in keys if k in self._rows), None)) is None:
                missing.append(Problem.at(entry, path.name))
            else:
                rows.append(row)
        if missing:
            raise DataError(listing(f"{self.path} has no vector for these. Add them:", missing))
        return self.vectors[rows]


def mean_vectors(vectors: np.ndarray, owners: Sequence[str], speakers: Sequence[str]) -> np.ndarray:
    names = np.array(owners)
    return np.stack([vectors[names == speaker].mean(0) for speaker in speakers])
