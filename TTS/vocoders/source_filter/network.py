"""The learned half of the vocoder: a small ConvNeXt over time (Liu et al. 2022)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_STEM_FRAMES = 5
_BLOCK_FRAMES = 7
_RESIDUAL_SCALE = 0.3


class TimeConv(nn.Linear):
    """A convolution over (B, T, D), as one matrix product. CPUs run that much faster in bf16."""

    def __init__(self, inputs: int, outputs: int, frames: int, stride: int = 1) -> None:
        super().__init__(inputs * frames, outputs)
        self.frames, self.stride = frames, stride

    def forward(self, input: Tensor) -> Tensor:
        """It does not pad, so the result is `frames - 1` shorter before the stride."""
        last = self.frames - 1
        shifted = [input[:, k : k - last or None : self.stride] for k in range(self.frames)]
        return super().forward(torch.cat(shifted, 2))


class ConvNeXtBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        # As a 2-D convolution over channels-last data, it needs no copy and has a fast kernel.
        self.depthwise = nn.Conv2d(
            channels, channels, (1, _BLOCK_FRAMES), padding=(0, _BLOCK_FRAMES // 2), groups=channels
        )
        self.norm = nn.LayerNorm(channels)
        self.widen = nn.Linear(channels, 2 * channels)
        self.narrow = nn.Linear(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        mixed = self.depthwise(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        change = self.narrow(F.gelu(self.widen(self.norm(mixed))))
        return x + _RESIDUAL_SCALE * change


class Network(nn.Module):
    """(B, T, inputs) to (B, T, outputs). A new one gives zeros."""

    def __init__(self, inputs: int, outputs: int, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = TimeConv(inputs, channels, _STEM_FRAMES)
        self.blocks = nn.Sequential(*(ConvNeXtBlock(channels) for _ in range(blocks)))
        self.norm = nn.LayerNorm(channels)
        self.head = nn.Linear(channels, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, x: Tensor) -> Tensor:
        margin = _STEM_FRAMES // 2
        padded = torch.cat([*[x[:, :1]] * margin, x, *[x[:, -1:]] * margin], 1)
        return self.head(self.norm(self.blocks(self.stem(padded)))).float()
