"""Everything between gradients and new weights: scaling, clipping, optimisers and the average."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from TTS.config.schema import OptimizerConfig
from TTS.model.tacotron2 import Tacotron2
from TTS.training.optim.muon import Muon
from TTS.training.optim.radam import RAdam

_STOPNET_CLIP = 1.0
_NEVER_DECAYED_BY_RADAM = ("rnn", "lstm", "embedding", "attention.score")  # Mozilla TTS's rule


def _build(weights: dict[str, Tensor], config: OptimizerConfig) -> list[torch.optim.Optimizer]:
    radam = config.optimizer == "radam"
    exempt = _NEVER_DECAYED_BY_RADAM if radam else ("embedding",)
    plain, decayed, matrices = [], [], []
    for name, weight in weights.items():
        if weight.ndim == 1 or any(word in name for word in exempt):
            plain.append(weight)
        elif config.optimizer == "muon" and len(weight) > 1:
            matrices.append(weight)
        else:
            decayed.append(weight)
    decay = 2 * config.wd if radam else config.wd  # Mozilla TTS applied it twice a step
    groups = [{"params": plain, "weight_decay": 0.0}, {"params": decayed, "weight_decay": decay}]
    adam = (RAdam if radam else torch.optim.AdamW)(groups, lr=config.lr, fused=True)
    return [adam, Muon(matrices, config.lr, config.wd)] if matrices else [adam]


class Optimizers:
    def __init__(self, model: Tacotron2, config: OptimizerConfig, *, scale_loss: bool) -> None:
        self.config, self.model = config, model
        self._weights: dict[str, Tensor] = {
            name: weight for name, weight in model.named_parameters() if weight.requires_grad
        }
        separate = model.config.separate_stopnet
        stop = {n: w for n, w in self._weights.items() if separate and "stopnet" in n}
        main = {n: w for n, w in self._weights.items() if n not in stop}
        self._clipped = [
            (list(main.values()), config.grad_clip),
            (list(stop.values()), _STOPNET_CLIP),
        ]
        self._main = _build(main, config)
        self._stop = _build(stop, config) if stop else []
        self._all = self._main + self._stop
        self.scaler = torch.amp.GradScaler(model.embedding.weight.device.type, enabled=scale_loss)
        self.updates = 0
        self.averaged = None
        if config.ema_decay:
            self.averaged = model.clone().requires_grad_(False).eval()

    def clip(self) -> Tensor:
        """Unscale and clip the gradients. Returns the main and the stopnet's norm before it."""
        for optimizer in self._all:
            self.scaler.unscale_(optimizer)
        norms = []
        for weights, limit in self._clipped:
            norms.append(get_total_norm([w.grad for w in weights if w.grad is not None]))
            if limit:
                clip_grads_with_norm_(weights, limit, norms[-1])
        return torch.stack([norms[0], norms[1].to(norms[0], non_blocking=True)])

    def step(self, lr: float) -> None:
        for optimizer in self._all:
            steady = self.config.noam_schedule and optimizer in self._stop
            for group in optimizer.param_groups:
                group["lr"] = self.config.lr if steady else lr
            optimizer.step()
        self.updates += 1
        if self.averaged is not None:
            self._average(self.averaged)

    @torch.no_grad()
    def _average(self, averaged: Tacotron2) -> None:
        # The window grows with the run, so that early averages forget the random start.
        decay = min(self.config.ema_decay, self.updates / (self.updates + 9))
        old, new = (
            [t for t in (*model.parameters(), *model.buffers()) if t.is_floating_point()]
            for model in (averaged, self.model)
        )
        torch._foreach_lerp_(old, new, 1 - decay)

    def state_dict(self) -> dict[str, Any]:
        """Keyed by the weights' names, and without the settings, which the config gives."""
        names = {id(weight): name for name, weight in self._weights.items()}
        state = {
            names[id(weight)]: {key: value.cpu() for key, value in values.items()}
            for optimizer in self._all
            for weight, values in optimizer.state.items()
        }
        scaler = self.scaler.state_dict()
        return {"state": state, "updates": self.updates, "scaler": scaler}

    def load_state_dict(self, stored: dict[str, Any]) -> None:
        self.updates = stored["updates"]
        if stored["scaler"]:
            self.scaler.load_state_dict(stored["scaler"])
        names = {id(weight): name for name, weight in self._weights.items()}
        for optimizer in self._all:
            for group in optimizer.param_groups:
                group["updates"] = self.updates
                for weight in group["params"]:
                    values = stored["state"].get(names[id(weight)], {})
                    optimizer.state[weight] = {k: v.to(weight.device) for k, v in values.items()}
