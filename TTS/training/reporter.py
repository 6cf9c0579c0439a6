"""The console, TensorBoard and metrics.jsonl, on rank 0. A failure here is only a warning."""

import html
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
from rich.progress import BarColumn, Progress, TextColumn
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from TTS.audio.io import peak_normalized
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import MetricsFile
from TTS.config.schema import Config
from TTS.synthesis.pictures import heatmap
from TTS.tasks.tacotron.losses import NAMES
from TTS.training.job import Job
from TTS.training.state import Position

log = logging.getLogger(__name__)


@contextmanager
def only_a_warning(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("%s failed: %s", what, error)


def _losses(values: dict[str, Any]) -> list[str]:
    return [name for name in values if name in NAMES or name.endswith("_loss")]


class Reporter:
    def __init__(self, folder: RunFolder, config: Config, job: Job, step: int) -> None:
        self.folder, self.config, self.job = folder, config, job
        self._metrics = MetricsFile(folder.metrics, step)
        self._board = SummaryWriter(str(folder.path), purge_step=step + 1 if step else 0)
        if config.run.run_description:
            self._board.add_text(
                "description", f"<pre>{html.escape(config.run.run_description)}</pre>"
            )
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[left]}")
        self._bar = Progress(*columns, transient=True, auto_refresh=False)
        self._task = self._bar.add_task("Starting", left="")
        if sys.stdout.isatty():
            self._bar.start()
        self._first_step, self._began = step, time.monotonic()
        self._epoch_began, self._epoch_steps = self._began, 1

    def close(self) -> None:
        with only_a_warning("Closing the reports"):
            if self._bar.live.is_started:
                self._bar.stop()
            self._metrics.close()
            self._board.close()

    def start_epoch(self, position: Position, steps: int) -> None:
        self._epoch_began, self._epoch_steps = time.monotonic(), steps
        log.info("\n > EPOCH: %d/%d", position.epoch, self.config.training.epochs)
        log.info(" > Number of output frames: %d (batch size %d)", position.r, position.batch_size)

    def _time_left(self, position: Position) -> str:
        """At this launch's pace, until the first of the run's limits."""
        steps = (self.config.training.epochs - position.epoch) * self._epoch_steps - position.batch
        if self.job.max_steps:
            steps = min(steps, self.job.max_steps - position.step)
        seconds = steps * (time.monotonic() - self._began) / (position.step - self._first_step)
        if self.job.max_minutes:
            seconds = min(seconds, self.job.started + 60 * self.job.max_minutes - time.time())
        return f"{timedelta(seconds=round(min(max(seconds, 0), 1e10)))} left"

    def step(self, position: Position, values: dict[str, Any]) -> None:
        run, step = self.config.run, position.step
        with only_a_warning("Reporting a step"):
            left, place = self._time_left(position), f"{position.batch}/{self._epoch_steps}"
            if self._bar.live.is_started:
                label = f"Epoch {position.epoch}, step {place}, loss {values['loss']:.4f}"
                done = {"completed": position.batch, "total": self._epoch_steps}
                self._bar.update(self._task, description=label, left=left, refresh=True, **done)  # type: ignore[arg-type]
            if step % run.print_step == 0:
                shown = "  ".join(f"{name} {values[name]:.4f}" for name in _losses(values))
                pace = f"{values['step_time']:.2f} s a step -- lr {values['lr']:.2g} -- {left}"
                log.info("   --> STEP: %s -- GLOBAL_STEP: %d -- %s", place, step, pace)
                log.info("     | > %s", shown)
            self._row("train", position, values)
            if step % run.tb_plot_step == 0:
                self._scalars("TrainIterStats", values, step)

    def end_epoch(self, position: Position, model: nn.Module) -> None:
        seconds = time.monotonic() - self._epoch_began
        log.info(
            "   --> TRAIN PERFORMANCE -- EPOCH TIME: %.2f sec -- GLOBAL_STEP: %d",
            seconds,
            position.step,
        )
        with only_a_warning("Reporting an epoch"):
            self._scalars(
                "TrainEpochStats", position.epoch_means | {"epoch_time": seconds}, position.step
            )
            if self.config.run.tb_model_param_stats:
                for name, weight in model.named_parameters():
                    self._board.add_histogram(
                        f"Weights/{name}", weight.detach().cpu(), position.step
                    )

    def evaluation(self, position: Position, values: dict[str, float], verdict: str | None) -> None:
        lines = [" > EVALUATION", "  --> EVAL PERFORMANCE"]
        for name in (*_losses(values), "cer"):
            if name in values:
                change = values[name] - position.last_evaluation.get(name, values[name])
                lines.append(f"     | > avg_{name}: {values[name]:.5f} ({change:+.5f})")
        if verdict:
            lines.append(
                f" > VERDICT: {verdict} (coverage {values['coverage']:.0%}, monotonicity "
                f"{values['monotonicity']:.0%}, focus {values['focus']:.0%}, stop rate "
                f"{values['stop_rate']:.0%}, length ratio {values['length_ratio']:.2f})"
            )
        log.info("\n".join(lines))
        with only_a_warning("Reporting an evaluation"):
            self._row("eval", position, values | {"verdict": verdict})
            self._scalars("EvalStats", values, position.step)

    def image(self, tag: str, values: np.ndarray, step: int) -> None:
        self._board.add_image(tag, heatmap(values), step, dataformats="HWC")

    def audio(self, tag: str, wave: np.ndarray, step: int) -> None:
        self._board.add_audio(tag, peak_normalized(wave), step, self.config.audio.sample_rate)

    def _row(self, phase: str, position: Position, values: dict[str, Any]) -> None:
        place = {"phase": phase, "step": position.step, "epoch": position.epoch, "r": position.r}
        self._metrics.add(place | values | {"time": round(time.time(), 3)})

    def _scalars(self, group: str, values: dict[str, Any], step: int) -> None:
        for name, value in values.items():
            self._board.add_scalar(f"{group}/{name}", value, step)
