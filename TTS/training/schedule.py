"""What changes during a run, as functions of its position."""

from typing import NamedTuple

import numpy as np

from TTS.config.schema import Config, OptimizerConfig


class Stage(NamedTuple):
    r: int
    batch_size: int  # per rank


def stages(config: Config) -> list[tuple[int, Stage]]:
    rows = config.training.gradual_training or [(0, config.model.r, config.training.batch_size)]
    return [(start, Stage(r, batch_size)) for start, r, batch_size in rows]


def stage_at(config: Config, clock: int) -> Stage:
    """The clock advances by the number of ranks at each step."""
    return [stage for start, stage in stages(config) if start <= clock][-1]


def learning_rate(config: OptimizerConfig, step: int) -> float:
    """The rate of a global step, counted from 1."""
    if config.noam_schedule:
        return config.lr * min(step / config.warmup_steps, (config.warmup_steps / step) ** 0.5)
    if config.lr_schedule:
        steps, factors = zip(*config.lr_schedule, strict=True)
        return config.lr * float(np.interp(step, steps, factors))
    return config.lr
