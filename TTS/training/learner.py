"""A network that learns by its own loss, with everything between its gradients and new weights."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from TTS.config.schema import OptimizerConfig
from TTS.distributed.group import Ranks
from TTS.training.optim.muon import Muon
from TTS.training.optim.optimizers import USUAL_BETAS, build_optimizers, learning_rate


class WeightGroup(NamedTuple):
    """Weights whose gradients are clipped together."""

    norm_name: str  # of their gradient norm in the reports
    weights: dict[str, Tensor]  # by their names in the model
    clip: float  # 0 is off
    follows_schedule: bool = True  # if not, only the run's final decay changes their rate
    suits_muon: bool = True  # if not, AdamW takes them all where the config says Muon


def trainable(model: nn.Module) -> dict[str, Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


class Learner:
    """A model with its optimisers and, if `config.ema_decay` is set, its running average.

    A task builds its learners, on the device, and gives them to an `Updater`. In `train_step` it
    runs the model through `forward`, which the updater wraps so that the ranks share gradients.
    """

    def __init__(
        self,
        model: nn.Module,
        config: OptimizerConfig,
        *,
        groups: Sequence[WeightGroup] | None = None,
        forward: nn.Module | None = None,  # a module around the model, such as one with its losses
        adam_betas: tuple[float, float] = USUAL_BETAS,
    ) -> None:
        self.model, self.config = model, config
        self.forward = model if forward is None else forward
        self.groups = groups or [WeightGroup("grad_norm", trainable(model), config.grad_clip)]
        self._optimizers = [
            (optimizer, group)
            for group in self.groups
            if group.weights
            for optimizer in build_optimizers(group.weights, config, group.suits_muon, adam_betas)
        ]
        self._names = {id(weight): name for name, weight in model.named_parameters()}
        self.buffers = Buffers(model)
        self.scaler = torch.amp.GradScaler("cpu", enabled=False)  # the updater sets one for fp16
        self.updates = 0
        self.averaged = _frozen_copy(model) if config.ema_decay else None

    @property
    def speaking_model(self) -> Any:
        """The model to evaluate: the average if there is one, as synthesis will use it."""
        return self.model if self.averaged is None else self.averaged

    def clip(self) -> Tensor:
        """Unscale and clip the gradients. Returns each group's norm before clipping."""
        for optimizer, _ in self._optimizers:
            self.scaler.unscale_(optimizer)
        norms: list[Tensor] = []
        for group in self.groups:
            weights = list(group.weights.values())
            if not weights:
                norms.append(torch.zeros_like(norms[0]))
                continue
            norms.append(get_total_norm([w.grad for w in weights if w.grad is not None]))
            if group.clip:
                clip_grads_with_norm_(weights, group.clip, norms[-1])
        return torch.stack(norms)

    def share_work(self, ranks: Ranks) -> None:
        """Let the ranks divide the costly half of the coming `apply` among them."""
        for optimizer, _ in self._optimizers:
            if isinstance(optimizer, Muon):
                optimizer.share_work(ranks)

    def apply(self, step: int, rate_factor: float = 1.0) -> None:
        """Move the weights along their gradients, and the average after them."""
        for optimizer, group in self._optimizers:
            rate = learning_rate(self.config, step) if group.follows_schedule else self.config.lr
            for settings in optimizer.param_groups:
                settings["lr"] = rate * rate_factor
            optimizer.step()
        self.updates += 1
        if self.averaged is not None:
            self._average(self.averaged)

    @torch.no_grad()
    def _average(self, averaged: nn.Module) -> None:
        # The window grows with the run, so that early averages forget the random start.
        decay = min(self.config.ema_decay, self.updates / (self.updates + 9))
        old, new = (
            [t for t in (*model.parameters(), *model.buffers()) if t.is_floating_point()]
            for model in (averaged, self.model)
        )
        torch._foreach_lerp_(old, new, 1 - decay)

    def state_dict(self) -> dict[str, Any]:
        """The live tensors. Optimiser state is keyed by the weights' names, without settings."""
        moments = {
            self._names[id(weight)]: dict(values)
            for optimizer, _ in self._optimizers
            for weight, values in optimizer.state.items()
        }
        scaler = self.scaler.state_dict()
        return {
            "model": dict(self.model.state_dict()),
            "averaged_model": None if self.averaged is None else dict(self.averaged.state_dict()),
            "optimizers": {"state": moments, "updates": self.updates, "scaler": scaler},
        }

    def load_training_state(self, stored: dict[str, Any]) -> None:
        """Take the optimisers' state and the average, but not the weights, from a `state_dict`."""
        if self.averaged is not None:
            self.averaged.load_state_dict(stored["averaged_model"] or stored["model"])
        optimizers = stored["optimizers"]
        self.updates = optimizers["updates"]
        if optimizers["scaler"]:
            self.scaler.load_state_dict(optimizers["scaler"])
        for optimizer, _ in self._optimizers:
            for settings in optimizer.param_groups:
                settings["updates"] = self.updates  # RAdam counts its steps here
                for weight in settings["params"]:
                    values = optimizers["state"].get(self._names[id(weight)], {})
                    optimizer.state[weight] = {k: v.to(weight.device) for k, v in values.items()}


class Buffers:
    """A model's buffers, which move in a forward pass but count only if the step is applied."""

    def __init__(self, model: nn.Module) -> None:
        stored = model.state_dict().keys()
        self._all = [buffer for name, buffer in model.named_buffers() if name in stored]
        self._before: list[Tensor] = []
        norms = [m for m in model.modules() if isinstance(m, _BatchNorm) and m.track_running_stats]
        self._counters = [norm.get_buffer("num_batches_tracked") for norm in norms]
        self._counters_before: list[Tensor] = []
        # These depend on each rank's own clips, so the ranks must average them.
        self.statistics = [n.get_buffer(f"running_{k}") for n in norms for k in ("mean", "var")]

    def remember(self) -> None:
        copies = {id(buffer): buffer.clone() for buffer in self._all}
        self._before = list(copies.values())
        self._counters_before = [copies[id(counter)] for counter in self._counters]

    def roll_back(self) -> None:
        if self._all:
            torch._foreach_copy_(self._all, self._before)

    def accept(self, summed_statistics: list[Tensor], ranks: int) -> None:
        """Keep the ranks' mean statistics, and count one batch however many passes it took."""
        if self.statistics:
            torch._foreach_copy_(self.statistics, torch._foreach_div(summed_statistics, ranks))
            torch._foreach_copy_(self._counters, torch._foreach_add(self._counters_before, 1))


def _frozen_copy(model: nn.Module) -> nn.Module:
    twin = copy.deepcopy(model)
    for module in twin.modules():
        if isinstance(module, nn.RNNBase):
            module.flatten_parameters()  # a copy's weights no longer lie together for cuDNN
    return twin.requires_grad_(False).eval()
