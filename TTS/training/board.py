"""A run's TensorBoard events."""

import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from TTS.checkpoint.appending import AppendingFile


class Board:
    """Takes what `torch.utils.tensorboard.summary` makes.

    torch's own writer does not fit, because its thread dies for good at the first full disk.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard hides what earlier launches recorded from `first_step` on."""
        name = f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._file = AppendingFile(folder / name)
        self._records = RecordWriter(self._file)
        self._write(file_version="brain.Event:2")
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, summary: Any, step: int) -> None:
        self._write(step=step, summary=summary)

    def close(self) -> None:
        self._file.close()

    def _write(self, **content: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **content).SerializeToString())
