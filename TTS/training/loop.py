"""The training loop. Every rank runs it; only rank 0 has a `Writer`."""

import logging
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from TTS.config.schema import Config
from TTS.data.loader import Batch, Dataset, Loader
from TTS.data.sampler import Step, training_steps
from TTS.errors import TrainingError, listing
from TTS.system import memory
from TTS.system.tuning import StopRequest, release_memory, settled_heap
from TTS.tasks.tacotron.evaluator import Evaluator, own_shard, totals_of
from TTS.training.job import Job
from TTS.training.reporter import Reporter, only_a_warning
from TTS.training.saving import Saver
from TTS.training.schedule import Stage, stage_at
from TTS.training.state import Position
from TTS.training.step import Outcome, Stepper

log = logging.getLogger(__name__)

_MEMORY_CHECK_SECONDS, _MEMORY_WARNING_SECONDS = 2, 600


class Writer(NamedTuple):
    reporter: Reporter
    saver: Saver


@dataclass(kw_only=True)
class Loop:
    job: Job
    config: Config
    position: Position
    dataset: Dataset
    loader: Loader
    stepper: Stepper
    evaluator: Evaluator
    frame_limits: dict[Stage, int]
    writer: Writer | None
    request: StopRequest
    _interrupted: bool = False  # these two are agreed between the ranks
    _out_of_time: bool = False
    _memory_due: float = 0.0
    _bad_clips: dict[str, None] = field(default_factory=dict)

    def run(self) -> None:
        position = self.position
        with self.request.listening(), settled_heap():
            while position.epoch < self.config.training.epochs and not self._must_stop:
                try:
                    whole = self._train_epoch()
                except Exception:  # a lost rank, no memory: the last whole step is worth keeping
                    if self.writer and position.step and not self.stepper.mid_update:
                        with only_a_warning("Saving after the error"):
                            self.writer.saver.save()
                    raise
                if self._interrupted:
                    log.info("Asked to stop: saving step %d.", position.step)
                    self._save()
                elif whole:
                    self._finish_epoch()
                else:
                    self._finish_midway()

    @property
    def _must_stop(self) -> bool:
        enough = self.job.max_steps is not None and self.position.step >= self.job.max_steps
        return enough or self._interrupted or self._out_of_time

    def _train_epoch(self) -> bool:
        """Returns whether the epoch's last step was reached."""
        position, ranks = self.position, self.stepper.ranks
        if position.batch == 0:
            position.r, position.batch_size = stage_at(self.config, position.clock)
        plan = training_steps(
            self.dataset.frames,
            seed=self.config.training.seed,
            epoch=position.epoch,
            batch_size=position.batch_size,
            ranks=ranks.size,
            group_size=self.config.data.batch_group_size,
        )
        if self.writer:
            self.writer.reporter.start_epoch(position, len(plan))
        remaining = plan[position.batch :]
        batches = self.loader.batches(self.dataset, (own_shard(s, ranks.rank) for s in remaining))
        for step in remaining:
            began = time.perf_counter()
            batch = next(batches)
            self._train_step(step, batch, loader_time=time.perf_counter() - began)
            if self._must_stop:
                break
        return position.batch == len(plan)

    def _train_step(self, step: Step, batch: Batch, loader_time: float) -> None:
        position, stepper, began = self.position, self.stepper, time.perf_counter()
        totals = totals_of(self.dataset, step, position.r)
        outcome = stepper.step(
            batch,
            position.r,
            totals,
            position.step + 1,
            weight=float(len(step[stepper.ranks.rank]) > 0),
            frame_limit=self.frame_limits.get(Stage(position.r, position.batch_size)),
            flags=[self.request.made, self.job.out_of_time],
        )
        step_time = time.perf_counter() - began
        self._interrupted, self._out_of_time = outcome.flags
        if stepper.ranks.size == 1:  # nobody to agree with, so no need for another step
            self._interrupted, self._out_of_time = self.request.made, self.job.out_of_time
        position.step += 1
        position.batch += 1
        position.clock += stepper.ranks.size
        if outcome.applied:
            position.add_losses({name: outcome.values[name] for name in stepper.objective.names})
        if self.writer:
            row = {"frames": totals.frames, "step_time": step_time, "loader_time": loader_time}
            row |= memory.usage(stepper.device) | ({} if outcome.applied else {"skipped": True})
            self.writer.reporter.step(position, outcome.values | row)
        self._count_bad_steps(outcome, step)
        if self.writer and not self._must_stop:
            self.writer.saver.save_if_due(position.step)
            self._watch_memory(self.writer.saver)
            if position.step % self.config.run.save_step == 0:
                self.evaluator.show_example(
                    "Train", batch, position.r, position.step, self.writer.reporter
                )

    def _count_bad_steps(self, outcome: Outcome, step: Step) -> None:
        position = self.position
        if outcome.applied:
            position.bad_steps, self._bad_clips = 0, {}
        elif outcome.bad:
            position.bad_steps += 1
            files = [self.dataset.clips[index].entry.audio for index in np.concatenate(step)]
            self._bad_clips |= dict.fromkeys(files)
            log.warning(listing(f"Step {position.step} is not finite, and was skipped:", files, 4))
            if position.bad_steps >= self.config.training.max_bad_steps:
                heading = (
                    f"{position.bad_steps} steps in a row were not finite. Lower lr, use "
                    '"precision": "fp32", or check these clips:'
                )
                raise TrainingError(listing(heading, list(self._bad_clips)))

    def _watch_memory(self, saver: Saver) -> None:
        if time.monotonic() < self._memory_due:
            return
        on_cpu = self.stepper.device.type == "cpu"
        shortage = memory.shortage(self.config.training.memory_limit_gb if on_cpu else None)
        if shortage:
            log.warning(
                "Memory is running out: %s. Saving now, in case the run is killed.", shortage
            )
            release_memory()
            saver.try_save()
        wait = _MEMORY_WARNING_SECONDS if shortage else _MEMORY_CHECK_SECONDS
        self._memory_due = time.monotonic() + wait

    def _finish_epoch(self) -> None:
        position, config, epoch = self.position, self.config.evaluation, self.position.epoch
        last_epoch = epoch + 1 == self.config.training.epochs
        regular = last_epoch or (epoch + 1) % config.eval_every_epochs == 0
        ending = last_epoch or self._must_stop
        if self.writer:
            self.writer.reporter.end_epoch(position, self.stepper.objective.model)
        values = self._evaluate() if regular or ending else {}
        position.start_next_epoch()
        by_cer = config.best_metric == "cer"
        score = values.get("cer" if by_cer else "postnet_loss")
        if self.writer and regular and score is not None:
            self.writer.saver.offer_best(position, score, "cer" if by_cer else f"r{position.r}")
        if ending:
            self._save()
        if regular or ending:
            self._show(epoch, ending=ending)
            release_memory()

    def _finish_midway(self) -> None:
        """This evaluation does not compete for best: an unbroken run would not have had it."""
        self._save()
        self._evaluate()
        self._show(self.position.epoch, ending=True)

    def _evaluate(self) -> dict[str, float]:
        position = self.position
        if not self.config.evaluation.run_eval:
            return position.epoch_means
        values, verdict = self.evaluator.losses(position.r), None
        if self.writer:
            with only_a_warning("The verdict"):
                measures, verdict = self.evaluator.free_running(position.r, position.step)
                values |= measures
            self.writer.reporter.evaluation(position, values, verdict)
        position.last_evaluation = values
        return values

    def _show(self, epoch: int, *, ending: bool) -> None:
        """Figures and test sentences, which come after saving."""
        if self.writer is None or self.request.made:
            return
        (reporter, saver), evaluator = self.writer, self.evaluator
        r, step = self.position.r, self.position.step
        if ending and not saver.folder.best.exists():
            saver.save_best()
        if self.config.evaluation.run_eval:
            batch = next(self.loader.batches(evaluator.dataset, [np.array([0])]))
            evaluator.show_example("Eval", batch, r, step, reporter)
        if epoch > self.config.evaluation.test_delay_epochs:
            evaluator.speak_test_sentences(r, step, reporter)

    def _save(self) -> None:
        if self.writer:
            self.writer.saver.save()
