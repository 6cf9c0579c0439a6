"""What a launch was asked to do, and the config and checkpoint that follow from it."""

import logging
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.format import Checkpoint, ForeignCheckpoint
from TTS.config.load import load_config, parse_config
from TTS.config.schema import Config
from TTS.errors import CheckpointError, ConfigError
from TTS.legacy.configs import config_after
from TTS.legacy.open import open_weights

log = logging.getLogger(__name__)

Mode = Literal["new", "continue", "restore", "finetune"]


@dataclass(frozen=True, kw_only=True)
class Job:
    config_path: str | None = None
    continue_path: str | None = None
    restore_path: str | None = None
    finetune_path: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    max_steps: int | None = None
    max_minutes: float | None = None
    started: float = field(default_factory=time.time)  # restarts do not renew the time limit

    def __post_init__(self) -> None:
        if sum(map(bool, (self.continue_path, self.restore_path, self.finetune_path))) > 1:
            raise ConfigError(
                "Give only one of --continue_path, --restore_path and --finetune_path."
            )
        if self.continue_path and self.config_path:
            own = RunFolder(Path(self.continue_path)).config
            if Path(self.config_path).resolve() != own.resolve():
                raise ConfigError(
                    "--continue_path uses the run's own config.json. Leave out --config_path and "
                    "change keys with --set, or start a new folder with --restore_path."
                )
        if not (self.config_path or self.continue_path or self.restore_path):
            raise ConfigError(
                "Give --config_path for a new run, or --continue_path for an old one."
            )
        for flag, value in (("max_steps", self.max_steps), ("max_minutes", self.max_minutes)):
            if value is not None and not value > 0:
                raise ConfigError(f"--{flag} is {value}. Give a number above 0.")

    @property
    def mode(self) -> Mode:
        if self.continue_path:
            return "continue"
        return "restore" if self.restore_path else "finetune" if self.finetune_path else "new"

    @property
    def out_of_time(self) -> bool:
        return self.max_minutes is not None and time.time() > self.started + 60 * self.max_minutes


@dataclass(frozen=True)
class Start:
    mode: Mode
    config: Config
    checkpoint: Checkpoint | None

    def to_dict(self) -> dict[str, Any]:
        checkpoint = self.checkpoint and self.checkpoint.to_dict()
        return {"mode": self.mode, "config": self.config.to_dict(), "checkpoint": checkpoint}

    @classmethod
    def from_dict(cls, sent: dict[str, Any]) -> "Start":
        checkpoint = sent["checkpoint"] and Checkpoint.from_dict(sent["checkpoint"], "rank 0")
        return cls(sent["mode"], parse_config(sent["config"]), checkpoint)


def continued_folder(job: Job) -> RunFolder:
    folder = RunFolder(Path(job.continue_path or ""))
    if not folder.path.is_dir() or not (folder.config.exists() or folder.steps()):
        raise CheckpointError(
            f"--continue_path: {folder.path} is not a run folder. Give the folder that holds "
            "config.json and the checkpoints; a single checkpoint goes to --restore_path."
        )
    if not folder.metrics.exists():  # refuse another trainer's folder before writing to it
        for path in folder.path.glob("*.pth"):
            raise ForeignCheckpoint(path)
        folder.newest()
    return folder


def resolve(job: Job, folder: RunFolder | None) -> Start:
    """`folder` is the locked folder of a run to continue."""
    config_path, checkpoint = job.config_path and Path(job.config_path), None
    if folder is not None:
        config_path = folder.config if folder.config.exists() else None
        if found := folder.newest(set_aside=True):
            path, checkpoint = found
            log.info("Continuing from step %d (%s).", checkpoint.step, path)
        else:
            log.info("%s has no checkpoint yet: starting it from step 0.", folder.path)
    elif source := job.restore_path or job.finetune_path:
        checkpoint = open_weights(Path(source), job.config_path, job.overrides, new_run=True)
        verb = "Restoring" if job.restore_path else "Fine-tuning the weights of"
        log.info("%s step %d from %s.", verb, checkpoint.step, source)
    if config_path and checkpoint and folder is None:
        return Start(
            job.mode,
            config_after(checkpoint.spec.config, Path(config_path), job.overrides),
            checkpoint,
        )
    if config_path:
        return Start(job.mode, load_config(config_path, job.overrides), checkpoint)
    assert checkpoint is not None
    stored = checkpoint.spec.config.to_dict()
    stored["reinit_layers"] = []  # those have had their effect
    return Start(job.mode, parse_config(stored, job.overrides), checkpoint)
