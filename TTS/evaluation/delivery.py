"""How lively and how fast speech is, which the predicted listening scores do not notice."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

import librosa
import numpy as np

from TTS.evaluation.error_rates import spoken_form
from TTS.vocoders import pitch

_PITCH_STEP_SECONDS = 0.01
_FEWEST_VOICED_FRAMES = 20
_CLIPS_FOR_A_RANGE = 8
_SEMITONES_PER_LOG = 12 / math.log(2)
# Creak, and a tracker's slips by an octave, lie further than this from a sentence's median.
_MOST_SEMITONES = 9
_SILENCE_DB = 30  # below the loudest frame
_FRAME_SECONDS = 0.025


def pitch_spread(waves: Sequence[np.ndarray], sample_rate: int) -> float | None:
    """The standard deviation of the pitch within a clip in semitones, averaged over one speaker's
    clips. None if none of them is voiced."""
    within = pitch.range_of(waves[:_CLIPS_FOR_A_RANGE], sample_rate)
    hop = round(_PITCH_STEP_SECONDS * sample_rate)
    return mean_spread(pitch.contour(wave, sample_rate, hop, within) for wave in waves)


def mean_spread(contours: Iterable[pitch.Contour]) -> float | None:
    """`pitch_spread` of clips whose pitch has been tracked."""
    spreads = []
    for contour in contours:
        semitones = _SEMITONES_PER_LOG * contour.log_pitch[contour.voiced]
        if len(semitones) >= _FEWEST_VOICED_FRAMES:
            median = np.percentile(semitones, 50, method="nearest")
            spreads.append(float(semitones[np.abs(semitones - median) <= _MOST_SEMITONES].std()))
    return fmean(spreads) if spreads else None


def speaking_rate(
    texts: Sequence[str], waves: Sequence[np.ndarray], sample_rate: int, language: str
) -> float:
    """Letters per second, from each clip's first sound to its last. Numbers are written out."""
    letters = sum(len(spoken_form(text, language).replace(" ", "")) for text in texts)
    frame = round(_FRAME_SECONDS * sample_rate)
    samples = sum(
        len(librosa.effects.trim(wave, top_db=_SILENCE_DB, frame_length=frame, hop_length=frame)[0])
        for wave in waves
    )
    return letters * sample_rate / max(samples, frame)
