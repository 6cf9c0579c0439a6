"""Fits the two settings with which a vocoder makes up for speech that is too even.

Trained models give averages. So a voice's tune is flatter than its speaker's, and its pulses are
more regular, which is heard as a buzz. By how much depends on the speaker and the microphone.
"""

from collections.abc import Sequence
from copy import copy
from statistics import fmean
from typing import NamedTuple

import numpy as np

from TTS.config.schema import AudioConfig
from TTS.data.loader import Dataset
from TTS.evaluation.delivery import mean_spread
from TTS.synthesis.voice import Voice
from TTS.tasks.vocoder.examples import Examples
from TTS.vocoders import pitch
from TTS.vocoders.periodicity import correlations
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.speaking import TrainedVocoder

_SECONDS, _MOST_CLIPS = 75, 32  # of speech to fit on
_ONE_CLIP_IN = 3  # serves for the periodicity, which varies less between clips than the tune
_WIDEST_RANGE = 1.5  # a voice that needs more has not learned a tune that is worth widening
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


def fit_pitch_range(model: SourceFilter, pairs: Sequence[Pair], audio: AudioConfig) -> None:
    def spread(waves: Sequence[np.ndarray]) -> float | None:
        return mean_spread(_contours(waves, pairs, audio))

    model.pitch_range = 1.0
    plain = copy(model)
    plain.aspiration = 0.0  # so that the result does not depend on an earlier fit
    recorded, spoken = spread([pair.recording for pair in pairs]), spread(_spoken(plain, pairs))
    if recorded and spoken:
        model.pitch_range = round(float(np.clip(recorded / spoken, 1, _WIDEST_RANGE)), 2)


def fit_aspiration(model: SourceFilter, pairs: Sequence[Pair], audio: AudioConfig) -> None:
    pairs = pairs[::_ONE_CLIP_IN]
    recorded, spoken = _periodicity([pair.recording for pair in pairs], pairs, audio), []
    for share in _SHARES:
        model.aspiration = share
        spoken.append(_periodicity(_spoken(model, pairs), pairs, audio))
    is_too_periodic = 0 < recorded < spoken[0]
    falling = np.minimum.accumulate(spoken)
    share = float(np.interp(recorded, falling[::-1], _SHARES[::-1])) if is_too_periodic else 0.0
    model.aspiration = round(share, 2)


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
