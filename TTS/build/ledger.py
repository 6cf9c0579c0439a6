"""What a build keeps in `.build/`: its request, its plan, and the time that it has spent."""

import json
import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from TTS.build.request import Request
from TTS.checkpoint.spec import require_version
from TTS.errors import DataError
from TTS.files import read_json, write_text

log = logging.getLogger(__name__)

WORK_FOLDER = ".build"  # inside the output, which it marks as a build's
FORMAT_VERSION = 1

CHECK, ACOUSTIC, VOCODER, SCORES = "check", "acoustic", "vocoder", "scores"
TITLES = {
    CHECK: "checking the data",
    ACOUSTIC: "training the acoustic model",
    VOCODER: "training the vocoder",
    SCORES: "scoring the voice",
}

_SECONDS_BETWEEN_SAVES, _SECONDS_BETWEEN_LINES = 2, 60


@dataclass(kw_only=True)
class Ledger:
    """All that a later launch needs, besides the two runs' own folders."""

    request: Request
    max_minutes: float | None
    config: dict[str, Any]  # the acoustic model's, before its batch is divided among ranks
    speech_minutes: float
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TITLES, 0.0))
    endings: dict[str, str] = field(default_factory=dict)  # why each finished stage ended

    @property
    def spent(self) -> float:
        return sum(self.seconds.values())

    @property
    def is_finished(self) -> bool:
        return SCORES in self.endings


def read_ledger(folder: Path) -> Ledger | None:
    if not (path := _ledger_path(folder)).exists():
        return None
    values = read_json(path)
    require_version(values, FORMAT_VERSION, path)
    del values["format_version"]
    try:
        values["request"] = Request(**values["request"])
        return Ledger(**values)
    except (KeyError, TypeError):
        raise DataError(f"{path} is damaged. Build into another --out_path.") from None


def _ledger_path(folder: Path) -> Path:
    return folder / WORK_FOLDER / "ledger.json"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other builds out of a folder that is new, empty or a build's."""
    work, is_new = folder / WORK_FOLDER, not folder.exists()
    if not is_new and not work.is_dir() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(
            f"{folder} exists, and `tts build` did not make it. Choose a new or empty folder."
        )
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=2)  # a killed build may still be leaving
    except Timeout:
        raise DataError(f"Another `tts build` is writing {folder}. Wait for it to end.") from None
    try:
        with lock:
            yield
    finally:
        if list(folder.iterdir()) == [work] and not _ledger_path(folder).exists():
            shutil.rmtree(work)  # the input was refused, so no trace is left
            if is_new:
                folder.rmdir()


def as_clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))


def stage_line(stage: str, detail: str) -> str:
    return f"\n== Stage {list(TITLES).index(stage) + 1} of {len(TITLES)}: {TITLES[stage]}{detail}"


class Timekeeper:
    """Charges wall time to the current stage, and stores the ledger every few seconds.

    Time since `started`, on the clock of `time.monotonic`, counts as checking.
    """

    def __init__(self, folder: Path, ledger: Ledger, started: float) -> None:
        self.folder, self.ledger = folder, ledger
        self._stage, self._charged_until = CHECK, started
        self._lock, self._over = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_time, daemon=True)

    def __enter__(self) -> "Timekeeper":
        self._save()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()
        with suppress(OSError):
            self._save()

    def seconds_left(self) -> float | None:
        self._charge()
        limit = self.ledger.max_minutes
        return None if limit is None else 60 * limit - self.ledger.spent

    def begin(self, stage: str) -> None:
        with self._lock:
            self._charge()
            self._stage = stage
        log.info(self._line())

    def end(self, ending: str) -> None:
        with self._lock:
            self.ledger.endings[self._stage] = ending
            self._save()

    def _charge(self) -> None:
        with self._lock:
            now = time.monotonic()
            self.ledger.seconds[self._stage] += now - self._charged_until
            self._charged_until = now

    def _save(self) -> None:
        with self._lock:
            self._charge()
            values = {"format_version": FORMAT_VERSION} | asdict(self.ledger)
            write_text(_ledger_path(self.folder), json.dumps(values, indent=1))

    def _line(self) -> str:
        left = self.seconds_left()
        if left is None:
            return stage_line(self._stage, f" ({as_clock(self.ledger.spent)} spent, no limit)")
        return stage_line(self._stage, f" ({as_clock(left)} left in the build)")

    def _keep_time(self) -> None:
        shown = time.monotonic()
        while not self._over.wait(_SECONDS_BETWEEN_SAVES):
            with suppress(OSError):  # the trainer outlasts a full disk, and so must this
                self._save()
            if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                log.info(self._line())
