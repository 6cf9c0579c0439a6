"""Griffin-Lim with momentum (Perraudin et al. 2013): a vocoder that needs no training.

It uses numpy alone, since librosa and scipy take longer to import than a sentence takes to speak.
Its rounding is that of `librosa.griffinlim`, with which stored voices have always spoken.
"""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from TTS.audio.mel_scale import mel_filters
from TTS.config.schema import AudioConfig

_TINY = np.finfo(np.float32).tiny


class GriffinLim:
    """Finds phases that suit a mel's magnitudes, by going to a wave and back many times."""

    def __init__(self, config: AudioConfig) -> None:
        self.config = config

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """(T, M) to T * hop_length samples. The same mel always gives the same wave."""
        c = self.config
        magnitudes = self.magnitudes(log_mel)
        sharpened = magnitudes**c.power
        sharpened *= np.linalg.norm(magnitudes) / np.linalg.norm(sharpened)  # keep the loudness
        silence = max(1, c.fft_size // c.hop_length + 2 - len(log_mel))
        wave = self._wave_of(np.pad(sharpened, ((0, 0), (0, silence))))
        return _without_preemphasis(wave[: len(log_mel) * c.hop_length], c.preemphasis)

    def magnitudes(self, log_mel: np.ndarray) -> np.ndarray:
        """The linear spectrum (bins, T) of least energy that has this mel."""
        mel = np.exp(np.minimum(log_mel.T / self.config.log_gain, 20))
        return np.maximum(self._inverse_filters @ mel, 1e-10)

    @cached_property
    def _inverse_filters(self) -> np.ndarray:
        return np.linalg.pinv(mel_filters(self.config))

    @cached_property
    def _window(self) -> np.ndarray:
        """A periodic Hann window, in the middle of a frame."""
        length, spare = self.config.win_length, self.config.fft_size - self.config.win_length
        hann = 0.5 + 0.5 * np.cos(np.linspace(-np.pi, np.pi, length + 1)[:-1])
        return np.pad(hann, (spare // 2, spare - spare // 2))

    def _wave_of(self, magnitudes: np.ndarray) -> np.ndarray:
        c = self.config
        phases = 2 * np.pi * np.random.RandomState(0).random(magnitudes.shape).T
        wanted = np.ascontiguousarray(magnitudes.T)  # (T, bins)
        complex_type = np.result_type(wanted, np.complex64)
        spectrum = np.exp(1j * phases).astype(complex_type, order="C") * wanted
        squares = np.broadcast_to(self._window**2, (len(wanted), c.fft_size))
        coverage = self._overlapped(squares, wanted.dtype)
        coverage[coverage <= _TINY] = 1

        def synthesized(spectrum: np.ndarray) -> np.ndarray:
            frames = np.fft.irfft(spectrum, c.fft_size) * self._window
            return self._overlapped(frames, wanted.dtype) / coverage

        previous = np.zeros_like(spectrum)
        for _ in range(c.griffin_lim_iters):
            rebuilt = self._analysed(synthesized(spectrum)).astype(complex_type)
            spectrum = rebuilt - c.griffin_lim_momentum / (1 + c.griffin_lim_momentum) * previous
            spectrum /= np.abs(spectrum) + _TINY
            spectrum *= wanted
            previous = rebuilt
        return synthesized(spectrum)

    def _analysed(self, wave: np.ndarray) -> np.ndarray:
        """The spectra (T, bins) of frames that are centred a hop apart."""
        size, hop = self.config.fft_size, self.config.hop_length
        frames = sliding_window_view(np.pad(wave, size // 2), size)[::hop]
        return np.fft.rfft(frames * self._window)

    def _overlapped(self, frames: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """Add up frames (T, fft_size) a hop apart, between the first and the last centre."""
        (count, size), hop = frames.shape, self.config.hop_length
        hops_in_frame = math.ceil(size / hop)
        rows = np.zeros((count + hops_in_frame, hop), dtype)
        for index in reversed(range(hops_in_frame)):
            part = frames[:, index * hop : (index + 1) * hop]
            rows[index : index + count, : part.shape[1]] += part
        return rows.ravel()[size // 2 :][: (count - 1) * hop + size % 2]


def _without_preemphasis(wave: np.ndarray, coefficient: float) -> np.ndarray:
    """y[n] = x[n] + coefficient * y[n - 1]. Each pass doubles the number of samples summed."""
    if not coefficient:
        return wave
    summed, delay = wave.astype(np.float64), 1
    while delay < len(wave):
        summed[delay:] += coefficient**delay * summed[:-delay]
        delay *= 2
    return summed.astype(np.float32)
