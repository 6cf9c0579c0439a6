"""metrics.jsonl: a row for each step and each evaluation."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from TTS.checkpoint.appending import AppendingFile


def _rows(path: Path) -> Iterator[tuple[dict[str, Any], int]]:
    """Whole rows, each with the offset of its end."""
    if not path.exists():
        return
    with path.open("rb") as file:
        offset = 0
        for line in file:
            offset += len(line)
            try:
                row = json.loads(line)
            except ValueError:
                continue  # torn by a kill or a full disk
            if line.endswith(b"\n"):
                yield row, offset


def read_metrics(path: Path) -> list[dict[str, Any]]:
    return [row for row, _ in _rows(path)]


class MetricsFile:
    """Appends a run's rows, so that the file reads as if the run had never been interrupted."""

    def __init__(self, path: Path, step: int) -> None:
        """Rows after `step` are removed, since the run is about to make them again."""
        end, self._last_kept = 0, None
        for row, offset in _rows(path):
            if row["step"] > step:
                break
            end, self._last_kept = offset, (row["phase"], row["step"])
        with path.open("ab") as file:
            file.truncate(end)
        self._file = AppendingFile(path)

    def add(self, row: dict[str, Any]) -> None:
        if (row["phase"], row["step"]) == self._last_kept:
            return  # a resumed run has repeated the evaluation that it stopped after
        in_json = {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in row.items()
        }
        self._file.write(json.dumps(in_json).encode() + b"\n")

    def close(self) -> None:
        self._file.close()
