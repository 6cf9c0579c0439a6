"""Which device computes, and how tensors travel to it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from TTS.errors import ConfigError, SetupError
from TTS.system.out_of_memory import is_out_of_memory

log = logging.getLogger(__name__)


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
        raise ConfigError('device is "cuda", but torch finds no GPU. Use "auto" or "cpu".')
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    device = torch.device("cuda", index)
    _require_working(device)
    return device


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
        raise SetupError(
            f"torch cannot compute on {torch.cuda.get_device_name(device)} ({cause}). "
            f'{remedy}, or set the device to "cpu".'
        ) from None


def gpu_count() -> int:
    return torch.cuda.device_count()


def rank_device(name: str, local_rank: int, local_ranks: int) -> torch.device:
    """The device of one among a machine's ranks. A GPU also becomes this process's current one."""
    count = gpu_count() if name in ("auto", "cuda") and torch.cuda.is_available() else 0
    if 0 < count < local_ranks:
        raise ConfigError(
            f'{local_ranks} ranks, but {count} GPUs. Lower --nproc, or set "device": "cpu".'
        )
    if name == "mps" and local_ranks > 1:
        raise ConfigError('An Apple GPU takes one rank. Leave out --nproc, or set "device": "cpu".')
    if count > 1 and local_ranks == 1:
        log.info("Training on one of %d GPUs. `python distribute.py` uses them all.", count)
    device = choose_device(name, local_rank)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


def gpu_memory(device: torch.device, limit_gb: float | None) -> float:
    """The bytes that a run may use on a CUDA device."""
    total = torch.cuda.get_device_properties(device).total_memory
    return min(total, limit_gb * 2**30) if limit_gb else total


@contextmanager
def limited_gpu_memory(device: torch.device, limit_gb: float | None) -> Iterator[None]:
    """Holds a run to `memory_limit_gb`, and lifts the limit for what the process does next."""
    if device.type != "cuda" or not limit_gb:
        yield
        return
    share = gpu_memory(device, limit_gb) / gpu_memory(device, None)
    torch.cuda.set_per_process_memory_fraction(share, device)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, device)


def wants_pinned_memory(device: torch.device) -> bool:
    """Whether a copy from pinned memory may run beside the device's other work."""
    return device.type == "cuda"


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to the device, without waiting for it wherever that is safe."""
    if not wants_pinned_memory(device):
        return tensor.to(device)
    if tensor.device.type == "cpu":
        tensor = tensor.pin_memory()  # a tensor that is pinned already stays as it is
    return tensor.to(device, non_blocking=True)
