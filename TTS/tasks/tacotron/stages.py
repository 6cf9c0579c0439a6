"""Gradual training: which r and batch size hold at each point of a run."""

from typing import NamedTuple

from TTS.config.schema import Config


class Stage(NamedTuple):
    r: int  # frames for each decoder step
    batch_size: int  # for each rank


def stages(config: Config) -> list[tuple[int, Stage]]:
    """Each stage, after the clock at which it may start."""
    rows = config.training.gradual_training or [(0, config.model.r, config.training.batch_size)]
    return [(start, Stage(r, batch_size)) for start, r, batch_size in rows]


def stage_at(config: Config, clock: int) -> Stage:
    """The clock advances by the number of ranks at each step."""
    return [stage for start, stage in stages(config) if start <= clock][-1]
