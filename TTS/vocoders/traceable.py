"""The trained vocoder in a form that can be traced for ONNX."""

import copy

import numpy as np
import torch
from torch import Tensor

from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.synthesizer import Fourier


class MatrixFourier(Fourier):
    """The transforms as matrix products, for segments of `width` samples.

    At a size of 1,024 onnxruntime runs these 3.5 times as fast as its own DFT operator, and over 20
    times as fast at a size that is no power of two.
    """

    analysis: Tensor  # (width, 2 * bins): the real parts, and then the imaginary ones
    synthesis: Tensor  # (2 * bins, size)

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size)
        self.bins = size // 2 + 1
        spectra, unit = np.fft.rfft(np.eye(width), size), np.eye(self.bins)
        matrices = {
            "analysis": np.hstack([spectra.real, spectra.imag]),
            "synthesis": np.fft.irfft(np.vstack([unit, 1j * unit]), size),
        }
        for name, values in matrices.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        real, imaginary = (segments @ self.analysis).split([self.bins, self.bins], -1)
        return real, imaginary

    def inverse(self, real: Tensor, imaginary: Tensor) -> Tensor:
        return torch.cat([real, imaginary], -1) @ self.synthesis


def traceable(vocoder: SourceFilter) -> SourceFilter:
    """A copy on the CPU that uses no complex numbers, which ONNX lacks."""
    twin = copy.deepcopy(vocoder).cpu().requires_grad_(False).eval()
    synthesizer = twin.synthesizer
    synthesizer.fourier = MatrixFourier(synthesizer.fourier.size, width=2 * synthesizer.hop)
    return twin
