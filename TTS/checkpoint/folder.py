"""A run's folder: its name, its lock, and which checkpoints it keeps."""

import itertools
import logging
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from TTS.checkpoint.envelope import DamagedCheckpoint, Envelope, load_envelope
from TTS.checkpoint.format import Checkpoint
from TTS.config.schema import RunConfig
from TTS.errors import CheckpointError
from TTS.files import PARTIAL_SUFFIX, atomic_write, move

log = logging.getLogger(__name__)


class Found(NamedTuple):
    """A checkpoint that could be read, and the file that it came from."""

    path: Path
    checkpoint: Envelope


class RunFolder:
    """The paths in a run's folder. Making one of these touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.config = self.path / "config.json"
        self.metrics = self.path / "metrics.jsonl"
        self.best = self.path / "best_model.pth.tar"
        self._lock = FileLock(self.path / ".lock")

    @classmethod
    def create(cls, config: RunConfig) -> "RunFolder":
        """Make a folder that no other run has, named for the run and the time."""
        name = re.sub(r"[^\w.+-]+", "_", config.run_name).strip(".")[:100] or "run"
        stem = f"{name}-{time.strftime('%Y-%m-%d_%H-%M-%S')}"
        parent = Path(config.output_path or "runs")
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            path = parent / (stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                path.mkdir()
                break
            except FileExistsError:
                continue
        return cls(path)

    @contextmanager
    def locked(self) -> Iterator["RunFolder"]:
        """Keep other trainers out. The system releases the lock however this one ends."""
        try:
            self._lock.acquire(timeout=2)  # a trainer that was just killed may still be leaving
        except Timeout:
            raise CheckpointError(
                f"Another trainer is using {self.path}. Stop it, or branch off with --restore_path."
            ) from None
        try:
            for partial in self.path.glob(f".{'[0-9a-f]' * 32}{PARTIAL_SUFFIX}"):
                with suppress(OSError):  # One that is held open goes at the next start.
                    partial.unlink()  # writes that a kill interrupted
            yield self
        finally:
            self._lock.release()

    def holds_a_run(self) -> bool:
        return self.path.is_dir() and (self.config.exists() or bool(self.steps()))

    def holds_a_checkpoint(self) -> bool:
        return self.path.is_dir() and (bool(self.steps()) or self.best.exists())

    def checkpoint(self, step: int) -> Path:
        return self.path / f"checkpoint_{step}.pth.tar"

    def steps(self) -> list[int]:
        names = (
            re.fullmatch(r"checkpoint_(0|[1-9]\d*)\.pth\.tar", p.name) for p in self.path.iterdir()
        )
        return sorted(int(name[1]) for name in names if name)

    def newest(self, *, set_aside: bool = False) -> Found | None:
        """The whole checkpoint with the highest step, or None if the run never saved one.

        With `set_aside`, damaged files are renamed, so that they neither are overwritten nor count
        among the checkpoints to keep.
        """
        damaged = []

        def first_whole(paths: list[Path]) -> list[Found]:
            for path in paths:
                try:
                    return [Found(path, load_envelope(path))]
                except DamagedCheckpoint:
                    log.warning("%s is damaged; falling back to an earlier checkpoint.", path)
                    damaged.append(path)
            return []

        found = first_whole([self.checkpoint(step) for step in reversed(self.steps())])
        found += first_whole([self.best] if self.best.exists() else [])
        if damaged and not found:
            raise CheckpointError(f"Every checkpoint in {self.path} is damaged. Start a new run.")
        for path in damaged if set_aside else ():
            move(path, path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
        return max(found, key=lambda f: (f.checkpoint.step, f.checkpoint.epoch), default=None)

    def prune(self, keep: int) -> None:
        """Delete all but the newest `keep` numbered checkpoints."""
        for step in self.steps()[:-keep]:
            try:
                self.checkpoint(step).unlink()
            except OSError as error:  # Windows refuses while another program has the file open
                log.info("%s is kept until the next save: %s.", error.filename, error.strerror)

    def keep_copy(self, source: Path, stem: str, suffix: str) -> None:
        """Copy a file that is about to be replaced, to a name that is not yet in use."""
        target, count = self.path / f"{stem}{suffix}", 1
        while target.exists():
            count += 1
            target = self.path / f"{stem}-{count}{suffix}"
        with source.open("rb") as original, atomic_write(target) as copy:
            shutil.copyfileobj(original, copy)


def open_envelope(path: Path) -> Envelope:
    """A checkpoint file of any kind, or a run folder's newest."""
    if not path.is_dir():
        return load_envelope(path)
    found = RunFolder(path).newest()
    if found is None:
        raise CheckpointError(f"{path} holds no checkpoint. Give a run folder or a .pth.tar file.")
    return found.checkpoint


def open_checkpoint(path: Path) -> Checkpoint:
    """A Tacotron2 checkpoint file, or a run folder's newest."""
    return Checkpoint.from_envelope(open_envelope(path), path)
