"""The fixed half of the vocoder: pulses and noise, shaped by filters that change every frame.

Each frame windows its stretch of both sources and filters it. The results overlap and add. All
arithmetic is on real tensors, so that an export can trace it.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.audio.mel_scale import interpolation, mel_spaced

PULSE_BANDS, NOISE_BANDS = 64, 40
# Pulses have one filter in a frame. Noise has an early and a late one, for the bursts of stops.
BRANCH_BANDS = (PULSE_BANDS, NOISE_BANDS, NOISE_BANDS)
_FILTER_SECONDS = 0.046  # room for a frame's window, and for the ringing of its filter
# Above these, a voice is all breath. Pulses there would buzz, where no discriminator looks.
_HIGHEST_HARMONIC_HZ, _HIGHEST_HARMONIC_SHARE = 8000, 0.42  # the second is of the sample rate
_NOISE_PULSATION = 0.5  # breath comes in puffs, one for each period of the voice
_ASPIRATION_FROM_HZ = 1800
_PUFF_SECONDS = 0.001  # the deviation of the Gaussian window of aspiration around each pulse


class Controls(NamedTuple):
    """All that the synthesiser needs for each frame."""

    log_pitch: Tensor  # (B, T), the natural logarithm of Hz; it has a value in pauses too
    voicing: Tensor  # (B, T), from 0 to 1
    log_gains: Tensor  # (B, T, D): the bands of each branch in turn


class Aspiration(NamedTuple):
    """Noise that comes with each pulse, and takes the place of a part of it.

    Above its first formants a voice differs from one period to the next, and exact pulses buzz.
    This makes them differ, and keeps their spectrum and their beat. Steady noise, or pulses that
    stray in time, would sound hoarse.
    """

    share: float  # of the pulses' power in the upper harmonics
    noise: Tensor  # (B, T + 1, hop), from `Synthesizer.in_aspiration_band`


class Fourier(nn.Module):
    """Real transforms over the last axis. An export puts its own in place of this one."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        """The real and imaginary parts, of segments that are padded to `size` with zeros."""
        spectrum = torch.fft.rfft(segments, self.size)
        return spectrum.real.contiguous(), spectrum.imag.contiguous()

    def inverse(self, real: Tensor, imaginary: Tensor) -> Tensor:
        return torch.fft.irfft(torch.complex(real, imaginary), self.size)


class Branch(nn.Module):
    """A window on one source, and a minimum-phase filter given as log gains on mel-spaced bands."""

    window: Tensor
    to_log_magnitude: Tensor
    to_phase: Tensor

    def __init__(
        self, window: np.ndarray, bands: int, fft_size: int, sample_rate: int, top_hz: float
    ) -> None:
        super().__init__()
        # The filter is flat above its source's top. A gain there would raise leakage to a whistle.
        bins = np.fft.rfftfreq(fft_size, 1 / sample_rate).clip(max=top_hz)
        to_log_magnitude = interpolation(mel_spaced(0, sample_rate / 2, bands), bins)
        fixed = {
            "window": window,
            "to_log_magnitude": to_log_magnitude,
            "to_phase": _minimum_phase(to_log_magnitude, fft_size),
        }
        for name, values in fixed.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(
        self, segments: Tensor, log_gains: Tensor, fourier: Fourier
    ) -> tuple[Tensor, Tensor]:
        """The spectrum of each frame's filtered segment."""
        real, imaginary = fourier(segments * self.window)
        magnitude, phase = (log_gains @ self.to_log_magnitude).exp(), log_gains @ self.to_phase
        cosine, sine = magnitude * phase.cos(), magnitude * phase.sin()
        return real * cosine - imaginary * sine, real * sine + imaginary * cosine


