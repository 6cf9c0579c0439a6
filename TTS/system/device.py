"""Which device computes."""

import torch

from TTS.errors import ConfigError


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise ConfigError(f'device is {name!r}. Use "auto", "cpu" or "cuda".')
    if name == "cuda" and not torch.cuda.is_available():
        raise ConfigError('device is "cuda", but torch finds no GPU. Use "auto" or "cpu".')
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
