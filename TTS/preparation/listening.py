"""Having a recogniser hear whole recordings, a few windows at a time, and keeping what it heard."""

import json
import logging
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from TTS.preparation.cutting import wordless_part
from TTS.preparation.pauses import Interval, Loudness, read_spans
from TTS.preparation.workspace import Recording, digest, load, store
from TTS.recognition.ctc import CtcRecognizer
from TTS.recognition.recognizer import load_recognizer
from TTS.recognition.whisper import WhisperRecognizer
from TTS.recognition.words import RATE, Excerpt, HeardWord
from TTS.system.device import choose_device, warn_of_an_unusable_gpu

log = logging.getLogger(__name__)

_LANGUAGE_WINDOWS = 3
_MISSED_VOICE_SECONDS = 0.75
_MARGIN_SECONDS = 0.1


class RecognizerCache:
    """Loads a recogniser when it is first needed, and holds one at a time."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._loaded: dict[str, CtcRecognizer | WhisperRecognizer] = {}

    def recognizer(self, name: str) -> CtcRecognizer | WhisperRecognizer:
        if name not in self._loaded:
            self._loaded.clear()
            log.info("Loading the recogniser %s. The first time, it is downloaded.", name)
            warn_of_an_unusable_gpu(self._device)
            device = choose_device(self._device)
            self._loaded[name] = load_recognizer(name, device)
        return self._loaded[name]

    def languages(self, recording: Recording, name: str) -> dict[str, float]:
        """The probability of each of Whisper's codes, or nothing from a model of one language."""
        path = recording.folder / f"languages-{digest(name)}.json"
        if (probabilities := load(path)) is None:
            recognizer, probabilities = self.recognizer(name), {}
            if isinstance(recognizer, WhisperRecognizer) and recognizer.is_multilingual:
                loudness = recording.loudness()
                windows = loudness.windows(recognizer.window_seconds)
                step = len(windows) // _LANGUAGE_WINDOWS + 1
                excerpts = _excerpts(recording.path, windows[step // 2 :: step], loudness)
                probabilities = recognizer.language_probabilities(list(excerpts))
            store(path, probabilities)
        return probabilities


class Hearing:
    """One recording's words from one recogniser. Each window is stored as soon as it is heard."""

    def __init__(
        self, recording: Recording, name: str, language: str, recognizers: RecognizerCache
    ) -> None:
        self.recording, self.name = recording, name
        self.language, self._recognizers = language, recognizers
        self._journal = recording.folder / f"heard-{digest(name, language)}.jsonl"
        self._complete = self._journal.with_suffix(".complete")

    def words(self) -> list[HeardWord]:
        words = [word for window in self._stored().values() for word in window]
        return sorted(words, key=lambda word: word.start)

    def windows_left(self) -> list[Interval]:
        if self._complete.exists() and self._journal.exists():
            return []
        seconds, stored = self._recognizers.recognizer(self.name).window_seconds, self._stored()
        return [span for span in self.recording.loudness().windows(seconds) if span not in stored]

    def listen(self, windows: Sequence[Interval]) -> Iterator[Interval]:
        """Yields each window once it is heard, so that the caller can show progress."""
        if self._complete.exists() and not windows:
            return
        loudness = self.recording.loudness()
        yield from self._hear(windows, loudness)
        recognizer = self._recognizers.recognizer(self.name)
        if isinstance(recognizer, WhisperRecognizer):
            # Whisper may pass over a sentence, above all one that it has just heard, or stop early.
            missed = _missed(self.words(), loudness, recognizer.window_seconds)
            stored = self._stored()
            list(self._hear([span for span in missed if span not in stored], loudness))
        self._complete.touch()

    def _hear(self, windows: Sequence[Interval], loudness: Loudness) -> Iterator[Interval]:
        recognizer = self._recognizers.recognizer(self.name)
        excerpts = _excerpts(self.recording.path, windows, loudness)
        for first in range(0, len(windows), recognizer.batch_size):
            batch = windows[first : first + recognizer.batch_size]
            heard = recognizer.hear(list(islice(excerpts, len(batch))), self.language)
            for window, words in zip(batch, heard, strict=True):
                self.store(window, [_placed(word, window) for word in words])
            yield from batch

    def store(self, window: Interval, words: Sequence[HeardWord]) -> None:
        """The row starts with a line break, so that it is not joined to one that a kill tore."""
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write("\n" + json.dumps({"window": window, "words": words}))

    def _stored(self) -> dict[Interval, list[HeardWord]]:
        stored = {}
        for line in self._journal.read_bytes().splitlines() if self._journal.exists() else []:
            try:
                row = json.loads(line)
            except ValueError:  # a run was killed while it wrote this row
                continue
            stored[Interval(*row["window"])] = [HeardWord(*word) for word in row["words"]]
        return stored


def _excerpts(path: Path, windows: Sequence[Interval], loudness: Loudness) -> Iterator[Excerpt]:
    for window, wave in zip(windows, read_spans(path, windows, RATE), strict=True):
        yield Excerpt(wave, loudness.is_sound(window))


def _placed(word: HeardWord, window: Interval) -> HeardWord:
    """With its times counted from the start of the recording."""
    start, end = (round(min(window.start + t, window.end), 3) for t in (word.start, word.end))
    return HeardWord(word.text, start, end, round(word.confidence, 3))


def _missed(words: list[HeardWord], loudness: Loudness, max_seconds: float) -> Iterator[Interval]:
    """Stretches with speech in them but no words, which pauses set apart from the words."""
    start, end = HeardWord("", -1, -1, 1), HeardWord("", loudness.seconds + 1, 0, 1)
    for before, after in pairwise([start, *words, end]):
        gap = Interval(before.end, after.start)
        if loudness.voice_seconds(gap) < _MISSED_VOICE_SECONDS:
            continue
        part = wordless_part(gap, loudness)
        is_apart = gap.start < part.start or before is start
        is_apart &= part.end < gap.end or after is end
        if is_apart and part.seconds < max_seconds:
            yield Interval(
                max(0, part.start - _MARGIN_SECONDS),
                min(loudness.seconds, part.end + _MARGIN_SECONDS),
            )
