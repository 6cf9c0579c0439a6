"""What one launch of the trainer was asked to do."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from TTS.checkpoint.folder import RunFolder
from TTS.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class Job:
    """The flags of `tts train`, as plain values that the launcher can hand to each rank."""

    config_path: str | None = None
    config_values: dict[str, Any] | None = None  # the keys themselves, in place of a file
    continue_path: str | None = None
    restore_path: str | None = None
    finetune_path: str | None = None
    # The run's folder, in place of a new one under `output_path`. If a run has begun there, it is
    # continued with its own config and the overrides; the fields above only say how to begin.
    folder: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    max_steps: int | None = None
    max_minutes: float | None = None
    # If given, `max_minutes` is for all of the run's launches, and the earlier ones took this long.
    spent_minutes: float | None = None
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
        if not (self.config_path or self.config_values or self.continue_path or self.restore_path):
            raise ConfigError(
                "Give --config_path for a new run, or --continue_path for an old one."
            )
        for flag, value in (("max_steps", self.max_steps), ("max_minutes", self.max_minutes)):
            if value is not None and not value > 0:
                raise ConfigError(f"--{flag} is {value}. Give a number above 0.")

    @property
    def deadline(self) -> float | None:
        """The end of `max_minutes`, on the clock of `time.time`."""
        if self.max_minutes is None:
            return None
        return self.started + 60 * (self.max_minutes - (self.spent_minutes or 0))

    @property
    def out_of_time(self) -> bool:
        return self.deadline is not None and time.time() > self.deadline
