"""Which optimiser takes which weights, which weights decay, and at what rate they learn."""

import numpy as np
import torch
from torch import Tensor

from TTS.config.schema import OptimizerConfig
from TTS.training.optim.muon import Muon
from TTS.training.optim.radam import RAdam

USUAL_BETAS = (0.9, 0.999)
_NEVER_DECAYED_BY_RADAM = ("rnn", "lstm", "embedding", "attention.score")  # Mozilla TTS's rule


def build_optimizers(
    weights: dict[str, Tensor],
    config: OptimizerConfig,
    suits_muon: bool = True,
    adam_betas: tuple[float, float] = USUAL_BETAS,
) -> list[torch.optim.Optimizer]:
    """One optimiser, or two when Muon takes the matrices and leaves the rest to AdamW."""
    radam = config.optimizer == "radam"
    exempt = _NEVER_DECAYED_BY_RADAM if radam else ("embedding",)
    plain, decayed, matrices = [], [], []
    for name, weight in weights.items():
        if weight.ndim <= 1 or any(word in name for word in exempt):
            plain.append(weight)
        elif config.optimizer == "muon" and suits_muon and len(weight) > 1:
            matrices.append(weight)
        else:
            decayed.append(weight)
    decay = 2 * config.wd if radam else config.wd  # Mozilla TTS applied it twice a step
    groups = [{"params": plain, "weight_decay": 0.0}, {"params": decayed, "weight_decay": decay}]
    adam = (RAdam if radam else torch.optim.AdamW)(
        groups, lr=config.lr, betas=adam_betas, fused=True
    )
    return (
        [adam, Muon(matrices, config.lr, config.wd, config.muon_precision)] if matrices else [adam]
    )


def learning_rate(config: OptimizerConfig, step: int) -> float:
    """The rate of a global step, counted from 1. A run's final decay comes on top of this."""
    if config.noam_schedule:
        return config.lr * min(step / config.warmup_steps, (config.warmup_steps / step) ** 0.5)
    if config.lr_schedule:
        steps, factors = zip(*config.lr_schedule, strict=True)
        return config.lr * float(np.interp(step, steps, factors))
    return config.lr
