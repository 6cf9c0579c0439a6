"""Training from Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from TTS import console
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import read_metrics
from TTS.distributed.launcher import LaunchOptions
from TTS.synthesis.voice import Voice
from TTS.tasks.table import run_job
from TTS.training.job import Job


@dataclass(frozen=True)
class Run:
    """A run folder."""

    path: Path

    @property
    def checkpoints(self) -> list[Path]:
        """The run's numbered checkpoints, oldest first."""
        folder = RunFolder(Path(self.path))
        return [folder.checkpoint(step) for step in folder.steps()]

    def metrics(self) -> list[dict[str, Any]]:
        return read_metrics(RunFolder(Path(self.path)).metrics)

    def voice(self) -> Voice:
        """The voice of the newest checkpoint."""
        return Voice.load(self.path)


def train(
    config_path: str | Path | None = None,
    *,
    continue_path: str | Path | None = None,
    restore_path: str | Path | None = None,
    finetune_path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    nproc: int = 1,
    max_restarts: int = 0,
) -> Run:
    """Train in this process or, with several ranks or restarts, in new ones.

    The arguments are the command line's flags; `overrides` maps dotted keys to values.
    Raises `TTSError` where the command would print an error.
    """
    job = Job(
        config_path=str(config_path or ""),
        continue_path=str(continue_path or ""),
        restore_path=str(restore_path or ""),
        finetune_path=str(finetune_path or ""),
        overrides=dict(overrides or {}),
        max_steps=max_steps,
        max_minutes=max_minutes,
    )
    with console.printing():
        alone = nproc == 1 and max_restarts == 0
        path = run_job(job, None if alone else LaunchOptions(nproc, max_restarts))
    assert path is not None, "only rank 0 of the first machine has a run folder"
    return Run(path)
