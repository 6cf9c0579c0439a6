"""One training step, on every rank."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.model.tacotron2 import Tacotron2
from TTS.tasks.tacotron.compute_path import HALF_TYPES, choose_path
from TTS.tasks.tacotron.losses import Objective, Totals
from TTS.training.optim.optimizers import Optimizers
from TTS.training.schedule import learning_rate


@dataclass(frozen=True)
class Outcome:
    values: dict[str, float]  # the losses, gradient norms and rate
    applied: bool
    bad: bool  # not applied, and not just because the fp16 scale was too high
    flags: list[bool]  # each true if it was on any rank


class Stepper:
    def __init__(
        self, model: Tacotron2, config: Config, ranks: Ranks, device: torch.device
    ) -> None:
        self.config, self.ranks, self.device = config, ranks, device
        tuned, runner = choose_path(model, config)
        self.objective = Objective(model, config.loss, tuned=tuned, runner=runner)
        self.parallel: nn.Module = self.objective
        scale_loss = config.training.precision == "fp16"
        self.optimizers = Optimizers(model, config.optimizer, scale_loss=scale_loss)
        norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm1d)]
        self._statistics = [n.get_buffer(f"running_{k}") for n in norms for k in ("mean", "var")]
        self._counters = [norm.get_buffer("num_batches_tracked") for norm in norms]
        self.mid_update = False  # while true, the weights belong to no step and are not saved

    def connect(self) -> None:
        self.parallel = self.ranks.wrap(self.objective, self.config.training, self.device)

    def autocast(self) -> AbstractContextManager[Any]:
        dtype = HALF_TYPES.get(self.config.training.precision)
        return torch.autocast(self.device.type, dtype) if dtype else nullcontext()

    @contextmanager
    def _buffers_kept(self) -> Iterator[None]:
        buffers = self._statistics + self._counters
        before = [buffer.clone() for buffer in buffers]
        try:
            yield
        finally:
            torch._foreach_copy_(buffers, before)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Passes inside this leave no trace on the model."""
        self.objective.train()
        with self._buffers_kept():
            yield
        self.objective.zero_grad()

    def gradients(
        self, batch: Batch, r: int, totals: Totals, *, weight: float, frame_limit: int | None
    ) -> Tensor:
        """Leaves the step's gradient on the weights. Returns this rank's share of each loss."""
        size = -(-len(batch) // self.config.training.grad_accumulation)
        if frame_limit:
            fitting = max(1, frame_limit // batch.mels.shape[1])
            size = min(size, -(-len(batch) // -(-len(batch) // fitting)))  # in even parts
        batch, shares = batch.to(self.device), []
        for start in range(0, len(batch), size):
            more = start + size < len(batch)
            parallel = self.parallel
            with (
                parallel.no_sync()
                if more and isinstance(parallel, DistributedDataParallel)
                else nullcontext()
            ):
                with self.autocast():
                    loss, values = parallel(batch.part(start, start + size), r, totals)
                # The ranks' gradients are averaged, and should be summed.
                self.optimizers.scaler.scale(loss * (weight * self.ranks.size)).backward()
            shares.append(values * weight)
        return torch.stack(shares).sum(0)

    def step(
        self,
        batch: Batch,
        r: int,
        totals: Totals,
        step: int,
        *,
        weight: float = 1.0,
        frame_limit: int | None = None,
        flags: Sequence[bool] = (),
    ) -> Outcome:
        # Dropout depends on nothing but this, so there is no random state to save or disturb.
        entropy = np.random.SeedSequence([self.config.training.seed, step, self.ranks.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.objective.train()
        # BatchNorm statistics move in the forward pass, but count only if the step is applied.
        with self._buffers_kept():
            shares = self.gradients(batch, r, totals, weight=weight, frame_limit=frame_limit)
            raised = torch.tensor(flags, dtype=shares.dtype).to(self.device, non_blocking=True)
            summed = self.ranks.sum(torch.cat([shares, raised, *self._statistics]))
        names = self.objective.names
        head, *statistics = summed.split([len(names) + len(flags), *map(len, self._statistics)])
        norms = self.optimizers.clip()
        # The step's only wait for the GPU.
        check, *numbers = torch.cat([summed.sum(0, keepdim=True), norms, head]).tolist()
        values = dict(zip(("grad_norm", "grad_norm_st", *names), numbers, strict=False))
        any_raised = [count > 0 for count in numbers[len(values) :]]
        values["lr"] = learning_rate(self.config.optimizer, step)

        scaler = self.optimizers.scaler
        applied = math.isfinite(check + values["grad_norm"] + values["grad_norm_st"])
        bad = not applied and not (math.isfinite(check) and scaler.get_scale() > 1)
        if applied:
            self.mid_update = True
            torch._foreach_copy_(self._statistics, torch._foreach_div(statistics, self.ranks.size))
            torch._foreach_add_(self._counters, 1)
            self.optimizers.step(values["lr"])
            self.mid_update = False
        scaler.update()
        self.objective.zero_grad()
        return Outcome(values, applied, bad, any_raised)
