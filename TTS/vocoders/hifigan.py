"""The HiFi-GAN generator (Kong et al. 2020), from the files in which it is published."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.errors import CheckpointError
from TTS.system.device import gpu_count

_SLOPE = 0.1


def _folded(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state dict with each normalised weight multiplied out into a plain one."""
    spellings = (
        ("parametrizations.weight.original0", "weight_g"),
        ("parametrizations.weight.original1", "weight_v"),
    )
    for new, old in spellings:
        state = {name.replace(new, old): tensor.float() for name, tensor in state.items()}
    for name in [name.removesuffix("_v") for name in state if name.endswith("weight_v")]:
        direction, length = state.pop(f"{name}_v"), state.pop(f"{name}_g")
        state[name] = length * direction / direction.norm(dim=(1, 2), keepdim=True)
    return state


class HifiGan:
    """Turns a log mel into a wave with the weights of a published HiFi-GAN generator."""

    def __init__(self, path: Path, settings: dict[str, Any], device: str) -> None:
        if "activation" in settings:
            raise CheckpointError(f"{path} is a BigVGAN (it has `activation`). Export it to ONNX.")
        self.device = "cuda" if device != "cpu" and gpu_count() else "cpu"
        self.settings, self._used = settings, set[str]()
        try:
            stored = torch.load(path, self.device, weights_only=True)
            self.weights = _folded(stored.get("generator", stored))
            self(np.zeros((2, settings["num_mels"]), np.float32))
        except (pickle.UnpicklingError, EOFError):
            raise CheckpointError(
                f"{path} holds more than tensors, or is damaged. Give a HiFi-GAN generator's file."
            ) from None
        except (KeyError, RuntimeError, TypeError, AttributeError, ValueError) as error:
            raise CheckpointError(
                f"{path} is no HiFi-GAN generator that fits its config ({error}). Check both files."
            ) from None
        if unused := sorted(self.weights.keys() - self._used):
            raise CheckpointError(
                f"{path} has {unused[0]}, which its config does not. Check both files."
            )

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        self._used |= {f"{name}.weight", f"{name}.bias"}
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _conv(self, x: Tensor, name: str, dilation: int = 1) -> Tensor:
        return F.conv1d(x, *self._layer(name), padding="same", dilation=dilation)

    def _block(self, x: Tensor, name: str, dilations: list[int]) -> Tensor:
        paired = str(self.settings["resblock"]) == "1"
        for index, dilation in enumerate(dilations):
            first = f"{name}.convs{'1' * paired}.{index}"
            y = self._conv(F.leaky_relu(x, _SLOPE), first, dilation)
            x = x + (self._conv(F.leaky_relu(y, _SLOPE), f"{name}.convs2.{index}") if paired else y)
        return x

    @torch.inference_mode()
    def __call__(self, mel: np.ndarray) -> np.ndarray:
        x = self._conv(torch.from_numpy(mel).T[None].to(self.device), "conv_pre")
        blocks = self.settings["resblock_dilation_sizes"]
        for stage, rate in enumerate(self.settings["upsample_rates"]):
            weight, bias = self._layer(f"ups.{stage}")
            x = F.conv_transpose1d(
                F.leaky_relu(x, _SLOPE), weight, bias, rate, (weight.shape[2] - rate) // 2
            )
            names = (f"resblocks.{stage * len(blocks) + index}" for index in range(len(blocks)))
            x = torch.stack(
                [self._block(x, *pair) for pair in zip(names, blocks, strict=True)]
            ).mean(0)
        return self._conv(F.leaky_relu(x), "conv_post").tanh().flatten().cpu().numpy()
