"""The learning rate as a function of the step. The final decay of a run comes on top of this."""

import numpy as np

from TTS.config.schema import OptimizerConfig


def learning_rate(config: OptimizerConfig, step: int) -> float:
    """The rate of a global step, counted from 1."""
    if config.noam_schedule:
        return config.lr * min(step / config.warmup_steps, (config.warmup_steps / step) ** 0.5)
    if config.lr_schedule:
        steps, factors = zip(*config.lr_schedule, strict=True)
        return config.lr * float(np.interp(step, steps, factors))
    return config.lr
