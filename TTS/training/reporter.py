"""The console, TensorBoard and metrics.jsonl, on rank 0. A failure here is only a warning."""

import html
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import numpy as np
from rich.progress import BarColumn, Progress, TextColumn
from torch import nn
from torch.utils.tensorboard import summary

from TTS import console
from TTS.audio.io import peak_normalized
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import MetricsFile
from TTS.config.root import RootConfig
from TTS.synthesis.pictures import heatmap
from TTS.training.board import Board
from TTS.training.job import Job
from TTS.training.result import RunProgress
from TTS.training.state import TrainState
from TTS.training.task import Epoch, Findings
from TTS.training.updater import Outcome

log = logging.getLogger(__name__)

_HISTOGRAM_BINS = 64
_SECONDS_BETWEEN_PROGRESS = 1
_LONGEST_WAIT_SECONDS = 1e10  # what a timedelta can still hold


@contextmanager
def only_a_warning(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("%s failed: %s", what, error)


class Reporter:
    """The loop reports steps and evaluations to it, and a task gives it `image` and `audio`."""

    def __init__(
        self,
        folder: RunFolder,
        config: RootConfig,
        job: Job,
        step: int,
        on_progress: Callable[[RunProgress], object] | None = None,
    ) -> None:
        self._on_progress, self._progress_due = on_progress, 0.0
        self._verdict: str | None = None
        self.folder, self.config, self.job = folder, config, job
        self._metrics = MetricsFile(folder.metrics, step)
        self._board = Board(folder.path, first_step=step + 1 if step else 0)
        if config.run.run_description:
            text = f"<pre>{html.escape(config.run.run_description)}</pre>"
            self._board.add(summary.text("description", text), step)
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[left]}")
        self._bar = Progress(*columns, transient=True, auto_refresh=False)
        self._bar_row = self._bar.add_task("Starting", left="")
        if console.may_draw_a_bar(sys.stdout):
            self._bar.start()
        self._first_step, self._began = step, time.monotonic()
        self._epoch_began, self._epoch_steps = self._began, 1

    def close(self) -> None:
        self._metrics.close()
        self._board.close()
        if self._bar.live.is_started:
            with suppress(OSError):  # the terminal may be gone
                self._bar.stop()

    def start_epoch(self, state: TrainState, epoch: Epoch) -> None:
        self._epoch_began, self._epoch_steps = time.monotonic(), len(epoch.steps)
        log.info("\n > EPOCH: %d/%d", state.epoch, self.config.training.epochs)
        if epoch.headline:
            log.info(" > %s", epoch.headline)

    def step(self, state: TrainState, outcome: Outcome, notes: dict[str, float]) -> None:
        run, step = self.config.run, state.step
        values = outcome.losses | outcome.diagnostics | notes
        if not outcome.applied:
            values["skipped"] = True
        with only_a_warning("Reporting a step"):
            self._row("train", state, values)
            if step % run.tb_plot_step == 0:
                self._scalars("TrainIterStats", values, step)
            seconds_left, place = self._seconds_left(state), f"{state.batch}/{self._epoch_steps}"
            left = f"{timedelta(seconds=round(seconds_left))} left"
            if self._on_progress and time.monotonic() > self._progress_due:
                self._progress_due = time.monotonic() + _SECONDS_BETWEEN_PROGRESS
                self._on_progress(RunProgress(step, seconds_left, self._verdict))
            if step % run.print_step == 0:
                pace = f"{values['step_time']:.2f} s a step -- lr {values.get('lr', 0):.2g}"
                log.info("   --> STEP: %s -- GLOBAL_STEP: %d -- %s -- %s", place, step, pace, left)
                log.info("     | > %s", _in_one_line(outcome.losses))
            if self._bar.live.is_started:
                loss = f", loss {values['loss']:.4f}" if "loss" in values else ""
                with suppress(OSError):
                    self._bar.update(
                        self._bar_row,
                        description=f"Epoch {state.epoch}, step {place}{loss}",
                        completed=state.batch,
                        total=self._epoch_steps,
                        left=left,
                        refresh=True,
                    )

    def end_epoch(self, state: TrainState, model: nn.Module) -> None:
        seconds, step = time.monotonic() - self._epoch_began, state.step
        log.info(
            "   --> TRAIN PERFORMANCE -- EPOCH TIME: %.2f sec -- GLOBAL_STEP: %d", seconds, step
        )
        log.info("     | > mean %s", _in_one_line(state.epoch_means))
        with only_a_warning("Reporting an epoch"):
            self._scalars("TrainEpochStats", state.epoch_means | {"epoch_time": seconds}, step)
            if self.config.run.tb_model_param_stats:
                for name, weight in model.named_parameters():
                    values = weight.detach().cpu().numpy()
                    self._board.add(
                        summary.histogram(f"Weights/{name}", values, _HISTOGRAM_BINS), step
                    )

    def evaluation(self, state: TrainState, losses: dict[str, float], findings: Findings) -> None:
        self._verdict = findings.verdict
        lines = [" > EVALUATION", "  --> EVAL PERFORMANCE"]
        for name, value in (losses | findings.scores).items():
            change = value - state.last_evaluation.get(name, value)
            lines.append(f"     | > avg_{name}: {value:.5f} ({change:+.5f})")
        if findings.verdict:
            lines.append(f" > VERDICT: {findings.verdict} ({findings.grounds})")
        if findings.remark:
            lines.append(f"   {findings.remark}")
        log.info("\n".join(lines))
        values = losses | findings.measures | findings.scores
        with only_a_warning("Reporting an evaluation"):
            self._row("eval", state, values | {"verdict": findings.verdict})
            self._scalars("EvalStats", values, state.step)

    def image(self, tag: str, values: np.ndarray, step: int) -> None:
        """Show (time, rows) as a heat map."""
        self._board.add(summary.image(tag, heatmap(values), dataformats="HWC"), step)

    def audio(self, tag: str, wave: np.ndarray, step: int) -> None:
        sample_rate = self.config.audio.sample_rate
        self._board.add(summary.audio(tag, peak_normalized(wave), sample_rate), step)

    def _seconds_left(self, state: TrainState) -> float:
        """At this launch's pace, until the first of the run's limits."""
        steps = (self.config.training.epochs - state.epoch) * self._epoch_steps - state.batch
        for last_step in (self.job.max_steps, state.decay and state.decay.end):
            if last_step:
                steps = min(steps, last_step - state.step)
        seconds = steps * (time.monotonic() - self._began) / (state.step - self._first_step)
        if self.job.deadline:
            seconds = min(seconds, self.job.deadline - time.time())
        return min(max(seconds, 0), _LONGEST_WAIT_SECONDS)

    def _row(self, phase: str, state: TrainState, values: dict[str, Any]) -> None:
        place = {"phase": phase, "step": state.step, "epoch": state.epoch, **state.stage}
        self._metrics.add(place | values | {"time": round(time.time(), 3)})

    def _scalars(self, group: str, values: dict[str, Any], step: int) -> None:
        for name, value in values.items():
            self._board.add(summary.scalar(f"{group}/{name}", value), step)


def _in_one_line(losses: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.4f}" for name, value in losses.items())
