"""The scores of a voice, as `TTS.evaluate` returns them. What was not measured is None."""

from dataclasses import dataclass, field
from typing import Any

import pydantic


@dataclass(frozen=True, kw_only=True)
class SpeechScores:
    """What is measured of any speech: the voice's, a person's or a vocoder's."""

    cer: float | None = None  # the error rates are shares
    wer: float | None = None
    distill_mos: float | None = None  # these two are predicted listening scores, from 1 to 5
    dnsmos: float | None = None
    likeness: float | None = None  # a cosine
    pitch_spread: float | None = None  # in semitones
    speaking_rate: float | None = None  # in letters per second


@dataclass(frozen=True, kw_only=True)
class SpeakerScores(SpeechScores):
    """The likeness, pitch spread and speaking rate of one speaker among several."""

    recordings: SpeechScores


@dataclass(frozen=True, kw_only=True)
class SentenceScores:
    text: str
    speaker: str | None = None
    heard: str | None = None
    cer: float | None = None
    stopped: bool = True
    skips: int = 0
    repeats: int = 0


@dataclass(frozen=True, kw_only=True)
class Evaluation(SpeechScores):
    """The voice's own scores, beside those of the recordings and of their vocoded copies."""

    stop_rate: float
    skips: int  # these two count sentences
    repeats: int
    sentences: tuple[SentenceScores, ...]
    recognizer: str | None = None
    recordings: SpeechScores | None = None
    vocoder: SpeechScores | None = None
    griffin_lim: SpeechScores | None = None
    speakers: dict[str, SpeakerScores] = field(default_factory=dict)
    not_scored: tuple[str, ...] = ()
    as_json: dict[str, Any] = field(repr=False)  # all of it, as `tts evaluate --json` prints it

    @classmethod
    def from_dict(cls, scores: dict[str, Any]) -> "Evaluation":
        """From the output of `tts evaluate --json`. Anything else raises pydantic's error."""
        references = scores["floor"] if isinstance(scores.get("floor"), dict) else {}
        return pydantic.TypeAdapter(cls).validate_python(scores | references | {"as_json": scores})
