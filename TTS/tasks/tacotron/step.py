"""Tacotron2's training step, which needs no dataset. The task and the benchmarks share it."""

import math
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch

from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.model.paths import ComputePath
from TTS.model.tacotron2 import Tacotron2
from TTS.tasks.tacotron.compute_path import choose_path
from TTS.tasks.tacotron.losses import Objective, Totals
from TTS.training.learner import Learner, WeightGroup, trainable
from TTS.training.updater import Loss, Outcome, Updater

_STOPNET_CLIP = 1.0


class Stepper:
    """Joins the model to its losses and its optimisers, and cuts each batch into passes."""

    def __init__(
        self,
        model: Tacotron2,
        config: Config,
        ranks: Ranks,
        device: torch.device,
        kept_path: str | None = None,  # the compute path that the run has had so far
    ) -> None:
        self.config, self.ranks, self.device = config, ranks, device
        self.path = path = _agreed_path(model, config, ranks, kept_path)
        self.objective = Objective(model, config.loss, tuned=path.tuned, runner=path.runner)
        groups = _weight_groups(model, config)
        self.learner = Learner(model, config.optimizer, groups=groups, forward=self.objective)
        self.updater = Updater({"model": self.learner}, config.training, ranks, device)

    def autocast(self) -> AbstractContextManager[Any]:
        return self.updater.autocast()

    def trial(self) -> AbstractContextManager[None]:
        return self.updater.trial()

    def step(self, batch: Batch, r: int, totals: Totals, step: int) -> Outcome:
        """A whole step outside of a run."""
        with self.updater.step(step) as outcome:
            self.update(batch, r, totals)
        return outcome

    def update(
        self,
        batch: Batch,
        r: int,
        totals: Totals,
        *,
        weight: float = 1.0,
        frame_limit: int | None = None,
    ) -> None:
        """Learn from a batch, inside `updater.step`. No pass has more than `frame_limit` frames."""
        size = self.clips_per_pass(batch, frame_limit)
        batch = batch.to(self.device)
        pieces = [batch.part(start, start + size) for start in range(0, len(batch), size)]
        passes = [partial(self._forward, piece, r, totals) for piece in pieces]
        self.updater.update("model", *passes, weight=weight)

    def clips_per_pass(self, batch: Batch, frame_limit: int | None) -> int:
        """As many as may go together, but spread evenly over the passes."""
        passes = self.config.training.grad_accumulation
        if frame_limit:
            clips_that_fit = max(1, frame_limit // batch.mels.shape[1])
            passes = max(passes, math.ceil(len(batch) / clips_that_fit))
        return math.ceil(len(batch) / passes)

    def _forward(self, batch: Batch, r: int, totals: Totals) -> Loss:
        total, values = self.learner.forward(batch, r, totals)
        return Loss(total, dict(zip(self.objective.names, values, strict=True)))


def _agreed_path(model: Tacotron2, config: Config, ranks: Ranks, kept: str | None) -> ComputePath:
    """The run stores one path, so the other ranks take rank 0's if it passes their own check."""
    if not ranks.is_main:
        return choose_path(model, config, kept=ranks.broadcast(None))
    path = choose_path(model, config, kept)
    ranks.broadcast(path.name)
    return path


def _weight_groups(model: Tacotron2, config: Config) -> list[WeightGroup]:
    """A separate stopnet is clipped by itself, and Noam's schedule leaves it alone."""
    weights = trainable(model)
    separate = config.model.separate_stopnet
    stopnet = {name: weight for name, weight in weights.items() if separate and "stopnet" in name}
    main = {name: weight for name, weight in weights.items() if name not in stopnet}
    return [
        WeightGroup("grad_norm", main, config.optimizer.grad_clip),
        WeightGroup("grad_norm_st", stopnet, _STOPNET_CLIP, not config.optimizer.noam_schedule),
    ]
