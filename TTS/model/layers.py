"""Convolution stacks and the prenet. Their statistics and dropout see only real positions."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import ModelConfig
from TTS.model.padding import Padding
from TTS.model.tuned import winograd
from TTS.model.tuned.chunks import DIRECT, Runner
from TTS.model.tuned.dropout import dropout

# cuDNN makes and keeps a plan for each shape, so a GPU's convolutions are given few lengths.
GPU_LENGTH_MULTIPLE = 32


def linear(inputs: int, outputs: int, *, bias: bool = True, feeds: str = "linear") -> nn.Linear:
    """A layer with Xavier's initial weights for the activation that it `feeds`."""
    layer = nn.Linear(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(layer.weight, gain=5 / 3 if feeds == "tanh" else 1.0)
    return layer


def normalise(norm: nn.Module, rows: Tensor) -> Tensor:
    """BatchNorm over the real rows (N, D) of a batch."""
    assert isinstance(norm, nn.BatchNorm1d)
    if len(rows) > 1:
        return norm(rows)
    # One row has no variance of its own.
    return F.batch_norm(rows, norm.running_mean, norm.running_var, norm.weight, norm.bias)


class ConvStack(nn.Module):
    """Layers of convolution, BatchNorm, activation and dropout."""

    def __init__(
        self,
        channels: Sequence[int],
        activation: Callable[[Tensor], Tensor],
        dropout_rate: float,
        *,
        linear_output: bool = False,
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv1d(a, b, 5, padding=2) for a, b in pairwise(channels))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in channels[1:])
        self.activation = activation
        self.activated = len(self.convs) - linear_output
        self.dropout = dropout_rate

    def forward(
        self, x: Tensor, padding: Padding, *, tuned: bool = False, runner: Runner = DIRECT
    ) -> Tensor:  # (B, T, D)
        tiles = winograd.tile(padding) if tuned and winograd.suits(x) else None
        wide = padding if x.is_cpu else padding.rounded(GPU_LENGTH_MULTIPLE)
        rows = padding.pack(x)
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            if tiles is None:
                rows = wide.pack(conv(wide.unpack(rows).mT).mT)
            else:
                rows = winograd.convolve(rows, conv, tiles, runner.products)
            rows = normalise(norm, rows)
            if index < self.activated:
                rows = self.activation(rows)
            rows = dropout(rows, self.dropout, self.training)
        return padding.unpack(rows)

    def whole(self, x: Tensor) -> Tensor:
        """The same outside training, for (B, T, D) without padding. Exports trace this."""
        x = x.transpose(1, 2)
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = self.activation(norm(conv(x))) if index < self.activated else norm(conv(x))
        return x.transpose(1, 2)


class Prenet(nn.Module):
    """The bottleneck on the previous frame, which makes the decoder rely on the text."""

    def __init__(self, config: ModelConfig, num_mels: int) -> None:
        super().__init__()
        width = config.widths.prenet_dim
        self.layers = nn.ModuleList(linear(n, width, bias=False) for n in (num_mels, width))
        normed = self.layers if config.prenet_type == "bn" else ()
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in normed)
        self.dropout = config.prenet_dropout_rate if config.prenet_dropout else 0.0

    def forward(self, rows: Tensor, masks: Tensor | None = None) -> Tensor:
        """(N, M) to (N, D). Synthesis brings its own dropout `masks`, (2, N, D)."""
        for index, layer in enumerate(self.layers):
            rows = layer(rows)
            if self.norms:
                rows = normalise(self.norms[index], rows)
            rows = dropout(rows.relu(), self.dropout, self.training)
            if masks is not None:
                rows = rows * masks[index]
        return rows
