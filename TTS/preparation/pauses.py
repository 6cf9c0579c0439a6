"""Where a recording is loud or quiet, and the stretches of it that a recogniser should hear."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from TTS.audio.io import read_blocks
from TTS.recognition.words import FRAMES_PER_SECOND, RATE

MIN_PAUSE_SECONDS = 0.1
CLEAR_PAUSE_SECONDS = 0.25  # a shorter one may be the closure of a p, t or k

_RUMBLE_HZ = 120  # hum and rumble below this would fill the pauses
_SILENCE_DB = -100.0
_REGION_SECONDS = 10  # thresholds follow the recording in steps of this length
_OVER_NOISE_DB = 6
_SOUND_RANGE_DB = 35  # a frame this far under the loud speech nearby is quiet
_VOICE_RANGE_DB = 18  # vowels lie within this range, and breaths do not
_WINDOW_MARGIN_SECONDS = 0.25


class Interval(NamedTuple):
    """A stretch of a recording, in seconds."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def measure_levels(path: Path, warn: Callable[[str], None] = lambda _: None) -> np.ndarray:
    """The level of every frame of a recording, in dB under full scale."""
    frame = RATE // FRAMES_PER_SECOND
    high_pass = signal.butter(2, _RUMBLE_HZ, "highpass", fs=RATE, output="sos")
    state = np.zeros((len(high_pass), 2))
    powers, waiting = [np.zeros(0, np.float32)], np.zeros(0)
    for block in read_blocks(path, RATE, warn):
        filtered, state = signal.sosfilt(high_pass, block, zi=state)
        waiting = np.concatenate([waiting, filtered])
        whole = len(waiting) - len(waiting) % frame
        powers.append(np.square(waiting[:whole]).reshape(-1, frame).mean(axis=1, dtype=np.float32))
        waiting = waiting[whole:]
    smoothed = ndimage.uniform_filter1d(np.concatenate(powers), 3)
    return 10 * np.log10(np.maximum(smoothed, 10 ** (_SILENCE_DB / 10)))


def _frames(span: Interval) -> slice:
    first, last = (max(0, round(time * FRAMES_PER_SECOND)) for time in span)
    return slice(first, last)


class Loudness:
    """The levels of one recording, read as sound and pauses against the noise around them."""

    def __init__(self, levels: np.ndarray) -> None:
        self.levels = levels
        self.seconds = len(levels) / FRAMES_PER_SECOND
        self._sound = np.zeros(len(levels), bool)
        self._voice = np.zeros(len(levels), bool)
        step = _REGION_SECONDS * FRAMES_PER_SECOND
        for first in range(0, len(levels), step):
            region = slice(first, first + step)
            noise, speech = np.percentile(levels[max(0, first - step) : first + 2 * step], [4, 95])
            audible = noise + _OVER_NOISE_DB
            self._sound[region] = levels[region] > max(audible, speech - _SOUND_RANGE_DB)
            self._voice[region] = levels[region] > max(audible, speech - _VOICE_RANGE_DB)
        self._pauses = self._find_pauses()

    def _find_pauses(self) -> list[Interval]:
        changes = np.flatnonzero(np.diff(self._sound, prepend=True, append=True))
        quiet = changes.reshape(-1, 2) / FRAMES_PER_SECOND
        long_enough = quiet[quiet[:, 1] - quiet[:, 0] >= MIN_PAUSE_SECONDS]
        return [Interval(start, end) for start, end in long_enough.tolist()]

    def pauses_in(self, span: Interval) -> list[Interval]:
        """The parts of pauses that lie in `span`, but for a small end of one that lies outside."""
        first = bisect_right(self._pauses, span.start, key=lambda pause: pause.end)
        stop = bisect_left(self._pauses, span.end, key=lambda pause: pause.start)
        parts = []
        for pause in self._pauses[first:stop]:
            part = Interval(max(pause.start, span.start), min(pause.end, span.end))
            if part.seconds >= min(pause.seconds / 2, CLEAR_PAUSE_SECONDS):
                parts.append(part)
        return parts

    def is_sound(self, span: Interval) -> np.ndarray:
        """For each frame of `span`, whether anything stands out from the noise."""
        return self._sound[_frames(span)]

    def voice_seconds(self, span: Interval) -> float:
        """How much of `span` is about as loud as speech."""
        return int(self._voice[_frames(span)].sum()) / FRAMES_PER_SECOND

    def speech_level(self, spans: Iterable[Interval]) -> float:
        """The mean level of the sound in `spans`, in dB."""
        sound = np.concatenate([self.levels[_frames(s)][self.is_sound(s)] for s in spans])
        return float(10 * np.log10(np.mean(10 ** (sound / 10)))) if len(sound) else _SILENCE_DB

    def noise_level(self, span: Interval) -> float:
        """The level that is left in the quietest moments of `span`, in dB."""
        return float(np.percentile(self.levels[_frames(span)], 5))

    def windows(self, max_seconds: float) -> list[Interval]:
        """Stretches of at most `max_seconds` that cover all speech, and mostly end in pauses."""
        sounds = np.flatnonzero(self._sound) / FRAMES_PER_SECOND
        windows: list[Interval] = []
        end = 0.0
        while (upcoming := int(np.searchsorted(sounds, end))) < len(sounds):
            start = max(end, float(sounds[upcoming]) - _WINDOW_MARGIN_SECONDS)
            end = self._window_end(Interval(start, start + max_seconds))
            if self.voice_seconds(Interval(start, end)) >= MIN_PAUSE_SECONDS:
                windows.append(Interval(start, end))
        return windows

    def _window_end(self, longest: Interval) -> float:
        if longest.end >= self.seconds:
            return self.seconds
        late = Interval(longest.end - longest.seconds / 3, longest.end)
        if pauses := self.pauses_in(late):
            pause = max(pauses, key=lambda pause: pause.seconds)
            return pause.start + min(_WINDOW_MARGIN_SECONDS, pause.seconds / 2)
        return late.start + int(self.levels[_frames(late)].argmin()) / FRAMES_PER_SECOND


def read_spans(path: Path, spans: Iterable[Interval], sample_rate: int) -> Iterator[np.ndarray]:
    """The samples of each span, in one pass over the file. Spans must be in order of time."""
    blocks = read_blocks(path, sample_rate)
    held: list[np.ndarray] = []
    held_from = held_until = 0
    for span in spans:
        first, last = (round(time * sample_rate) for time in span)
        while held_until < last and (block := next(blocks, None)) is not None:
            held.append(block)
            held_until += len(block)
            while held and held_from + len(held[0]) <= first:
                held_from += len(held.pop(0))
        samples = np.concatenate(held) if held else np.zeros(0, np.float32)
        yield samples[first - held_from : last - held_from]
