"""The whole vocoder: a log mel goes in, the network sets the controls, and a wave comes out."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.audio.mel_scale import band_centres, mel_spaced
from TTS.config.schema import AudioConfig
from TTS.config.sections.vocoder import VocoderConfig
from TTS.vocoders.source_filter import pitch_classes
from TTS.vocoders.source_filter.network import Network
from TTS.vocoders.source_filter.synthesizer import (
    BRANCH_BANDS,
    PULSE_BANDS,
    Aspiration,
    Controls,
    Synthesizer,
)
from TTS.vocoders.source_filter.tune import widened, with_rise

LOG_MEL_RANGE = (-16.0, 6.0)  # in natural logarithms; no recording lies outside of it
_INPUT_SPREAD = 2.0
_ENVELOPE_HZ = 90.0  # the width of the smoothing that hides the harmonics of the input
_ABOVE_THE_MELS = -2.0  # the first guess at the log gain for each octave above the mel's top band
_VOICED_NOISE_SHARE = 0.15  # the same for the amplitude of the noise in voiced frames
_LOG_GAIN_RANGE = (-30.0, 3.0)  # lower gains would become denormal numbers, which are slow
_GATE_KNEE = 1.0  # a log gain counts as faint until it is this far above its band's mean
_GATE_DEPTH = 4.0  # all that is fainter than this is lowered alike
_NOISE_TABLE_HOPS = 251


class Analysis(NamedTuple):
    """What the network makes of a mel."""

    pitch_logits: Tensor  # (B, T, classes)
    voicing_logits: Tensor  # (B, T)
    log_gains: Tensor  # (B, T, D)


class Calibration(NamedTuple):
    """What makes up for speech that is too even. The names are those of the config's keys."""

    aspiration: float
    pitch_range: float
    equalizer: tuple[float, ...]

    @classmethod
    def of(cls, config: VocoderConfig) -> "Calibration":
        """A key that is null changes nothing, until training has fitted it."""
        decibels = tuple(config.equalizer or [0.0])
        return cls(config.aspiration or 0.0, config.pitch_range or 1.0, decibels)


