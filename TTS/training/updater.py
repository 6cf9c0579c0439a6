"""One training step of any model, on every rank: from losses to new weights, or to none."""

import copy
import gc
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from TTS.checkpoint.envelope import Envelope, load_weights
from TTS.config.sections.training import LoopConfig
from TTS.distributed.group import Ranks
from TTS.errors import CheckpointError
from TTS.system import precision
from TTS.system.device import send
from TTS.training.learner import Learner
from TTS.training.optim.optimizers import learning_rate


class Loss(NamedTuple):
    """The result of one forward pass."""

    total: Tensor  # what is minimised
    values: Mapping[str, Tensor]  # scalars to report, under the same names on every rank


class Votes(NamedTuple):
    """Wishes that ride along with a step's losses. Each comes back true if it was on any rank."""

    stop: bool = False
    out_of_time: bool = False
    new_decay: bool = False


NO_VOTES = Votes()


@dataclass
class Outcome:
    """What a step came to. It is the same on every rank."""

    votes: Votes
    losses: dict[str, float] = field(default_factory=dict)
    diagnostics: dict[str, float] = field(default_factory=dict)  # gradient norms and rates
    applied: bool = True  # false if any learner's update was skipped
    bad: bool = False  # skipped, and not just because the fp16 loss scale was too high


