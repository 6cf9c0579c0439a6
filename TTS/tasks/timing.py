"""Timing whole training steps on made-up clips, for `tts benchmark` and for a build's plan.

Run as a module, this is the entry point of the ranks that `time_ranks` starts.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median

import torch

from TTS import console
from TTS.config.load import parse_config
from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks, joined
from TTS.distributed.launcher import LaunchOptions, StoppedBeforeSaving, launch
from TTS.distributed.mailbox import Mailbox
from TTS.distributed.rank_main import rank_main
from TTS.errors import TrainingError
from TTS.model.tacotron2 import Tacotron2
from TTS.model.trials import clock
from TTS.system.precision import matrix_precision
from TTS.system.tuning import tuned_process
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


def time_alone(config: Config, workload: Workload, threads: int, *, seconds: float) -> float:
    """The frames per second of one rank on the CPU, in this process."""
    cpu, ranks = torch.device("cpu"), Ranks()
    with tuned_process(threads):
        stepper = Stepper(new_model(config, cpu), config, ranks, cpu)
        return frames_per_second(stepper, workload, ranks, seconds=seconds)


def time_ranks(
    config: Config, workload: Workload, ranks: int, threads: Sequence[int], *, seconds: float
) -> list[float]:
    """The frames per second of so many new ranks together, with each number of threads a rank.

    Each number gets about `seconds`. Raises `TrainingError` if the ranks' weights come apart.
    """
    job = {
        "config": config.to_dict(),
        "workload": asdict(workload),
        "threads": list(threads),
        "seconds": seconds,
    }
    launched = launch("TTS.tasks.timing", job, LaunchOptions(nproc=ranks))
    if launched.was_stopped:
        raise StoppedBeforeSaving("The timing was stopped.")
    return launched.result


def _run_rank(mailbox: Mailbox) -> None:
    job = mailbox.instructions().job
    with console.level(logging.ERROR), joined(leave=False) as ranks:
        config, workload, speeds = parse_config(job["config"]), Workload(**job["workload"]), []
        device = ranks.device(config.training)
        model = new_model(config, device)
        with matrix_precision(config.training.precision):
            with tuned_process(job["threads"][0]):
                stepper = Stepper(model, config, ranks, device)
                stepper.updater.connect()
            for threads in job["threads"]:
                with tuned_process(threads):
                    speeds.append(
                        frames_per_second(stepper, workload, ranks, seconds=job["seconds"])
                    )
        checksums = [float(weight.detach().sum()) for weight in model.parameters()]
        if ranks.any(ranks.broadcast(checksums) != checksums):
            raise TrainingError("the ranks' weights came apart")
        if ranks.is_main:
            mailbox.post_result(speeds)
        ranks.wait_for_all()


if __name__ == "__main__":
    rank_main(_run_rank)
