"""Fits the settings with which a vocoder makes up for speech that is too even.

Trained models give averages. So a voice's tune is flatter than its speaker's, its tone is duller,
and its pulses are so regular that they buzz. How much so depends on the speaker and microphone.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.signal import welch

from TTS.audio.mel_scale import interpolation, mel_spaced
from TTS.config.schema import AudioConfig
from TTS.config.sections.vocoder import VocoderConfig
from TTS.data.loader import Dataset
from TTS.evaluation.delivery import mean_spread
from TTS.synthesis.voice import Voice
from TTS.tasks.vocoder.examples import Examples
from TTS.vocoders import pitch
from TTS.vocoders.periodicity import correlations
from TTS.vocoders.source_filter.model import Calibration, SourceFilter
from TTS.vocoders.source_filter.speaking import TrainedVocoder

_SECONDS, _MOST_CLIPS = 75, 32  # of speech to fit on
_ONE_CLIP_IN = 3  # serves for the periodicity, which varies less between clips than the tune
_WIDEST_RANGE = 1.5  # a voice that needs more has not learned a tune that is worth widening
_BANDS, _MOST_DECIBELS = 24, 4  # of the equaliser
_SILENT = 1e-20  # a power, which keeps its logarithm finite
_SHARES = (0.0, 0.35, 0.7)  # periodicity falls nearly in a straight line between these


class Pair(NamedTuple):
    """One sentence, from its speaker and from the voice."""

    recording: np.ndarray
    log_mel: np.ndarray  # as the voice says it by itself
    within: pitch.PitchRange


def spoken_pairs(voice: Voice, examples: Examples) -> list[Pair]:
    """Held-out clips come first, since a voice says those that it learned with more of a tune."""
    corpus, audio, spec = examples.corpus, examples.audio, voice.spec
    spread_out = corpus.train[:: max(1, len(corpus.train) // _MOST_CLIPS)]
    clips = [*corpus.eval, *spread_out][:_MOST_CLIPS]
    ends = np.cumsum([clip.mel.frames for clip in clips]) * audio.hop_length / audio.sample_rate
    clips = clips[: 1 + int(np.searchsorted(ends, _SECONDS))]
    texts = Dataset(clips, spec.table, spec.speakers)
    sequences = [tokens.tolist() for tokens in texts.tokens]
    decodings = voice.decode(sequences, texts.speaker_ids.tolist(), voice.style_vector(None))
    return [
        Pair(
            examples.read(clip, None, slice(None)).wave.ravel(),
            spec.normalizer.denormalize(decoding.mel),
            examples.ranges[clip.entry.speaker],
        )
        for clip, decoding in zip(clips, decodings, strict=True)
    ]


def fit(
    model: SourceFilter, pairs: Sequence[Pair], audio: AudioConfig, config: VocoderConfig
) -> None:
    """Gives the model a value for each key of its calibration that the config leaves null."""
    calibration = Calibration.of(config)
    model.calibrate(calibration)
    recorded, spoken = [pair.recording for pair in pairs], _spoken(model, pairs)
    if config.pitch_range is None:
        wanted, got = (mean_spread(_contours(waves, pairs, audio)) for waves in (recorded, spoken))
        factor = float(np.clip(wanted / got, 1, _WIDEST_RANGE)) if wanted and got else 1.0
        calibration = calibration._replace(pitch_range=round(factor, 2))
    if config.equalizer is None:
        lacking = _long_term_spectrum(recorded, audio) - _long_term_spectrum(spoken, audio)
        decibels = lacking.clip(-_MOST_DECIBELS, _MOST_DECIBELS).round(1)
        calibration = calibration._replace(equalizer=tuple(decibels.tolist()))
    if config.aspiration is None:
        share = _fitting_aspiration(model, calibration, pairs[::_ONE_CLIP_IN], audio)
        calibration = calibration._replace(aspiration=round(share, 2))
    model.calibrate(calibration)


def _fitting_aspiration(
    model: SourceFilter, calibration: Calibration, pairs: Sequence[Pair], audio: AudioConfig
) -> float:
    recorded, spoken = _periodicity([pair.recording for pair in pairs], pairs, audio), []
    for share in _SHARES:
        model.calibrate(calibration._replace(aspiration=share))
        spoken.append(_periodicity(_spoken(model, pairs), pairs, audio))
    if not 0 < recorded < spoken[0]:
        return 0.0
    return float(np.interp(recorded, np.minimum.accumulate(spoken)[::-1], _SHARES[::-1]))


def _long_term_spectrum(waves: Sequence[np.ndarray], audio: AudioConfig) -> np.ndarray:
    """Each band's share of a clip's power, averaged over the clips, in decibels."""
    rate, size = audio.sample_rate, audio.fft_size
    bands = interpolation(mel_spaced(0, rate / 2, _BANDS), np.fft.rfftfreq(size, 1 / rate))
    powers = [bands @ welch(np.pad(wave, size), nperseg=size)[1] + _SILENT for wave in waves]
    return 10 * np.log10(np.mean([power / power.sum() for power in powers], axis=0))


def _spoken(model: SourceFilter, pairs: Sequence[Pair]) -> list[np.ndarray]:
    return [TrainedVocoder(model).render(p.log_mel, speed=1.0, semitones=0.0) for p in pairs]


def _contours(
    waves: Sequence[np.ndarray], pairs: Sequence[Pair], audio: AudioConfig
) -> list[pitch.Contour]:
    return [
        pitch.contour(wave, audio.sample_rate, audio.hop_length, pair.within)
        for wave, pair in zip(waves, pairs, strict=True)
    ]


def _periodicity(waves: Sequence[np.ndarray], pairs: Sequence[Pair], audio: AudioConfig) -> float:
    """It is 0 if nothing is voiced."""
    found = []
    for wave, (log_pitch, voiced) in zip(waves, _contours(waves, pairs, audio), strict=True):
        times = (np.flatnonzero(voiced) + 0.5) * audio.hop_length / audio.sample_rate
        found += correlations(wave, audio.sample_rate, times, np.exp(log_pitch[voiced]))
    return fmean(found or [0.0])
