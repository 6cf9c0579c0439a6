"""When rank 0 writes a numbered checkpoint, and what goes into it."""

import json
import logging
import time
from contextlib import suppress
from typing import Any

from torch import Tensor

from TTS.checkpoint.envelope import DiskFull, Envelope, save_envelope
from TTS.checkpoint.folder import RunFolder
from TTS.config.load import parse
from TTS.config.render import commented
from TTS.config.root import RootConfig
from TTS.config.syntax import read_document
from TTS.errors import CheckpointError, ConfigError
from TTS.files import write_text
from TTS.training.state import TrainState
from TTS.training.task import Setting, Task

log = logging.getLogger(__name__)

RETRY_SECONDS = 300  # training goes on this long after a failed save, and an ending run waits
_POLL_SECONDS = 1


class Saver:
    """Takes snapshots of a task and its state, and writes them to the run folder."""

    def __init__(
        self,
        folder: RunFolder,
        config: RootConfig,
        task: Task,
        state: TrainState,
        setting: Setting,
    ) -> None:
        self.folder, self.config, self.task, self.state = folder, config, task, state
        self.setting = setting
        self._restart_timer()

    def snapshot(self) -> Envelope:
        learners = {
            name: _on_cpu(learner.state_dict())
            for name, learner in self.task.updater.learners.items()
        }
        main = learners.pop(next(iter(learners)))
        return Envelope(
            kind=self.config.KIND,
            config=json.loads(json.dumps(self.config.to_dict())),
            description=self.task.describe(self.state),
            model=main["model"],
            averaged_model=main["averaged_model"],
            step=self.state.step,
            epoch=self.state.epoch,
            training={
                "position": self.state.to_dict(),
                "setting": self.setting.to_dict(),
                "optimizers": main["optimizers"],
                "parts": learners,
            },
        )

    def is_due(self, step: int) -> bool:
        run = self.config.run
        return run.checkpoint and (step % run.save_step == 0 or time.monotonic() > self._due)

    def save(self) -> None:
        path = self.folder.checkpoint(self.state.step)
        save_envelope(self.snapshot(), path)
        log.info(" > CHECKPOINT : %s", path)
        self._restart_timer()
        if self.config.run.keep_checkpoints:
            self.folder.prune(self.config.run.keep_checkpoints)

    def try_save(self) -> None:
        """Save in mid-run. A full disk need not end the run, since someone may free space."""
        try:
            self.save()
        except CheckpointError as error:
            log.warning("%s Training goes on, and will try again.", error)
            self._due = time.monotonic() + RETRY_SECONDS

    def save_patiently(self) -> None:
        """Save as the run ends. This is the last chance, so wait a while for a full disk."""
        try:
            return self.save()
        except DiskFull as error:
            log.warning("%s Trying again for %d s; Ctrl-C gives up.", error, RETRY_SECONDS)
        give_up = time.monotonic() + RETRY_SECONDS
        while time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)
            with suppress(DiskFull):
                return self.save()
        return self.save()

    def store_config(self) -> None:
        """The run's config.json says what is in force. An earlier one is kept beside it."""
        path = self.folder.config
        if path.exists():
            with suppress(ConfigError):  # --set may have repaired it
                if parse(type(self.config), read_document(path)).config == self.config:
                    return
            self.folder.keep_copy(path, f"config_until_{self.state.step}", ".json")
        write_text(path, commented(self.config))

    def _restart_timer(self) -> None:
        minutes = self.config.run.save_minutes
        self._due = time.monotonic() + 60 * minutes if minutes else float("inf")


def _on_cpu(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _on_cpu(inner) for key, inner in value.items()}
    return value.cpu() if isinstance(value, Tensor) else value
