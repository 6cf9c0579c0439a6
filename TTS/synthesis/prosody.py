"""Speed and pitch, each changed alone, with the timbre of the voice kept.

A source-filter vocoder does both itself. For any other, speed comes from stretching the mel in
time, and pitch from resampling the wave. Resampling would also move the formants and change the
length, which is the chipmunk effect, so both are first moved the opposite way in the mel.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import soxr

from TTS.audio.mel_scale import band_centres
from TTS.config.schema import AudioConfig
from TTS.vocoders import NO_RISE

# The width (sigma) of the smoothing that leaves the envelope. It removes the harmonics of a pitch
# of up to about 300 Hz, and keeps the formants apart.
_ENVELOPE_HZ = 110.0
_OUT_OF_BAND = math.log(0.01)  # -40 dB, for what would land above the voice's highest band


@dataclass(frozen=True)
class Prosody:
    """How a stretch of speech differs from the voice's usual delivery."""

    speed: float = 1.0
    semitones: float = 0.0
    volume: float = 1.0  # a factor on the amplitude


@runtime_checkable
class ProsodicVocoder(Protocol):
    """A vocoder that changes speed and pitch by itself."""

    def render(
        self, log_mel: np.ndarray, *, speed: float, semitones: float, accent: int = NO_RISE
    ) -> np.ndarray:
        """Turn (T, M) into about T * hop_length / speed samples, at the recordings' level.

        The pitch rises as a question's does, from the frame `accent` on.
        """


def vocode_with(
    prosody: Prosody,
    vocoder: Callable[[np.ndarray], np.ndarray],
    log_mel: np.ndarray,
    audio: AudioConfig,
    accent: int = NO_RISE,
) -> np.ndarray:
    """The wave of a log mel (T, M) at the given speed and pitch. The volume is not applied.

    Only a `ProsodicVocoder` can make a question rise from the frame `accent`.
    """
    if isinstance(vocoder, ProsodicVocoder):
        speed, semitones = prosody.speed, prosody.semitones
        return vocoder.render(log_mel, speed=speed, semitones=semitones, accent=accent)
    if prosody.speed == 1 and prosody.semitones == 0:
        return vocoder(log_mel)
    if prosody.semitones == 0:
        return vocoder(_stretched(log_mel, 1 / prosody.speed))
    ratio = 2 ** (prosody.semitones / 12)
    prepared = _stretched(_formants_lowered(log_mel, ratio, audio), ratio / prosody.speed)
    return soxr.resample(vocoder(prepared), audio.sample_rate * ratio, audio.sample_rate)


def _stretched(log_mel: np.ndarray, factor: float) -> np.ndarray:
    """The same mel over `factor` times as many frames."""
    frames = len(log_mel)
    times = np.linspace(0, frames - 1, max(2, round(frames * factor)))
    bands = [np.interp(times, np.arange(frames), band) for band in log_mel.T]
    return np.stack(bands, axis=1).astype(np.float32)


def _formants_lowered(log_mel: np.ndarray, ratio: float, audio: AudioConfig) -> np.ndarray:
    """Divide the frequencies of the envelope by `ratio`, and leave the harmonics in place."""
    centres = band_centres(audio)
    weights = np.exp(-0.5 * ((centres[:, None] - centres) / _ENVELOPE_HZ) ** 2)
    weights /= weights.sum(axis=0)
    # Pre-emphasis is undone before the wave is resampled, so its tilt must stay where it is.
    delay = np.exp(-2j * np.pi * centres / audio.sample_rate)
    tilt = np.log(np.abs(1 - audio.preemphasis * delay))
    log_magnitudes = np.clip(log_mel.astype(np.float64) / audio.log_gain - tilt, -30, 30)
    envelopes = np.log(np.exp(log_magnitudes) @ weights)
    wanted = np.stack([np.interp(centres * ratio, centres, envelope) for envelope in envelopes])
    wanted[:, centres * ratio > centres[-1]] += _OUT_OF_BAND
    # Squeezing the envelope divides the power by `ratio`, and this gives it back.
    change = wanted - envelopes + 0.5 * math.log(ratio)
    return log_mel + audio.log_gain * change
