"""The views of a wave that the losses and the discriminators compare."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn

from TTS.audio.mel_scale import interpolation, mel_spaced


class Resolution(NamedTuple):
    seconds: float  # the window
    bands: int


# The long window resolves the harmonics, and the short one the bursts of consonants.
RESOLUTIONS = (Resolution(0.0464, 100), Resolution(0.0232, 48))
_HOPS_PER_WINDOW = 4
# Most recordings have a low-pass filter's edge above this share of the sample rate. The vocoder's
# filters cannot be so steep, and a discriminator that saw the edge would see nothing else.
_TOP_OF_THE_BANDS = 0.42
_FLOOR = 0.01  # added to magnitudes, in units of the recordings' typical one


class Spectrum(NamedTuple):
    magnitudes: Tensor  # (B, S, bins)
    log_bands: Tensor  # (B, S, bands)


class Analyser(nn.Module):
    """One short-time Fourier transform. White noise of unit power has magnitudes near 1."""

    window: Tensor
    to_bands: Tensor

    def __init__(self, resolution: Resolution, sample_rate: int) -> None:
        super().__init__()
        self.hop = next_fast_len(round(resolution.seconds * sample_rate / _HOPS_PER_WINDOW), True)
        size = _HOPS_PER_WINDOW * self.hop
        window = torch.hann_window(size)
        self.register_buffer("window", window / window.norm(), persistent=False)
        bins = np.fft.rfftfreq(size, 1 / sample_rate)
        centres = mel_spaced(0, _TOP_OF_THE_BANDS * sample_rate, resolution.bands)
        # A band that is narrower than a bin still takes the bins on either side of it.
        weights = interpolation(centres, bins).T + interpolation(bins, centres) * 1e-3
        weights[bins > centres[-1]] = 0
        to_bands = torch.tensor(weights / weights.sum(0), dtype=torch.float32)
        self.register_buffer("to_bands", to_bands, persistent=False)

    def forward(self, wave: Tensor) -> Spectrum:
        """(B, N) gives a frame for each window that lies wholly inside it."""
        whole_hops = wave.shape[1] // self.hop
        blocks = wave[:, : whole_hops * self.hop].unflatten(1, (whole_hops, self.hop))
        count = whole_hops - _HOPS_PER_WINDOW + 1
        frames = torch.cat([blocks[:, k : k + count] for k in range(_HOPS_PER_WINDOW)], 2)
        magnitudes = _Magnitudes.apply(frames * self.window) + _FLOOR
        return Spectrum(magnitudes, (magnitudes @ self.to_bands).log())


class _Magnitudes(torch.autograd.Function):
    """`rfft(frames).abs()` for frames of even length. torch's own gradient is much slower."""

    @staticmethod
    def forward(ctx: Any, frames: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(frames)
        squares = torch.view_as_real(spectrum).square()
        magnitudes = (squares[..., 0] + squares[..., 1]).add_(1e-12).sqrt_()
        ctx.save_for_backward(spectrum, magnitudes)
        return magnitudes

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        spectrum, magnitudes = ctx.saved_tensors
        # The inverse transform counts each bin twice, but for the first and the last.
        scale = gradient / magnitudes
        scale[..., 1:-1] *= 0.5
        return torch.fft.irfft(spectrum * scale, norm="forward")


class Spectra(nn.Module):
    """All the resolutions, of waves that are first brought to a standard level."""

    def __init__(self, sample_rate: int, typical_magnitude: float) -> None:
        super().__init__()
        self.scale = 1 / typical_magnitude
        analysers = [Analyser(view, sample_rate) for view in RESOLUTIONS]
        self.analysers = nn.ModuleList(analysers)
        self.shortest_wave = 2 * _HOPS_PER_WINDOW * analysers[0].hop

    def forward(self, wave: Tensor) -> list[Spectrum]:
        with torch.autocast(wave.device.type, enabled=False):
            return [analyser(wave * self.scale) for analyser in self.analysers]
