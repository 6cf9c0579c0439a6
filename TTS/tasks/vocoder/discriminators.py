"""The discriminators, which learn to tell the vocoder's waves from the recordings.

Distances alone reward the blur that a predicted mel has. These make the vocoder put detail back.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.sections.vocoder import VocoderConfig
from TTS.tasks.vocoder.spectra import RESOLUTIONS
from TTS.vocoders.source_filter.network import TimeConv

_LEAK = 0.2
_BAND_SPREAD = 2.0
_PERIODS = (2, 3, 5)


class DiscriminatorInput(NamedTuple):
    """What the discriminators are given of a batch of waves."""

    wave: Tensor  # (B, N), at a standard level
    log_bands: list[Tensor]  # for each resolution


class Discriminator(nn.Module):
    """Convolutions over time that end in one score for each place."""

    def __init__(self, channels: list[int], frames: int, strides: list[int]) -> None:
        super().__init__()
        self.frames = frames
        self.layers = nn.ModuleList(
            TimeConv(inputs, outputs, frames, stride)
            for (inputs, outputs), stride in zip(pairwise(channels), strides, strict=True)
        )
        self.score = nn.Linear(channels[-1], 1)

    def forward(self, x: Tensor) -> Tensor:
        margin = self.frames // 2
        for layer in self.layers:
            x = F.leaky_relu(layer(F.pad(x, (0, 0, margin, margin))), _LEAK)
        return self.score(x).float()


class Discriminators(nn.Module):
    """One for each resolution of the spectrum and, if asked, some that see the samples themselves.

    Those take every second, third or fifth sample, as HiFi-GAN's do (Kong et al. 2020).
    """

    def __init__(self, config: VocoderConfig) -> None:
        super().__init__()
        width = config.widths.critic_channels
        strides = ([1, 1, 1], [2, 1, 1])  # the short window has twice as many frames
        self.of_bands = nn.ModuleList(
            Discriminator([view.bands, width, width, width], 3, stride)
            for view, stride in zip(RESOLUTIONS, strides, strict=True)
        )
        self.periods = _PERIODS if config.has_waveform_critics else ()
        growing = [1, width // 8, width // 4, width // 2, width]
        self.of_waves = nn.ModuleList(Discriminator(growing, 5, [4, 4, 4, 1]) for _ in self.periods)

    def forward(self, inputs: DiscriminatorInput) -> list[Tensor]:
        """The scores of each, with the batch first. They learn 1 for real and 0 for made."""
        scores = [
            discriminator(bands / _BAND_SPREAD)
            for discriminator, bands in zip(self.of_bands, inputs.log_bands, strict=True)
        ]
        batch, samples = inputs.wave.shape
        for discriminator, period in zip(self.of_waves, self.periods, strict=True):
            rows = inputs.wave[:, : samples - samples % period].reshape(batch, -1, period)
            scores.append(discriminator(rows.mT.flatten(0, 1)[..., None]).reshape(batch, -1))
        return scores


def discriminator_loss(
    discriminators: nn.Module, real: DiscriminatorInput, made: DiscriminatorInput
) -> Tensor:
    """The least-squares loss of Mao et al. (2017)."""
    bands = [
        torch.cat([a, b.detach()]) for a, b in zip(real.log_bands, made.log_bands, strict=True)
    ]
    scores = discriminators(DiscriminatorInput(torch.cat([real.wave, made.wave.detach()]), bands))
    halves = [score.chunk(2) for score in scores]
    losses = [
        (1 - of_real).square().mean() + of_made.square().mean() for of_real, of_made in halves
    ]
    return torch.stack(losses).mean()


def adversarial_loss(discriminators: nn.Module, made: DiscriminatorInput) -> Tensor:
    return torch.stack([(1 - score).square().mean() for score in discriminators(made)]).sum()
