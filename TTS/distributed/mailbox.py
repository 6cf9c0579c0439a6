"""The temporary folder through which a launcher and the ranks on its machine talk."""

import json
import logging
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from TTS.files import atomic_write, write_text


@dataclass(frozen=True)
class Instructions:
    """What the launcher tells every rank."""

    job: dict[str, Any]  # plain values, which only the ranks' entry point understands
    launcher_pid: int
    one_machine: bool
    relay_messages: bool  # if true, ranks post their log messages rather than print them
    relay_progress: bool


@dataclass(frozen=True)
class Failure:
    """The error that ended a rank."""

    error_class: str  # a name in `TTS.errors`
    message: str
    follows_another: bool  # this rank was well, and only lost another


class Mailbox:
    """The launcher makes the folder and removes it. It outlives the restarts of the ranks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = path / "store"  # where the ranks of one machine meet
        self._instructions = path / "instructions.json"
        self._stop = path / "stop"
        self._run_folder = path / "run-folder"
        self._saved = path / "saved"
        self._progress = path / "progress.json"
        self._result = path / "result.json"
        self._messages = path / "messages.jsonl"
        self._messages_read = 0

    def post_instructions(self, instructions: Instructions) -> None:
        write_text(self._instructions, json.dumps(asdict(instructions), default=str))

    def instructions(self) -> Instructions:
        return Instructions(**json.loads(self._instructions.read_bytes()))

    def begin_attempt(self) -> None:
        """Forget how the ranks ended last time."""
        for path in (self._stop, self._saved, *self.path.glob("failure-*")):
            path.unlink(missing_ok=True)

    def post_stop(self) -> None:
        """Ask the ranks to save and end. Windows has no signal that would."""
        self._stop.touch()

    def stop_is_asked(self) -> bool:
        return self._stop.exists()

    def post_run_folder(self, folder: Path) -> None:
        with atomic_write(self._run_folder) as file:
            file.write(os.fsencode(folder))

    def run_folder(self) -> Path | None:
        """Where rank 0 writes, once it has said so. Restarted ranks continue that folder."""
        if not self._run_folder.exists():
            return None
        return Path(os.fsdecode(self._run_folder.read_bytes()))

    def post_saved(self) -> None:
        self._saved.touch()

    def is_saved(self) -> bool:
        """Whether the ranks came to an orderly end, with their last step on disk."""
        return self._saved.exists()

    def post_progress(self, progress: dict[str, Any]) -> None:
        with atomic_write(self._progress, durable=False) as file:
            file.write(json.dumps(progress).encode())

    def progress(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._progress.read_bytes())
        except OSError:  # There is none yet, or Windows is replacing it just now.
            return None

    def post_result(self, result: Any) -> None:
        write_text(self._result, json.dumps(result, default=str))

    def result(self) -> Any:
        """What rank 0 has posted, on its machine."""
        return json.loads(self._result.read_bytes()) if self._result.exists() else None

    def post_failure(self, failure: Failure) -> None:
        path = self.path / f"failure-{time.time_ns()}-{os.getpid()}"
        write_text(path, json.dumps(asdict(failure)))

    def failures(self) -> list[Failure]:
        """The earliest first."""
        paths = sorted(self.path.glob("failure-*"))
        return [Failure(**json.loads(path.read_bytes())) for path in paths]

    def post_message(self, record: logging.LogRecord) -> None:
        fields = {"name": record.name, "levelno": record.levelno, "levelname": record.levelname}
        with self._messages.open("ab", buffering=0) as file:
            file.write(json.dumps(fields | {"msg": record.getMessage()}).encode() + b"\n")

    def new_messages(self) -> list[logging.LogRecord]:
        """The messages that were posted in full since the last call."""
        if not self._messages.exists():
            return []
        with self._messages.open("rb") as file:
            file.seek(self._messages_read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._messages_read += sum(map(len, lines))
        return [logging.makeLogRecord(json.loads(line)) for line in lines]
