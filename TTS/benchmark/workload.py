"""The batch that the benchmark trains on, and the timing of whole steps on it."""

import time
from dataclasses import dataclass
from statistics import median

import torch

from TTS.config.load import parse_config
from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.errors import TrainingError
from TTS.model.tacotron2 import Tacotron2
from TTS.model.trials import clock
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.step import Stepper

_SYMBOLS = 129
_MOST_TIMED_STEPS = 10
_RANK_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Workload:
    """Clips of one length, so that every frame that is counted is a real one."""

    model_size: str
    r: int
    batch_size: int  # for each rank
    tokens: int
    frames: int

    def config(self, device: str, precision: str, path: str = "auto") -> Config:
        return parse_config(
            {
                "model_size": self.model_size,
                "r": self.r,
                "batch_size": self.batch_size,
                "device": device,
                "precision": precision,
                "compute_path": path,
                "distributed": {"timeout_seconds": _RANK_TIMEOUT_SECONDS},
            }
        )

    def batch(self, num_mels: int) -> Batch:
        clips = self.batch_size
        return Batch(
            torch.randint(_SYMBOLS, (clips, self.tokens)),
            torch.full((clips,), self.tokens),
            torch.randn(clips, self.frames, num_mels),
            torch.full((clips,), self.frames),
            torch.zeros(clips, dtype=torch.int64),
        )


# A GPU gets LJSpeech's longest clips. A CPU gets as much as it can finish in the time.
ON_CUDA = Workload("standard", r=1, batch_size=64, tokens=150, frames=800)
ELSEWHERE = Workload("standard", r=2, batch_size=16, tokens=40, frames=200)


def new_model(config: Config, device: torch.device) -> Tacotron2:
    torch.manual_seed(0)
    return Tacotron2(config.model, num_symbols=_SYMBOLS, num_mels=config.audio.num_mels).to(device)


def frames_per_second(
    stepper: Stepper, workload: Workload, ranks: Ranks, *, seconds: float
) -> float:
    """Of all ranks together, from the median step: forward, losses, backward and optimiser.

    The first step is not counted. At least one more is taken, and others while `seconds` last.
    """
    torch.manual_seed(ranks.rank)
    batch = workload.batch(stepper.config.audio.num_mels)
    frames = batch.frame_lengths.repeat(ranks.size).numpy()
    totals = Totals.of(frames, batch.token_lengths.repeat(ranks.size).numpy(), workload.r)
    deadline, times = time.monotonic() + seconds, []
    for step in range(1 + _MOST_TIMED_STEPS):
        began = clock(stepper.device)
        if stepper.step(batch, workload.r, totals, step + 1).bad:
            raise TrainingError("its loss or gradient is not finite")
        times.append(clock(stepper.device) - began)
        if step and ranks.any(time.monotonic() + times[-1] > deadline):
            break
    return totals.frames / median(times[1:])
