"""How long a build without a limit will take, from a few timed steps on this machine."""

import logging

from TTS import console
from TTS.config.schema import Config
from TTS.plan.budget import LAUNCH_SECONDS, Budget, gpu_seconds
from TTS.plan.machine import place
from TTS.tasks.timing import Workload, time_alone

_TOKENS, _FRAMES = 60, 250  # a clip of three seconds
_SECONDS_OF_TIMING = 1
# For evaluations, long examples, and waiting for the other ranks.
_TIMES_THE_BARE_STEPS = 1.4
_FRAMES_LIKE_A_VOCODER_STEP = 2000  # the small model learns from so many in the same time


def expected_minutes(budget: Budget, clips: int, vocoder_steps: int) -> float:
    """If both models make their planned steps."""
    config, machine = budget.config, budget.machine
    if machine.gpus:
        training = gpu_seconds(config.model.model_size, budget.planned_steps, machine)
        training += gpu_seconds("small", vocoder_steps, machine)
    else:
        frame_rate = config.audio.sample_rate / config.audio.hop_length
        frames = config.training.epochs * budget.speech_minutes * 60 * frame_rate
        frames += vocoder_steps * _FRAMES_LIKE_A_VOCODER_STEP
        ranks = place(config, machine, clips).ranks
        speed = ranks * _frames_per_second(config, ranks, machine.cpu_threads or 1)
        training = _TIMES_THE_BARE_STEPS * frames / speed
    return (training + 2 * LAUNCH_SECONDS + budget.scoring_seconds) / 60


def _frames_per_second(config: Config, ranks: int, threads: int) -> float:
    """Of one rank, on its part of a batch."""
    clips = max(1, config.training.batch_size // ranks)
    workload = Workload(config.model.model_size, config.model.r, clips, _TOKENS, _FRAMES)
    with console.level(logging.ERROR):
        return time_alone(config, workload, threads, seconds=_SECONDS_OF_TIMING)