class Synthesizer(nn.Module):
    """Makes `hop` samples for each frame of controls, with the frame's centre in their middle."""

    def __init__(self, sample_rate: int, hop: int) -> None:
        super().__init__()
        self.sample_rate, self.hop = sample_rate, hop
        highest_harmonic = min(_HIGHEST_HARMONIC_HZ, _HIGHEST_HARMONIC_SHARE * sample_rate)
        self.pulse_bandwidth = highest_harmonic / (sample_rate / 2)
        self.unaspirated_bandwidth = min(_ASPIRATION_FROM_HZ, highest_harmonic) / (sample_rate / 2)
        self.hops_per_filter = max(4, math.ceil(_FILTER_SECONDS * sample_rate / hop))
        self.fourier = Fourier(hop * self.hops_per_filter)
        place = np.arange(2 * hop) / hop - 1  # in hops from the frame's centre
        windows = (_hann(place, 0, 2), _hann(place, -0.25, 1), _hann(place, 0.25, 1))
        tops = (highest_harmonic, sample_rate / 2, sample_rate / 2)
        self.branches = nn.ModuleList(
            Branch(window, bands, self.fourier.size, sample_rate, top_hz)
            for window, bands, top_hz in zip(windows, BRANCH_BANDS, tops, strict=True)
        )

    def in_aspiration_band(self, noise: np.ndarray) -> np.ndarray:
        """That band's part of a table of white noise. Its end runs on into its start."""
        spectrum, place = np.fft.rfft(noise.ravel()), 2 * np.fft.rfftfreq(noise.size)
        spectrum[(place < self.unaspirated_bandwidth) | (place >= self.pulse_bandwidth)] = 0
        return np.fft.irfft(spectrum, noise.size).reshape(noise.shape)

    def forward(
        self, controls: Controls, noise: Tensor, aspiration: Aspiration | None = None
    ) -> Tensor:
        """The wave (B, T * hop). `noise` is white, with unit power and shape (B, T + 1, hop)."""
        with torch.no_grad():
            pulses, breath = self._sources(controls, noise, aspiration)
        sources = (_segments(pulses), *[_segments(breath)] * 2)
        gains = controls.log_gains.split(list(BRANCH_BANDS), 2)
        reals, imaginaries = zip(
            *(
                branch(source, log_gains, self.fourier)
                for branch, source, log_gains in zip(self.branches, sources, gains, strict=True)
            ),
            strict=True,
        )
        real, imaginary = (parts[0] + parts[1] + parts[2] for parts in (reals, imaginaries))
        return self._overlap_add(self.fourier.inverse(real, imaginary))

    def _sources(
        self, controls: Controls, noise: Tensor, aspiration: Aspiration | None
    ) -> tuple[Tensor, Tensor]:
        """Both have unit density, in blocks (B, T + 1, hop) from one frame's centre to the next."""
        cycles_per_sample = self._per_sample(controls.log_pitch).exp() / self.sample_rate
        within_block = cycles_per_sample.cumsum(2)
        # Whole cycles are dropped before the long sum, which keeps it exact enough in fp32.
        advance = within_block[..., -1:] - within_block[..., -1:].floor()
        phase = within_block + (advance.cumsum(1) - advance)
        from_pulse = phase - phase.round()  # in cycles, from -0.5 to 0.5
        swell = (2 * math.pi * from_pulse).cos()

        def pulses_up_to(bandwidth: float) -> Tensor:
            # A sinc is a pulse that may lie between two samples. It is tapered to one period.
            angle = math.pi * bandwidth * from_pulse.abs() / cycles_per_sample + 1e-6
            height = bandwidth / cycles_per_sample.sqrt()
            return height * angle.sin() / angle * (0.5 + 0.5 * swell)

        pulses = pulses_up_to(self.pulse_bandwidth)
        if aspiration is not None:
            in_band = pulses - pulses_up_to(self.unaspirated_bandwidth)
            puffs = aspiration.noise * self._puff_window(from_pulse, cycles_per_sample)
            kept, replaced = math.sqrt(1 - aspiration.share), math.sqrt(aspiration.share)
            pulses = pulses + (kept - 1) * in_band + replaced * puffs
        breath = noise * (1 + _NOISE_PULSATION * self._per_sample(controls.voicing) * swell)
        return pulses, breath

    def _puff_window(self, from_pulse: Tensor, cycles_per_sample: Tensor) -> Tensor:
        """A Gaussian around each pulse, with unit power over the period."""
        deviation = _PUFF_SECONDS * self.sample_rate * cycles_per_sample  # in cycles
        return (-0.5 * (from_pulse / deviation) ** 2).exp() / (deviation * math.pi**0.5).sqrt()

    def _per_sample(self, values: Tensor) -> Tensor:
        """(B, T) to (B, T + 1, hop), by straight lines between the frames' centres."""
        padded = torch.cat([values[:, :1], values, values[:, -1:]], 1)[..., None]
        ramp = torch.arange(self.hop, device=values.device).float() / self.hop
        return padded[:, :-1] + (padded[:, 1:] - padded[:, :-1]) * ramp

    def _overlap_add(self, filtered: Tensor) -> Tensor:
        last = self.hops_per_filter - 1
        hops = filtered.split(self.hop, 2)
        blocks = torch.stack([F.pad(hop, (0, 0, k, last - k)) for k, hop in enumerate(hops)]).sum(0)
        # The first block begins a whole hop before the first frame's centre.
        lead = self.hop - self.hop // 2
        return blocks.flatten(1)[:, lead : lead - last * self.hop]


def _segments(blocks: Tensor) -> Tensor:
    """(B, T + 1, hop) to (B, T, 2 * hop): the two blocks that meet at each frame's centre."""
    return torch.cat([blocks[:, :-1], blocks[:, 1:]], 2)


def _hann(place: np.ndarray, centre: float, width: float) -> np.ndarray:
    offset = (place - centre) / width
    return np.where(np.abs(offset) < 0.5, np.cos(np.pi * offset) ** 2, 0)


def _minimum_phase(log_magnitudes: np.ndarray, fft_size: int) -> np.ndarray:
    """The phase that makes each row a causal filter, found by folding its cepstrum."""
    cepstrum = np.fft.irfft(log_magnitudes, fft_size)
    cepstrum[:, 1 : (fft_size + 1) // 2] *= 2
    cepstrum[:, fft_size // 2 + 1 :] = 0
    return np.fft.rfft(cepstrum).imag
