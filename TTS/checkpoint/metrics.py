"""metrics.jsonl: a row for each step and each evaluation."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any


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
    def __init__(self, path: Path, step: int) -> None:
        """Rows after `step` go: the run is about to make them again."""
        end, self._last = 0, None
        for row, offset in _rows(path):
            if row["step"] > step:
                break
            end, self._last = offset, (row["phase"], row["step"])
        self._file = path.open("ab", buffering=0)
        self._file.truncate(end)

    def add(self, row: dict[str, Any]) -> None:
        if (row["phase"], row["step"]) != self._last:
            valid = {
                k: None if isinstance(v, float) and not math.isfinite(v) else v
                for k, v in row.items()
            }
            self._file.write(json.dumps(valid).encode() + b"\n")

    def close(self) -> None:
        self._file.close()
