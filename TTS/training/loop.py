"""The training loop. Every rank runs it, and rank 0 also has a `RunWriter`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from TTS.config.root import RootConfig
from TTS.errors import TrainingError, listing
from TTS.system import memory
from TTS.system.out_of_memory import is_out_of_memory
from TTS.system.signals import Abandoned, StopRequest
from TTS.system.tuning import release_memory, settled_heap
from TTS.training.job import Job
from TTS.training.reporter import only_a_warning
from TTS.training.result import Ending
from TTS.training.run_writer import RunWriter
from TTS.training.state import Decay, TrainState
from TTS.training.task import Task
from TTS.training.updater import Outcome, Votes

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Loop:
    """Takes a task from `state` to the first of the run's limits. `run.py` builds one."""

    job: Job
    config: RootConfig
    task: Task
    state: TrainState
    stop_request: StopRequest
    writer: RunWriter | None
    _interrupted: bool = False  # these two are agreed between the ranks
    _out_of_time: bool = False
    _last_evaluation: float = field(default_factory=time.monotonic)
    _suspect_files: dict[str, None] = field(default_factory=dict)  # an ordered set

    def run(self) -> Ending:
        with self.stop_request.listening(), settled_heap(), self._saving_on_error():
            while True:
                epoch_is_whole = self._train_epoch()
                if not self._interrupted:
                    self._pause(epoch_is_whole)
                if self._interrupted and self.writer:
                    log.info("Asked to stop: saving step %d.", self.state.step)
                    self.writer.saver.save_patiently()
                if self._must_stop or self.state.epoch >= self.config.training.epochs:
                    return self._ending()

    def _ending(self) -> Ending:
        if self._interrupted:
            return "stopped"
        if self.state.decay and self.state.decay.concluded:
            return self.state.decay.cause
        return "time" if self._out_of_time else "steps"

    def _train_epoch(self) -> bool:
        """Train on the rest of this epoch. Returns whether its last step was reached."""
        state, epoch = self.state, self.task.plan(self.state)
        state.stage = epoch.stage
        if self.writer:
            self.writer.reporter.start_epoch(state, epoch)
        batches = self.task.batches(epoch.steps[state.batch :], state)
        while state.batch < len(epoch.steps) and not self._must_stop:
            began = time.perf_counter()
            batch = next(batches)
            self._train_step(batch, loader_time=time.perf_counter() - began)
        return state.batch == len(epoch.steps)

    def _train_step(self, batch: Any, loader_time: float) -> None:
        state, updater, writer = self.state, self.task.updater, self.writer
        proposal = writer.planner.propose() if writer else None
        began = time.perf_counter()
        outcome, notes = self._update(batch, self._votes(proposal))
        timing = {"step_time": time.perf_counter() - began, "loader_time": loader_time}
        state.step += 1
        state.batch += 1
        state.clock += updater.ranks.size
        if outcome.applied:
            state.add_losses(outcome.losses)
        # A rank that is alone can act on a signal that came during this very step.
        votes = outcome.votes if updater.ranks.size > 1 else self._votes(proposal)
        self._interrupted, self._out_of_time = votes.stop, votes.out_of_time
        if writer:
            writer.reporter.step(state, outcome, notes | timing | memory.usage(updater.device))
        if votes.new_decay:
            self._adopt(proposal)
        self._count_bad_steps(outcome, batch)
        if writer and not self._must_stop:
            writer.after_step(batch, save_now=votes.new_decay)

    def _pause(self, epoch_is_whole: bool) -> None:
        """Between epochs and at the run's end: evaluate if it is due, save, and show samples."""
        state, writer, began = self.state, self.writer, time.monotonic()
        epoch, schedule = state.epoch, self.config.evaluation
        last_epoch = epoch_is_whole and epoch + 1 == self.config.training.epochs
        regular = last_epoch or (epoch_is_whole and self._evaluation_is_due())
        ending = last_epoch or self._must_stop
        if writer and epoch_is_whole:
            writer.reporter.end_epoch(state, self.task.updater.main.model)
        if not (regular or ending):
            state.start_next_epoch()
            return
        if writer:
            self.task.settle(state)
        if writer and not epoch_is_whole:
            writer.saver.save_patiently()
        values = self.task.evaluate(state) if schedule.run_eval else state.epoch_means
        with suppress(Abandoned):  # the run is then saved as it stands, and evaluates on resuming
            if writer and schedule.run_eval:
                values = writer.complete_evaluation(values)
            if epoch_is_whole:
                state.start_next_epoch()
            planned_end = ending and self._conclude_decay()
            if writer:
                # An unplanned stop does not compete: an unbroken run would not have evaluated here.
                if regular or planned_end:
                    writer.offer_best(values)
                if ending and (epoch_is_whole or planned_end):
                    writer.saver.save_patiently()
                writer.show_samples(epoch, ending=ending)
                writer.planner.note_evaluation(time.monotonic() - began)
        release_memory()
        self._last_evaluation = time.monotonic()
        self._interrupted = self.task.updater.ranks.any(self.stop_request.made)

    def _evaluation_is_due(self) -> bool:
        schedule = self.config.evaluation
        if (self.state.epoch + 1) % schedule.eval_every_epochs:
            return False
        if schedule.eval_minutes is None:
            return True
        waited = time.monotonic() - self._last_evaluation
        return self.task.updater.ranks.any(waited >= 60 * schedule.eval_minutes)

    @property
    def _must_stop(self) -> bool:
        limits = (self.job.max_steps, self.state.decay.end if self.state.decay else None)
        at_limit = any(self.state.step >= limit for limit in limits if limit is not None)
        return at_limit or self._interrupted or self._out_of_time

    def _votes(self, proposal: Decay | None) -> Votes:
        return Votes(self.stop_request.made, self.job.out_of_time, new_decay=proposal is not None)

    def _update(self, batch: Any, votes: Votes) -> tuple[Outcome, dict[str, float]]:
        """Make the coming step, in smaller pieces if it does not fit in memory."""
        state, updater, step = self.state, self.task.updater, self.state.step + 1
        rate_factor = state.decay.factor(step) if state.decay else 1.0
        while True:
            try:
                with updater.step(step, rate_factor=rate_factor, votes=votes) as outcome:
                    notes = self.task.train_step(batch, state)
                return outcome, notes
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                if not (updater.may_repeat and self.task.split_further(batch, state)):
                    raise TrainingError(
                        f"Memory ran out in step {step}. Continue the run with a smaller batch, "
                        "or with memory_limit_gb set to what is really free."
                    ) from None
            log.warning("Memory ran out in step %d, so batches are now split further.", step)
            memory.release_cached(updater.device)

    def _adopt(self, proposal: Decay | None) -> None:
        """Every rank takes the decay that rank 0 has proposed."""
        if self.writer and proposal:
            self.writer.planner.announce(proposal)
            self.state.decay = proposal  # first, so that it is saved even if a rank is lost now
        self.state.decay = Decay(**self.task.updater.ranks.broadcast(proposal and asdict(proposal)))

    def _conclude_decay(self) -> bool:
        """Returns whether the run is ending as a decay planned it."""
        decay = self.state.decay
        if decay is None:
            return False
        fell_behind = decay.cause == "time" and self._out_of_time
        decay.concluded = self.state.step >= decay.end or fell_behind
        return decay.concluded

    def _count_bad_steps(self, outcome: Outcome, batch: Any) -> None:
        state = self.state
        if outcome.applied:
            state.bad_steps, self._suspect_files = 0, {}
        elif outcome.bad:
            state.bad_steps += 1
            files = self.task.files_of(batch)
            self._suspect_files |= dict.fromkeys(files)
            log.warning(listing(f"Step {state.step} is not finite, and was skipped:", files, 4))
            if state.bad_steps >= self.config.training.max_bad_steps:
                heading = (
                    f"{state.bad_steps} steps in a row were not finite. Lower lr, use "
                    '"precision": "fp32", or check these clips:'
                )
                raise TrainingError(listing(heading, list(self._suspect_files)))

    @contextmanager
    def _saving_on_error(self) -> Iterator[None]:
        """Whatever goes wrong, such as a lost rank, the last whole step is worth keeping."""
        try:
            yield
        except Exception:
            if self.writer and self.state.step and not self.task.updater.mid_update:
                with only_a_warning("Saving after the error"):
                    self.writer.saver.save()
            raise
