"""Fits how much breath a vocoder mixes into its pulses, so that it is as periodic as its speaker.

Training leaves the pulses more regular than any voice, which is heard as a buzz. How much more
depends on the speaker and the microphone.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from TTS.data.corpus import Clip
from TTS.tasks.vocoder.examples import PREDICTION_ROUNDS, Examples
from TTS.vocoders import pitch
from TTS.vocoders.periodicity import correlations
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.speaking import TrainedVocoder

_SHARES = (0.0, 0.3, 0.6)  # periodicity falls nearly in a straight line between these
_CLIPS, _SECONDS_OF_EACH = 12, 2.5


def fit_aspiration(model: SourceFilter, examples: Examples) -> None:
    """Sets the model's share, from the voice's own mels of some training clips."""
    audio, clips = examples.audio, examples.corpus.train
    clips = clips[:: -(-len(clips) // _CLIPS)]
    start = slice(round(_SECONDS_OF_EACH * audio.sample_rate / audio.hop_length))
    stretches = [examples.read(c, PREDICTION_ROUNDS - 1, start) for c in clips]
    recorded = _periodicity([each.wave.ravel() for each in stretches], clips, examples)
    vocoder, spoken = TrainedVocoder(model), []
    for share in _SHARES:
        model.aspiration = share
        waves = [vocoder(each.mel * audio.log_gain) for each in stretches]
        spoken.append(_periodicity(waves, clips, examples))
    is_too_periodic = 0 < recorded < spoken[0]
    falls = np.minimum.accumulate(spoken)
    share = float(np.interp(recorded, falls[::-1], _SHARES[::-1])) if is_too_periodic else 0.0
    model.aspiration = round(share, 2)


def _periodicity(waves: Sequence[np.ndarray], clips: Sequence[Clip], examples: Examples) -> float:
    """It is 0 if nothing is voiced."""
    rate, hop, found = examples.audio.sample_rate, examples.audio.hop_length, []
    for wave, clip in zip(waves, clips, strict=True):
        log_pitch, voiced = pitch.contour(wave, rate, hop, examples.ranges[clip.entry.speaker])
        times = (np.flatnonzero(voiced) + 0.5) * hop / rate
        found += correlations(wave, rate, times, np.exp(log_pitch[voiced]))
    return fmean(found or [0.0])
