"""How a text is to be spoken."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from TTS.errors import ConfigError

Style = str | os.PathLike[str] | Mapping[Any, float] | None  # a recording, or weights of tokens

PAUSE = 0.3  # seconds between sentences
LOUDNESS = -18.6  # LUFS, near Piper's; for pipes, documents and the server, unless one is given


class Range(NamedTuple):
    """The values that an option may take, with both ends included."""

    low: float
    high: float
    unit: str

    def require(self, name: str, value: Any) -> None:
        if not isinstance(value, Real) or not self.low <= float(value) <= self.high:
            raise ConfigError(f"The {name} must be from {self}, not {value!r}.")

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}"


SPEEDS = Range(0.25, 4.0, "times the usual")
PITCHES = Range(-12.0, 12.0, "semitones")
PAUSES = Range(0.0, 60.0, "seconds")
LOUDNESSES = Range(-40.0, -10.0, "LUFS")


@dataclass(frozen=True)
class SpeakOptions:
    """The keyword arguments of `Voice.speak`, `speak_each` and `stream`, checked when made."""

    speaker: str | None = None  # one of `Voice.speakers`
    style: Style = None  # for a voice with `use_gst`
    seed: int = 0  # decides prenet dropout, where it stays on
    pause: float = PAUSE  # seconds between sentences, at the usual speed
    guards: bool = True  # without them there is no splitting, window or retry
    speed: float = 1.0  # 2 takes half the time, at the same pitch
    pitch: float = 0.0  # semitones up or down, at the same speed
    ssml: bool | None = None  # None takes a text for SSML if it starts with <speak>
    loudness: float | None = None  # in LUFS; None keeps the level of the recordings
    verbatim: bool = False  # also speaks reasoning, code, formulas, emoji and citation marks

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise ConfigError(f"The seed must be a whole number, 0 or more, not {self.seed!r}.")
        PAUSES.require("pause", self.pause)
        SPEEDS.require("speed", self.speed)
        PITCHES.require("pitch", self.pitch)
        if self.loudness is not None:
            LOUDNESSES.require("loudness", self.loudness)
