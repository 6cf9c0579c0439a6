"""A build's time: charging it to the stages, and showing how far the build has come."""

import logging
import sys
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from rich.progress import BarColumn, Progress, TextColumn

from TTS import console
from TTS.building.ledger import STAGES, Ledger, Stage
from TTS.evaluation.verdict import ALIGNING, NOT_ALIGNED, SPEAKING
from TTS.training.result import RunProgress

log = logging.getLogger(__name__)

_TITLES: dict[Stage, str] = {
    "check": "checking the data",
    "acoustic": "training the acoustic model",
    "vocoder": "training the vocoder",
    "scores": "scoring the voice",
}
_VERDICTS = {
    NOT_ALIGNED: "does not follow its text yet",
    ALIGNING: "follows its text, but still slips or runs on",
    SPEAKING: "now follows its text, and stops at the end",
}
_SECONDS_BETWEEN_SAVES, _SECONDS_BETWEEN_LINES = 2, 60


def as_clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))


def stage_title(stage: Stage) -> str:
    return f"Stage {STAGES.index(stage) + 1} of {len(STAGES)}: {_TITLES[stage]}"


def stage_heading(stage: Stage) -> str:
    return f"== {stage_title(stage)}"


class BuildClock:
    """Charges wall time to the current stage, and stores the ledger every few seconds.

    Time since `started`, on the clock of `time.monotonic`, counts as checking. A terminal gets a
    bar, and anything else a line each minute.
    """

    def __init__(self, folder: Path, ledger: Ledger, started: float) -> None:
        self.folder, self.ledger = folder, ledger
        self._stage: Stage = "check"
        self._charged_until = started
        self._training: RunProgress | None = None
        self._lock, self._over = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_time, daemon=True)
        columns = BarColumn(20), TextColumn("{task.description}", markup=False)
        has_bar = console.may_draw_a_bar(sys.stdout)
        self._bar = Progress(*columns, transient=True) if has_bar else None

    def __enter__(self) -> "BuildClock":
        self._save()
        if self._bar:
            limit = self.ledger.max_minutes
            self._row = self._bar.add_task(self._status(), total=limit and 60 * limit)
            self._bar.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()
        with suppress(OSError):
            self._save()
        if self._bar:
            with suppress(OSError):  # the terminal may be gone
                self._bar.stop()

    def seconds_left(self) -> float | None:
        self._charge()
        limit = self.ledger.max_minutes
        return None if limit is None else 60 * limit - self.ledger.spent

    def begin(self, stage: Stage) -> None:
        with self._lock:
            self._charge()
            self._stage, self._training = stage, None
        log.log(console.NOTABLE, "%s (%s)", stage_heading(stage), self._status())

    def note(self, progress: RunProgress) -> None:
        earlier_verdict = self._training.verdict if self._training else None
        if progress.verdict and progress.verdict != earlier_verdict:
            log.log(console.NOTABLE, "   The voice %s.", _VERDICTS[progress.verdict])
        self._training = progress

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
            self.ledger.save(self.folder)

    def _status(self) -> str:
        left, training = self.seconds_left(), self._training
        if left is None:
            time_status = f"{as_clock(self.ledger.spent)} spent, no limit"
        else:
            time_status = f"{as_clock(left)} left in the build"
        return f"step {training.step:,}, {time_status}" if training else time_status

    def _activity(self) -> str:
        """Before a model's first step, its examples and its ranks are made ready."""
        is_starting = self._stage in ("acoustic", "vocoder") and not self._training
        return f"getting ready, {self._status()}" if is_starting else self._status()

    def _keep_time(self) -> None:
        shown = time.monotonic()
        while not self._over.wait(_SECONDS_BETWEEN_SAVES):
            with suppress(OSError):  # the trainer outlasts a full disk, and so must this
                self._save()
            if self._bar:
                spent = self.ledger.spent
                self._bar.update(self._row, description=self._activity(), completed=spent)
            elif time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                log.log(console.NOTABLE, "   %s", self._activity())