class SourceFilter(nn.Module):
    """Training calls `forward` with the labelled pitch. Everything else calls `speak`."""

    band_mean: Tensor  # of the recordings' natural-log mels; it is stored with the weights
    smoothing: Tensor
    envelope_offset: Tensor
    noise_table: Tensor
    aspiration_table: Tensor
    is_gated: Tensor
    equalizer_gains: Tensor

    def __init__(self, audio: AudioConfig, config: VocoderConfig) -> None:
        super().__init__()
        self.log_gain, self.denoising = audio.log_gain, config.denoising
        self.frame_rate = audio.sample_rate / audio.hop_length
        self.output_sizes = [pitch_classes.CLASSES, 1, sum(BRANCH_BANDS)]
        channels, blocks, _ = config.widths
        self.network = Network(audio.num_mels, sum(self.output_sizes), channels, blocks)
        self.synthesizer = Synthesizer(audio.sample_rate, audio.hop_length)
        self.register_buffer("band_mean", torch.zeros(audio.num_mels))
        band_hz = np.concatenate([mel_spaced(0, audio.sample_rate / 2, n) for n in BRANCH_BANDS])
        self._band_hz, is_noise = band_hz, np.arange(len(band_hz)) >= PULSE_BANDS
        # Speaking uses the same noise every time, so that the same mel gives the same wave.
        table_shape = (2, _NOISE_TABLE_HOPS, audio.hop_length)
        noise, other_noise = np.random.RandomState(0).standard_normal(table_shape)
        fixed = {
            "smoothing": _smoothing(band_centres(audio), band_hz),
            "envelope_offset": _envelope_offset(audio, band_hz),
            "noise_table": noise,
            "aspiration_table": self.synthesizer.in_aspiration_band(other_noise),
            "is_gated": is_noise | (band_hz >= config.denoising_from_hz),
            "equalizer_gains": np.zeros(len(band_hz)),
        }
        for name, values in fixed.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        self.calibrate(Calibration.of(config))

    def calibrate(self, calibration: Calibration) -> None:
        self.calibration, decibels = calibration, calibration.equalizer
        at_hz = mel_spaced(0, self.synthesizer.sample_rate / 2, len(decibels))
        log_gains = np.interp(self._band_hz, at_hz, decibels) * math.log(10) / 20
        self.equalizer_gains.copy_(torch.from_numpy(log_gains))

    def typical_magnitude(self) -> float:
        """The recordings' level, as the deviation of white noise that would be as loud."""
        return float(self._envelope(self.band_mean).median().exp())

    def forward(self, mel: Tensor, log_pitch: Tensor) -> tuple[Tensor, Analysis]:
        """The wave (B, N) of natural-log mels (B, T, M), at the given pitch (B, T)."""
        analysis = self.analyse(mel)
        batch, frames, _ = mel.shape
        noise = torch.randn(batch, frames + 1, self.synthesizer.hop, device=mel.device)
        controls = Controls(log_pitch, analysis.voicing_logits.sigmoid(), analysis.log_gains)
        with torch.autocast(mel.device.type, enabled=False):
            return self.synthesizer(controls, noise), analysis

    def analyse(self, mel: Tensor) -> Analysis:
        """The gains are corrections to the mel's own envelope, so even a new network speaks."""
        mel = mel.clamp(*LOG_MEL_RANGE)
        outputs = self.network((mel - self.band_mean) / _INPUT_SPREAD)
        pitch_logits, voicing_logits, corrections = outputs.split(self.output_sizes, 2)
        with torch.autocast(mel.device.type, enabled=False):
            envelope = self._envelope(mel)
        voicing = voicing_logits.detach()  # it is learned from its labels alone
        pulse_gate = -F.softplus(-4 * voicing - 4)
        noise_gate = (1 - (1 - _VOICED_NOISE_SHARE) * voicing.sigmoid()).log()
        pulse, noise = (envelope + corrections).split([PULSE_BANDS, sum(BRANCH_BANDS[1:])], 2)
        log_gains = torch.cat([pulse + pulse_gate, noise + noise_gate], 2)
        return Analysis(pitch_logits, voicing_logits[..., 0], log_gains.clamp(*_LOG_GAIN_RANGE))

    def speak(
        self,
        log_mel: Tensor,
        speed: Tensor,
        semitones: Tensor,
        accent: Tensor,
        is_predicted: Tensor | float = 1.0,
    ) -> Tensor:
        """The wave of one log mel (T, M) in the voice's units. The others are scalars.

        Speed changes how long each frame's controls last, and pitch changes only the pulses, so
        neither moves the formants. The wave is finite, but may exceed full scale.
        `is_predicted` is 0 for a recording's mel, whose tune and tone need no correcting.
        """
        analysis = self.analyse(log_mel[None] / self.log_gain)
        log_pitch = pitch_classes.read(analysis.pitch_logits) + semitones * (math.log(2) / 12)
        voicing = analysis.voicing_logits.sigmoid()
        share, pitch_range, _ = self.calibration
        log_pitch = widened(log_pitch, voicing, 1 + is_predicted * (pitch_range - 1))
        log_pitch = with_rise(log_pitch, voicing, accent, self.frame_rate)
        log_gains = self._denoised(analysis.log_gains) + is_predicted * self.equalizer_gains
        columns = [log_pitch[..., None], voicing[..., None], log_gains]
        rows = _at_speed(torch.cat(columns, 2), speed)
        hops = torch.arange(rows.shape[1] + 1, device=rows.device)[None] % _NOISE_TABLE_HOPS
        aspiration = Aspiration(share, self.aspiration_table[hops]) if share else None
        controls = Controls(rows[..., 0], rows[..., 1], rows[..., 2:])
        return self.synthesizer(controls, self.noise_table[hops], aspiration)[0]

    def _denoised(self, log_gains: Tensor) -> Tensor:
        """Faint bands are made fainter still, as by a noise gate in each band.

        A predicted mel is an average, which fills the valleys between sounds with a haze.
        """
        knee = self._envelope(self.band_mean[None]) + _GATE_KNEE
        faintness = (log_gains - knee).clamp(-_GATE_DEPTH, 0)
        return log_gains + self.denoising * self.is_gated * faintness

    def _envelope(self, mel: Tensor) -> Tensor:
        """The log gains that would give each source the smoothed mel."""
        return (mel.exp() @ self.smoothing).log() + self.envelope_offset


def _at_speed(rows: Tensor, speed: Tensor) -> Tensor:
    """(1, T, D) over T / speed frames, by straight lines between the given ones."""
    frames = torch.ones_like(rows[0, :, 0]).sum()  # as a tensor, so that a trace keeps it variable
    count = (frames / speed).round().clamp(min=1)
    new_frames = torch.arange(count.long(), device=rows.device)  # type: ignore[call-overload]
    times = torch.minimum(new_frames.float() * speed, frames - 1)
    earlier, later = rows[:, times.floor().long()], rows[:, times.ceil().long()]
    return earlier + (later - earlier) * (times - times.floor())[:, None]


def _smoothing(mel_hz: np.ndarray, band_hz: np.ndarray) -> np.ndarray:
    """The matrix (M, D) that averages the mel's magnitudes around each band of the filters."""
    nearest = band_hz.clip(mel_hz[0], mel_hz[-1])
    spacing = np.interp(nearest, mel_hz, np.diff(mel_hz, prepend=0))
    width = np.maximum(_ENVELOPE_HZ, spacing / 2)
    weights = np.exp(-0.5 * ((mel_hz[:, None] - nearest) / width) ** 2)
    weights[weights < 1e-4] = 0
    return weights / weights.sum(0)


def _envelope_offset(audio: AudioConfig, band_hz: np.ndarray) -> np.ndarray:
    """From a log mel to the log gain that gives a source of unit power that mel."""
    hann_power = 3 / 8 * audio.win_length
    mel_of_unit_noise = math.sqrt(math.pi / 4 * hann_power) * audio.fft_size / audio.sample_rate
    mel_hz = band_centres(audio)
    delay = np.exp(-2j * np.pi * band_hz.clip(mel_hz[0]) / audio.sample_rate)
    preemphasis = np.log(np.abs(1 - audio.preemphasis * delay))
    octaves_above = np.log2(band_hz.clip(mel_hz[-1]) / mel_hz[-1])
    return _ABOVE_THE_MELS * octaves_above - preemphasis - math.log(mel_of_unit_noise)
