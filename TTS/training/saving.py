"""When and what rank 0 writes to the run folder."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from TTS import console
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.format import Checkpoint, load_checkpoint, save_checkpoint
from TTS.config.load import load_config
from TTS.config.render import commented
from TTS.config.schema import Config
from TTS.errors import CheckpointError, ConfigError
from TTS.files import atomic_write, write_text
from TTS.training.state import Position

log = logging.getLogger(__name__)

_RETRY_SECONDS = 300


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, atomic_write(target) as copy:
        shutil.copyfileobj(original, copy)


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    path, count = folder / f"{stem}{suffix}", 1
    while path.exists():
        count += 1
        path = folder / f"{stem}-{count}{suffix}"
    return path


def store_config(folder: RunFolder, config: Config, step: int) -> None:
    """The run's config.json says what is in force. An earlier one is kept beside it."""
    if folder.config.exists():
        with console.level(logging.ERROR), suppress(ConfigError):  # --set may have repaired it
            if load_config(folder.config) == config:
                return
        _copy(folder.config, _unused(folder.path, f"config_until_{step}", ".json"))
    write_text(folder.config, commented(config))


def inherit_best(folder: RunFolder, source: Path, position: Position) -> None:
    """A restored run keeps its best score only together with the model that earned it."""
    best = RunFolder(source if source.is_dir() else source.parent).best
    if position.best_score is None:
        return
    try:
        earned = Position(**load_checkpoint(best).training.get("position", {}))
    except CheckpointError:
        earned = Position()
    if earned.best_score == position.best_score and earned.step <= position.step:
        _copy(best, folder.best)
    else:
        log.info("The best model up to step %d is gone, so its score is not kept.", position.step)
        position.best_score = None


class Saver:
    def __init__(
        self, folder: RunFolder, config: Config, snapshot: Callable[[], Checkpoint]
    ) -> None:
        self.folder, self.config, self.snapshot = folder, config.run, snapshot
        self._restart_timer()

    def _restart_timer(self) -> None:
        minutes = self.config.save_minutes
        self._due = time.monotonic() + 60 * minutes if minutes else float("inf")

    def save(self) -> None:
        checkpoint = self.snapshot()
        path = self.folder.checkpoint(checkpoint.step)
        save_checkpoint(checkpoint, path)
        log.info(" > CHECKPOINT : %s", path)
        self._restart_timer()
        if self.config.keep_checkpoints:
            self.folder.prune(self.config.keep_checkpoints)

    def try_save(self) -> None:
        """A full disk need not end the run: someone may free space before it is over."""
        try:
            self.save()
        except CheckpointError as error:
            log.warning("%s Training goes on, and will try again.", error)
            self._due = time.monotonic() + _RETRY_SECONDS

    def save_if_due(self, step: int) -> None:
        if self.config.checkpoint and (
            step % self.config.save_step == 0 or time.monotonic() > self._due
        ):
            self.try_save()

    def offer_best(self, position: Position, score: float, scale: str) -> None:
        """When the scale changes, the best model so far is kept under another name."""
        before = position.best_score, position.best_scale
        comparable = before[0] is not None and scale == before[1]
        if not score < (before[0] if comparable and before[0] is not None else float("inf")):
            return
        position.best_score, position.best_scale = score, scale
        try:
            if not comparable and before[1] and self.folder.best.exists():
                name = f"best_model_{before[1]}"
                _copy(self.folder.best, _unused(self.folder.path, name, ".pth.tar"))
            self.save_best()
        except (CheckpointError, OSError) as error:
            log.warning("The best model was not saved: %s", error)
            position.best_score, position.best_scale = before

    def save_best(self) -> None:
        save_checkpoint(self.snapshot(), self.folder.best)
        log.info(" > BEST MODEL : %s", self.folder.best)
