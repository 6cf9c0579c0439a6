"""Which device computes, and how tensors travel to it."""

import logging

import torch
from torch import Tensor

from TTS.errors import ConfigError

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise ConfigError(f'device is {name!r}. Use "auto", "cpu" or "cuda".')
    if name == "cuda" and not torch.cuda.is_available():
        raise ConfigError('device is "cuda", but torch finds no GPU. Use "auto" or "cpu".')
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def gpu_count() -> int:
    return torch.cuda.device_count()


def rank_device(name: str, local_rank: int, local_ranks: int) -> torch.device:
    """The device of one among a machine's ranks. A GPU also becomes this process's current one."""
    device, count = choose_device(name), gpu_count()
    if device.type != "cuda":
        return device
    if local_ranks > count:
        raise ConfigError(
            f'{local_ranks} ranks, but {count} GPUs. Lower --nproc, or set "device": "cpu".'
        )
    if count > 1 and local_ranks == 1:
        log.info("Training on one of %d GPUs. `python distribute.py` uses them all.", count)
    torch.cuda.set_device(local_rank)
    return torch.device("cuda", local_rank)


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