class Updater:
    """Seeds, accumulates, scales, clips, checks and applies the updates of a task's learners.

    The loop opens `with updater.step(...)`, and inside it the task calls `update` for each learner
    that moves. The first of `learners` is the main one, whose weights synthesis uses. A step
    updates it last: until then, an error undoes the whole step.
    """

    def __init__(
        self, learners: dict[str, Learner], config: LoopConfig, ranks: Ranks, device: torch.device
    ) -> None:
        self.learners, self.config, self.ranks, self.device = learners, config, ranks, device
        self.main = next(iter(learners.values()))
        if config.precision == "fp16":
            for learner in learners.values():
                learner.scaler = torch.amp.GradScaler(device.type)
        self.mid_update = False  # while true, the weights belong to no step and must not be saved
        self.may_repeat = True  # false once this step has reached other ranks or an optimiser
        self._step, self._rate_factor = 0, 1.0
        self._outcome = Outcome(NO_VOTES)
        self._backups: list[tuple[Learner, dict[str, Any]]] = []

    def connect(self) -> None:
        """Make the ranks share their gradients. The run calls this once, after start-up."""
        self.ranks.finish_start_up(self.config.distributed, self.device)
        for learner in self.learners.values():
            learner.forward = self.ranks.wrap(learner.forward, self.device)

    def disconnect(self) -> None:
        """Drop the wrappers before the process group ends.

        In torch 2.13, freeing a wrapper that is the last to hold a gloo group can deadlock: the
        main thread waits for a native one that has asked for Python's lock.
        """
        for learner in self.learners.values():
            if isinstance(learner.forward, DistributedDataParallel):
                learner.forward = learner.forward.module
                gc.collect()

    def autocast(self) -> AbstractContextManager[Any]:
        """The config's precision. `update` sets it; a forward pass outside of `update` needs it."""
        return precision.autocast(self.config.precision, self.device)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Passes inside this run as in training, but leave no trace on any learner."""
        self._begin()
        try:
            yield
        finally:
            self._undo()

    @contextmanager
    def frozen(self, name: str) -> Iterator[nn.Module]:
        """A learner's model for another's loss: gradients pass through it, not into it."""
        learner = self.learners[name]
        weights = [weight for group in learner.groups for weight in group.weights.values()]
        for weight in weights:
            weight.requires_grad_(False)
        try:
            yield learner.model.eval()
        finally:
            learner.model.train()
            for weight in weights:
                weight.requires_grad_(True)

    @contextmanager
    def step(
        self, step: int, *, rate_factor: float = 1.0, votes: Votes = NO_VOTES
    ) -> Iterator[Outcome]:
        """Step number `step`, counted from 1. The outcome is complete when the block ends."""
        # Dropout depends on nothing but this, so there is no random state to save or disturb.
        entropy = np.random.SeedSequence([self.config.seed, step, self.ranks.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self._step, self._rate_factor, self._outcome = step, rate_factor, Outcome(votes)
        self._begin()
        try:
            yield self._outcome
        except Exception:
            if not self.mid_update:
                self._undo()
            raise
        self.mid_update = False

    def update(self, name: str, *passes: Callable[[], Loss], weight: float = 1.0) -> None:
        """Run the forward passes, add up their gradients, and update that learner if all is finite.

        Losses are multiplied by `weight` and summed over passes and ranks. So either each is a
        share of the whole step's loss, or it is a mean and `weight` is one over their number.
        """
        learner, outcome = self.learners[name], self._outcome
        own_losses = self._accumulate(learner, passes, weight)
        self.may_repeat = False
        losses, votes, *statistics = self.ranks.sum_each(
            torch.stack(list(own_losses.values())),
            send(torch.tensor(outcome.votes, dtype=torch.float32), self.device),
            *learner.buffers.statistics,
        )
        forward_sum = torch.cat([losses, *statistics]).sum(0, keepdim=True)
        (checksum,), loss_values, vote_counts, norms = _read(
            forward_sum, losses, votes, learner.clip()
        )

        prefix = "" if learner is self.main else f"{name}_"
        outcome.votes = Votes(*(count > 0 for count in vote_counts))
        outcome.losses |= dict(zip(own_losses, loss_values, strict=True))
        for group, norm in zip(learner.groups, norms, strict=True):
            outcome.diagnostics[prefix + group.norm_name] = norm
        rate = learning_rate(learner.config, self._step) * self._rate_factor
        outcome.diagnostics[f"{prefix}lr"] = rate

        if learner is not self.main:
            self._backups.append((learner, copy.deepcopy(learner.state_dict())))
        if math.isfinite(checksum + sum(norms)):
            learner.share_work(self.ranks)  # before any weight moves, since a rank may be lost here
            self.mid_update |= learner is self.main
            learner.buffers.accept(statistics, self.ranks.size)
            learner.apply(self._step, self._rate_factor)
        else:
            only_the_scale_overflowed = math.isfinite(checksum) and learner.scaler.get_scale() > 1
            outcome.applied = False
            outcome.bad |= not only_the_scale_overflowed
            learner.buffers.roll_back()
        learner.scaler.update()
        learner.model.zero_grad()

    def _accumulate(
        self, learner: Learner, passes: tuple[Callable[[], Loss], ...], weight: float
    ) -> dict[str, Tensor]:
        """Leave the step's gradient on the weights. Returns this rank's share of each loss."""
        shares = []
        for count, forward_pass in enumerate(passes, 1):
            is_last, wrapper = count == len(passes), learner.forward
            stays_local = isinstance(wrapper, DistributedDataParallel) and not is_last
            with wrapper.no_sync() if stays_local else nullcontext():  # type: ignore[operator]
                with self.autocast():
                    loss = forward_pass()
                if is_last and self.ranks.size > 1:
                    self.may_repeat = False  # this backward pass talks to the other ranks
                # DistributedDataParallel averages the ranks' gradients, and they should be summed.
                learner.scaler.scale(loss.total * (weight * self.ranks.size)).backward()
            shares.append(torch.stack(list(loss.values.values())).detach() * weight)
        return dict(zip(loss.values, torch.stack(shares).sum(0), strict=True))

    def _begin(self) -> None:
        self.may_repeat, self._backups = True, []
        for learner in self.learners.values():
            learner.forward.train()
            learner.buffers.remember()

    def _undo(self) -> None:
        for learner, backup in reversed(self._backups):
            learner.model.load_state_dict(backup["model"])
            learner.load_training_state(backup)
        for learner in self.learners.values():
            learner.buffers.roll_back()
            learner.model.zero_grad()

    def stored_learners(self, checkpoint: Envelope) -> Iterator[tuple[Learner, dict[str, Any]]]:
        """Each learner with its `state_dict` in a checkpoint. An export holds only the main one."""
        main = {"model": checkpoint.model, "averaged_model": checkpoint.averaged_model}
        yield self.main, main | {"optimizers": checkpoint.training.get("optimizers")}
        stored = checkpoint.training.get("parts", {})
        for name, learner in self.learners.items():
            if name in stored:
                yield learner, stored[name]
            elif learner is not self.main and checkpoint.training:
                raise CheckpointError(f"The checkpoint has no {name}. Start a new run to add one.")

    def load_weights(self, checkpoint: Envelope, *, averaged: bool = False) -> None:
        """Fill each learner, and its average, with its stored weights or their stored average."""
        for learner, stored in self.stored_learners(checkpoint):
            weights = (averaged and stored["averaged_model"]) or stored["model"]
            load_weights(learner.model, weights)
            if learner.averaged is not None:
                load_weights(learner.averaged, weights)


def _read(*vectors: Tensor) -> list[list[float]]:
    """The vectors' numbers, fetched together. This is an update's only wait for a GPU."""
    numbers = iter(torch.cat(vectors).tolist())
    return [[next(numbers) for _ in range(len(vector))] for vector in vectors]
