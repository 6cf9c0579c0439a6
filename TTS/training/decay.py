"""Deciding when a run's learning rate begins its final fall, and at which step the run ends.

A plan is a `Decay` in the run's state. Rank 0 makes it when it is due, the other ranks are told,
and it is saved at once. From then on the rate depends on the step alone, so a resume is exact
even if the plan came from a clock.
"""

import copy
import logging
import math
import time
from dataclasses import replace

from TTS.config.root import RootConfig
from TTS.training.job import Job
from TTS.training.state import Cause, Decay, TrainState
from TTS.training.task import Task

log = logging.getLogger(__name__)

_STEPS_FOR_A_PACE = 3
_PACE_MARGIN = 0.97  # a plan fills this share of the time left, so a small delay needs no new one
_CLOSING_SHARE = 0.02  # of the time limit is kept for the end, besides the longest evaluation
_WORTH_STRETCHING = 0.03  # a decay is made longer once the launch gains this share of its steps
_AS_GOOD_AS_OVER = 0.05  # below this factor on the rate, a decay is not planned again
_SECONDS_WORTH_GOING_ON = 8  # a launch takes about this long


class DecayPlanner:
    """Watches the run's limits and its evaluations, on rank 0."""

    def __init__(self, job: Job, config: RootConfig, task: Task, state: TrainState) -> None:
        self.job, self.task, self.state = job, task, state
        self.share, self.patience = config.optimizer.lr_decay_share, config.evaluation.patience
        self.epochs = config.training.epochs
        self._ahead = copy.deepcopy(state)  # walks through the coming epochs, to count their steps
        self._first_step = state.step + 1  # of this launch; it is slow, so the pace leaves it out
        self._first_step_ended = 0.0
        self._longest_evaluation = 0.0

    def review_stored_plan(self) -> None:
        """Drop the plan of an earlier launch if the limit behind it has moved on."""
        decay, job = self.state.decay, self.job
        if decay is None:
            return
        if decay.cause == "patience":
            holds = self._patience_is_spent()
        elif not self.share:
            holds = False
        elif decay.cause == "steps":
            holds = self._end_by_steps(decay.end) is not None
        elif decay.concluded:
            is_restarted = job.deadline == decay.deadline
            holds = is_restarted or self._has_had_its_time(decay)
        else:
            holds = (job.max_minutes or 0) <= (decay.max_minutes or 0)
        if not holds:
            log.info("The run now goes on past step %d, so its rate returns to full.", decay.end)
            self.state.decay = None

    def _has_had_its_time(self, decay: Decay) -> bool:
        """Whether a limit for all launches has hardly grown since the run ended within it."""
        job = self.job
        if job.spent_minutes is None or job.max_minutes is None or decay.max_minutes is None:
            return False
        return 60 * (job.max_minutes - decay.max_minutes) < _SECONDS_WORTH_GOING_ON

    def note_evaluation(self, seconds: float) -> None:
        self._longest_evaluation = max(self._longest_evaluation, seconds)

    def propose(self) -> Decay | None:
        """A new plan to follow the coming step, if one is due. It is asked before every step."""
        current, start = self.state.decay, self.state.step + 1
        # A plan is due if the run will end by the horizon. Without a decay, that is the end for
        # which the last share begins now. With one, it is the step before the planned end.
        horizon = current.end - 1 if current else math.floor(start / (1 - self.share) + 1e-9)
        ends: dict[Cause, int | None] = {}
        if self.share:
            ends = {"steps": self._end_by_steps(horizon), "time": self._end_by_time(horizon)}
        if current is None and self._patience_is_spent():
            ends["patience"] = horizon
        due = {cause: max(end, start) for cause, end in ends.items() if end is not None}
        if not due:
            return self._stretched(current) if current else None
        cause = min(due, key=due.__getitem__)
        height = current.factor(start) if current else 1.0
        if current and cause == "time" and height < _AS_GOOD_AS_OVER:
            return None
        return Decay(start, due[cause], cause, height, self.job.max_minutes, self.job.deadline)

    def announce(self, decay: Decay) -> None:
        if (earlier := self.state.decay) and earlier.cause == decay.cause == "time":
            return  # A drifting pace may correct the plan dozens of times.
        if decay.cause == "patience":
            stale = self.state.stale_evaluations
            log.info(" > The score has not improved for %d evaluations, so the run ends.", stale)
        if decay.end > decay.start:
            reason = ", to fit the time limit" if decay.cause == "time" else ""
            log.info(" > The rate now falls until the last step, %d%s.", decay.end, reason)

    def _stretched(self, current: Decay) -> Decay | None:
        """A longer plan, if the machine has become faster since this job planned by its clock."""
        step, fitting = self.state.step, self._steps_that_fit()
        if current.cause != "time" or current.deadline != self.job.deadline or fitting is None:
            return None
        height, end = current.factor(step + 1), step + int(_PACE_MARGIN * fitting)
        least_gain = _WORTH_STRETCHING * (current.end - self._first_step)
        if height < _AS_GOOD_AS_OVER or end - current.end <= least_gain:
            return None
        plan = replace(current, start=step + 1, end=end, height=height)
        if (last_step := self._end_by_steps(end)) is not None:
            return replace(plan, end=last_step, cause="steps")
        return plan

    def _patience_is_spent(self) -> bool:
        return self.patience is not None and self.state.stale_evaluations >= self.patience

    def _end_by_steps(self, horizon: int) -> int | None:
        """The last step that `epochs` and `--max_steps` allow, unless it is past the horizon."""
        ahead = self._ahead
        while ahead.epoch < self.epochs and ahead.step <= horizon:
            steps = len(self.task.plan(ahead).steps) - ahead.batch
            ahead.step += steps
            ahead.clock += steps * self.task.updater.ranks.size
            ahead.start_next_epoch()
        end = min(ahead.step, self.job.max_steps or ahead.step)
        return end if end <= horizon else None

    def _end_by_time(self, horizon: int) -> int | None:
        """The last step that fits `--max_minutes` at this pace, unless it is past the horizon."""
        step, fitting = self.state.step, self._steps_that_fit()
        if fitting is None or step + int(fitting) > horizon:
            return None
        return step + int(_PACE_MARGIN * fitting)

    def _steps_that_fit(self) -> float | None:
        """Before `--max_minutes` are over. It is None with no such limit, or no pace as yet."""
        job, step = self.job, self.state.step
        if step == self._first_step:
            self._first_step_ended = time.time()
        timed_steps = step - self._first_step
        if job.deadline is None or job.max_minutes is None or timed_steps < _STEPS_FOR_A_PACE:
            return None
        seconds_per_step = (time.time() - self._first_step_ended) / timed_steps
        closing = self._longest_evaluation + _CLOSING_SHARE * 60 * job.max_minutes
        return (job.deadline - closing - time.time()) / max(seconds_per_step, 1e-6)
