"""The device, the precision, the ranks and the division of a batch. Only this decides them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from TTS.config.root import RootConfig
from TTS.config.schema import Config
from TTS.errors import counted
from TTS.system.device import Gpu, choose_device, usable_gpus, warn_of_an_unusable_gpu
from TTS.system.precision import native_precisions
from TTS.system.tuning import usable_cores

Keys = dict[str, Any]

# One-thread ranks use cores better than threads do, but each has its own copy of the model.
USUAL_CPU_RANKS = 2
# With fewer, each step would see much of the data, and further GPUs would add nothing.
FEWEST_STEPS_IN_AN_EPOCH = 16


@dataclass(frozen=True)
class Machine:
    """What a plan may use. `gpus` is empty unless the device is "cuda"."""

    device: str
    cores: int
    precisions: tuple[str, ...]  # those for which the device has instructions
    gpus: tuple[Gpu, ...] = ()
    cpu_ranks: int = USUAL_CPU_RANKS  # the most that may share a batch
    cpu_threads: int | None = None  # of each rank; with None, the ranks divide the cores
    cpu_measurement: str | None = None  # what `cores.py` found, as a sentence for the plan

    @classmethod
    def detect(cls, device: object = "auto") -> "Machine":
        """`device` is the config's key."""
        warn_of_an_unusable_gpu(str(device))
        gpus = usable_gpus() if device in ("auto", "cuda") else []
        # Choosing a card would start CUDA here, and take its memory from the ranks.
        chosen = torch.device("cuda", 0) if gpus else choose_device(str(device))
        return cls(chosen.type, usable_cores(), tuple(native_precisions(chosen)), tuple(gpus))

    @property
    def has_recent_gpus(self) -> bool:
        """Ampere (A100, RTX 30) or later."""
        return "tf32" in self.precisions

    @property
    def gpu_memory_gb(self) -> float:
        return min(gpu.memory_gb for gpu in self.gpus)

    def precision_for(self, model_size: str) -> str:
        """On a GPU, only the standard model's products are large enough to gain from bf16.

        fp16 is never chosen, because its range makes it skip steps.
        """
        wanted = "tf32" if self.gpus and model_size != "standard" else "bf16"
        return wanted if wanted in self.precisions else "fp32"

    def __str__(self) -> str:
        if self.gpus:
            card = f"{self.gpus[0].name}, {self.gpu_memory_gb:.0f} GB"
            return f"{counted(len(self.gpus), 'GPU')} ({card})"
        return "an Apple GPU" if self.device == "mps" else counted(self.cores, "CPU core")


class Placement(NamedTuple):
    """How many ranks train, and the keys that give each its part of a batch."""

    ranks: int
    keys: Keys


def place(config: RootConfig, machine: Machine, clips: int, *, alone: bool = False) -> Placement:
    """Each GPU takes a whole batch. CPU ranks share one, so that the run is the recipe's."""
    training = config.training
    schedule = config.training.gradual_training if isinstance(config, Config) else None
    sizes = [size for _, _, size in schedule] if schedule else [training.batch_size]
    ranks = parts = 1
    keys: Keys = {}
    if machine.gpus and not alone:
        ranks = gpus_worth_using(machine, clips, max(sizes))
    elif machine.device == "cpu" and not alone:
        most = max(1, min(machine.cpu_ranks, machine.cores // (training.num_threads or 1)))
        ranks = parts = max(n for n in range(1, most + 1) if math.gcd(*sizes) % n == 0)
        if machine.cpu_threads and not training.num_threads:
            keys["num_threads"] = machine.cpu_threads
    if schedule:  # a stage's start counts steps times ranks
        rows = [[start * parts, r, size // parts] for start, r, size in schedule]
        return Placement(ranks, keys | {"gradual_training": rows})
    return Placement(ranks, keys | {"batch_size": training.batch_size // parts})


def gpus_worth_using(machine: Machine, clips: int, batch_size: int) -> int:
    return max(1, min(len(machine.gpus), clips // (batch_size * FEWEST_STEPS_IN_AN_EPOCH)))


def undivided(config: Config, cpu_ranks: int) -> Keys:
    """The keys that undo what `place` gave to so many ranks on a CPU."""
    if schedule := config.training.gradual_training:
        rows = [[start // cpu_ranks, r, size * cpu_ranks] for start, r, size in schedule]
        return {"gradual_training": rows}
    return {"batch_size": config.training.batch_size * cpu_ranks}
