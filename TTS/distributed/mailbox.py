"""The temporary folder through which a launcher and the ranks on its machine talk."""

import json
import logging
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from TTS.files import atomic_write, write_text


@dataclass(frozen=True)
class Order:
    """What the launcher tells every rank."""

    job: dict[str, Any]  # plain values, which only the ranks' entry point understands
    launcher_pid: int
    one_machine: bool
    relay_messages: bool  # if true, ranks post their log messages rather than print them


@dataclass(frozen=True)
class Failure:
    """The error that ended a rank."""

    error_class: str  # a name in `TTS.errors`
    message: str
    is_bad_input: bool  # so that a restart cannot help
    lost_peer: Literal["died", "hung"] | None  # set if it only followed from another rank's end


class Mailbox:
    """The launcher makes the folder and removes it. It outlives the restarts of the ranks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rendezvous = path / "rendezvous"  # these three belong to torch
        self.store = path / "store"
        self.logs = path / "logs"
        self._order = path / "order.json"
        self._run_folder = path / "run-folder"
        self._saved = path / "saved"
        self._messages = path / "messages.jsonl"
        self._messages_read = 0

    def post_order(self, order: Order) -> None:
        write_text(self._order, json.dumps(asdict(order), default=str))

    def order(self) -> Order:
        return Order(**json.loads(self._order.read_bytes()))

    def post_run_folder(self, folder: Path) -> None:
        with atomic_write(self._run_folder) as file:
            file.write(os.fsencode(folder))

    def run_folder(self) -> Path | None:
        """Where rank 0 writes, once it has said so. Restarted ranks continue that folder."""
        if not self._run_folder.exists():
            return None
        return Path(os.fsdecode(self._run_folder.read_bytes()))

    def post_saved(self, saved: bool) -> None:
        if saved:
            self._saved.touch()
        else:
            self._saved.unlink(missing_ok=True)

    def is_saved(self) -> bool:
        """Whether the ranks came to an orderly end, with their last step on disk."""
        return self._saved.exists()

    def post_failure(self, failure: Failure) -> None:
        path = self.path / f"failure-{time.time_ns()}-{os.getpid()}"
        write_text(path, json.dumps(asdict(failure)))

    def failures(self) -> list[Failure]:
        """Of all attempts, the earliest first."""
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
