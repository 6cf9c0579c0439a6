"""Which device computes, and how tensors travel to it."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from TTS.errors import ConfigError, SetupError, TrainingError, TTSError
from TTS.system import nvidia
from TTS.system.out_of_memory import is_out_of_memory

log = logging.getLogger(__name__)

_OUTSIDE_THE_ALLOCATOR = 2**29  # bytes that are left for CUDA's libraries, graphs and NCCL
# cuFFT makes a plan for each length of speech, and torch would keep 4,096 of them on the card.
_MOST_FFT_PLANS = 64
_TORCH_BUILDS = "https://pytorch.org/get-started/locally"


def choose_device(name: str, index: int = 0) -> torch.device:
    """The device that a config or a flag names. "auto" never takes an Apple GPU."""
    if name not in ("auto", "cpu", "cuda", "mps"):
        raise ConfigError(f'device is {name!r}. Use "auto", "cpu", "cuda" or "mps".')
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise ConfigError('device is "mps", but torch finds no Apple GPU. Use "auto" or "cpu".')
        log.warning("This program has never been run on an Apple GPU. The CPU may be faster.")
        return torch.device("mps")
    if name == "cuda" and not torch.cuda.is_available():
        reason = why_cuda_is_unusable() or 'Use "auto" or "cpu".'
        raise ConfigError(f'device is "cuda", but torch finds no GPU. {reason}')
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    device = torch.device("cuda", index)
    _require_working(device)
    torch.backends.cuda.cufft_plan_cache[index].max_size = _MOST_FFT_PLANS
    return device


def why_cuda_is_unusable() -> str | None:
    """The cause and its remedy, if this machine has NVIDIA's driver and torch finds no card."""
    hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if torch.cuda.is_available() or hidden_on_purpose or not (driver := nvidia.driver()):
        return None
    if driver.problem:
        return (
            f"NVIDIA's driver does not work (nvidia-smi: {driver.problem}). "
            "Restart the computer, or install the driver again."
        )
    card = driver.cards[0]
    if torch.version.cuda is None:
        return (
            f"This machine has a GPU ({card}), but torch {torch.__version__} was built without "
            f"CUDA. Run `pip uninstall torch`, and install a CUDA build from {_TORCH_BUILDS}."
        )
    cause = "no device is listed"
    try:
        torch.cuda.init()  # Unlike `is_available`, this says what is wrong.
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
    if "CUDA_VISIBLE_DEVICES" in os.environ and "driver" not in cause:
        return f"torch cannot use the GPU ({card}): {cause}. Correct or unset CUDA_VISIBLE_DEVICES."
    return (
        f"torch's CUDA {torch.version.cuda} does not start on the GPU ({card}) with driver "
        f"{driver.version}: {cause}. Update the driver, or install a torch for an older CUDA from "
        f"{_TORCH_BUILDS}."
    )


@cache  # Once is enough for a process.
def warn_of_an_unusable_gpu(name: str) -> None:
    """Say why "auto" is about to mean the CPU, before work that a GPU would do much sooner."""
    if name == "auto" and (reason := why_cuda_is_unusable()):
        log.warning('Only the CPU is used. %s The device "cpu" silences this.', reason)


def _require_working(device: torch.device) -> None:
    """torch counts a card as available even if it is full, or too old or too new for the wheel."""
    try:
        torch.ones(1, device=device).add_(1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        major, minor = torch.cuda.get_device_capability(device)
        remedy = (
            "End the other programs that use it"
            if is_out_of_memory(error)
            else f"It is an sm_{major}{minor}, and this torch was built for "
            f"{', '.join(torch.cuda.get_arch_list())}. Install a torch that suits it (pytorch.org)"
        )
        if gpu_count() > 1:
            remedy += ", leave this card out of CUDA_VISIBLE_DEVICES"
        raise SetupError(
            f"torch cannot compute on {torch.cuda.get_device_name(device)} ({cause}). "
            f'{remedy}, or set the device to "cpu".'
        ) from None


def gpu_count() -> int:
    """torch's own count comes from the driver, and includes cards on which CUDA cannot start."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


class Gpu(NamedTuple):
    name: str
    memory_gb: float


def usable_gpus() -> list[Gpu]:
    devices = [torch.device("cuda", index) for index in range(gpu_count())]
    return [Gpu(torch.cuda.get_device_name(d), gpu_memory(d, None) / 2**30) for d in devices]


def rank_device(name: str, local_rank: int, local_ranks: int) -> torch.device:
    """The device of one among a machine's ranks. A GPU also becomes this process's current one."""
    count = gpu_count() if name in ("auto", "cuda") else 0
    if 0 < count < local_ranks:
        raise ConfigError(
            f'{local_ranks} ranks, but {count} GPUs. Lower --nproc, or set "device": "cpu".'
        )
    if name == "mps" and local_ranks > 1:
        raise ConfigError('An Apple GPU takes one rank. Leave out --nproc, or set "device": "cpu".')
    if count > 1 and local_ranks == 1:
        log.info("Training on one of %d GPUs. `python distribute.py` uses them all.", count)
    warn_of_an_unusable_gpu(name)
    device = choose_device(name, local_rank)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


def gpu_memory(device: torch.device, limit_gb: float | None) -> float:
    """The bytes that a run may use on a CUDA device."""
    total = torch.cuda.get_device_properties(device).total_memory
    return min(total, limit_gb * 2**30) if limit_gb else total


@contextmanager
def using_gpu(device: torch.device, limit_gb: float | None, remedy: str) -> Iterator[None]:
    """The context for a run: it caps a GPU's memory, and gives the unused part back at the end.

    `remedy` is what the user is told if a fault leaves the GPU unable to work.
    """
    if device.type != "cuda":
        yield
        return
    torch.cuda.set_per_process_memory_fraction(_allocators_share(device, limit_gb), device)
    try:
        yield
    except Exception as error:
        if isinstance(error, TTSError) or not nvidia.gpu_is_lost():
            raise
        raise TrainingError(nvidia.lost_gpu_message(error, remedy)) from error
    finally:
        if not nvidia.gpu_is_lost():
            torch.cuda.set_per_process_memory_fraction(1.0, device)
            gc.collect()
            torch.cuda.empty_cache()


def _allocators_share(device: torch.device, limit_gb: float | None) -> float:
    """The share of the card that torch may reserve, which is never more than is free now.

    torch empties its cache only when an allocation fails. On Windows and WSL none does: the driver
    moves the excess to the host's memory, and the run crawls.
    """
    free, total = torch.cuda.mem_get_info(device)
    available = free + torch.cuda.memory_reserved(device)
    allowed = max(available - _OUTSIDE_THE_ALLOCATOR, available / 2)
    return min(allowed, gpu_memory(device, limit_gb)) / total


def wants_pinned_memory(device: torch.device) -> bool:
    """Whether a copy from pinned memory may run beside the device's other work.

    On Apple's GPUs an asynchronous copy has a bug (pytorch 139550).
    """
    return device.type == "cuda"


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to the device, without waiting for it wherever that is safe."""
    if not wants_pinned_memory(device):
        return tensor.to(device)
    if tensor.device.type == "cpu":
        tensor = tensor.pin_memory()  # a tensor that is pinned already stays as it is
    return tensor.to(device, non_blocking=True)
