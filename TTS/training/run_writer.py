"""The duties that rank 0 has beside training: reports, checkpoints, the best model and samples."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from TTS.config.root import RootConfig
from TTS.system import memory
from TTS.system.signals import StopRequest
from TTS.system.tuning import release_memory
from TTS.training.best import BestModel
from TTS.training.decay import DecayPlanner
from TTS.training.reporter import Reporter, only_a_warning
from TTS.training.saving import Saver
from TTS.training.state import TrainState
from TTS.training.task import Findings, Task

log = logging.getLogger(__name__)

_MEMORY_CHECK_SECONDS, _MEMORY_WARNING_SECONDS = 2, 600


@dataclass(kw_only=True)
class RunWriter:
    """The loop calls it after each step and evaluation. It never talks to the other ranks."""

    config: RootConfig
    task: Task
    state: TrainState
    stop_request: StopRequest
    reporter: Reporter
    saver: Saver
    best: BestModel
    planner: DecayPlanner
    _memory_check_due: float = 0.0

    def after_step(self, batch: Any, *, save_now: bool) -> None:
        if save_now or self.saver.is_due(self.state.step):
            self.saver.try_save()
        self._watch_memory()
        if self.state.step % self.config.run.save_step == 0:
            with only_a_warning("The example figures"):
                self.task.show_batch(batch, self.state, self.reporter)

    def complete_evaluation(self, losses: dict[str, float]) -> dict[str, float]:
        """Add the task's findings to the held-out losses, and report both."""
        findings = Findings()
        with self.stop_request.cutting_short(), only_a_warning("The verdict"):
            findings = self.task.judge(self.state)
        self.reporter.evaluation(self.state, losses, findings)
        self.state.last_evaluation = losses | findings.measures | findings.scores
        return self.state.last_evaluation

    def offer_best(self, values: dict[str, float]) -> None:
        criterion = self.task.criterion(self.state)
        if criterion.name in values:
            self.best.offer(values[criterion.name], criterion.scale)

    def show_samples(self, epoch: int, *, ending: bool) -> None:
        if ending:
            self.best.ensure_one_exists()
        with self.stop_request.cutting_short(), only_a_warning("The samples"):
            self.task.show_samples(self.state, epoch, self.reporter)

    def _watch_memory(self) -> None:
        if time.monotonic() < self._memory_check_due:
            return
        on_cpu = self.task.updater.device.type == "cpu"
        shortage = memory.shortage(self.config.training.memory_limit_gb if on_cpu else None)
        if shortage:
            log.warning(
                "Memory is running out: %s. Saving now, in case the run is killed.", shortage
            )
            release_memory()
            self.saver.try_save()
        wait = _MEMORY_WARNING_SECONDS if shortage else _MEMORY_CHECK_SECONDS
        self._memory_check_due = time.monotonic() + wait
