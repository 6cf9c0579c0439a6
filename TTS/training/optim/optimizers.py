"""Which optimiser takes which weights, and which weights decay."""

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
