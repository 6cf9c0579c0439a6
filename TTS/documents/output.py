"""Writing narration to its files, none of which has a name until all are complete."""

import json
import logging
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from TTS.audio.io import pcm16
from TTS.documents.encoders import (
    AudiobookEncoder,
    Chapter,
    Encoder,
    SoundFileEncoder,
)
from TTS.documents.narration import Narrated
from TTS.errors import ConfigError, DataError, counted
from TTS.files import atomic_write, nameless_file, remedy_for
from TTS.synthesis.audio_files import (
    AUDIOBOOK_FORMATS,
    FORMATS,
    at_full_scale,
    format_of,
    wav_header,
)
from TTS.synthesis.cues import Caption, Pacer
from TTS.synthesis.loudness import limited_to_full_scale
from TTS.synthesis.speech import Speech
from TTS.synthesis.subtitles import format_subtitles
from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)

_MOST_BYTES = {"wav": 2**32 - 100, "aiff": 2**31 - 100}  # their headers can count no further
_SAMPLE_BYTES = 2
_SLOWER_THAN_USUAL = 1.4  # for pauses, and for numbers that are longer spoken than written
_CHUNK_BYTES = 2**20


class Destination(NamedTuple):
    audio: Path
    side_files: Sequence[Path] = ()  # subtitles, and timings as `.json`
    overwrite: bool = False


class _Draft:
    """A file without a name, beside its `path`. The system removes it however the process ends.

    An encoder cannot pass on the error of a write, so that is kept in `error`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: OSError | None = None
        try:
            self._file = nameless_file(path.parent)
        except OSError as error:
            raise _cannot_write(path, error) from None
        self.read, self.seek, self.tell = self._file.read, self._file.seek, self._file.tell
        self.close = self._file.close

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest and self.error is None:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)

    def publish(self, overwrite: bool) -> Path:
        """Hours may have passed. If the name is no longer to be had, the work gets another."""
        if overwrite or not os.path.lexists(self.path):
            with suppress(PermissionError, IsADirectoryError):
                return self._copy_to(self.path)
        others = (self.path.with_stem(f"{self.path.stem}-{number}") for number in count(2))
        free = self._copy_to(next(path for path in others if not os.path.lexists(path)))
        log.warning("%s is taken, so it is saved as %s.", self.path, free)
        return free

    def _copy_to(self, path: Path) -> Path:
        self.seek(0)
        with atomic_write(path) as file:
            shutil.copyfileobj(self._file, file, _CHUNK_BYTES)
        return path


def _cannot_write(path: Path, error: OSError) -> DataError:
    return DataError(f"Cannot write {path}: {error.strerror}. {remedy_for(error)}")


class _Subtitles:
    def __init__(self, draft: _Draft) -> None:
        self._draft, self._pacer, self._written = draft, Pacer(), 0

    def add(self, speech: Speech, start: float) -> None:
        captions = (caption for piece in speech.pieces for caption in piece.captions())
        later = (Caption(text, start + begin, start + end) for text, begin, end in captions)
        self._write(list(self._pacer.add(later)))

    def finish(self, seconds: float) -> None:
        self._write(self._pacer.finish(seconds))

    def _write(self, cues: list[Caption]) -> None:
        if cues:
            kind = self._draft.path.suffix.removeprefix(".")
            self._draft.write(format_subtitles(cues, kind, self._written + 1).encode())
            self._written += len(cues)


class _Timings:
    def __init__(self, draft: _Draft) -> None:
        self._draft, self._before = draft, ""
        draft.write(b"[")

    def add(self, speech: Speech, start: float) -> None:
        for word in speech.words:
            later = word._replace(
                start=round(start + word.start, 3), end=round(start + word.end, 3)
            )
            entry = json.dumps(later._asdict(), indent=1, ensure_ascii=False)
            self._draft.write(f"{self._before}\n{textwrap.indent(entry, ' ')}".encode())
            self._before = ","

    def finish(self, seconds: float) -> None:
        self._draft.write(b"\n]")


class _HeldWaves:
    """Waves that wait on disk until the peak of the whole file is known."""

    def __init__(self, draft: _Draft) -> None:
        self._draft, self._peak = draft, 0.0
        self._sizes: list[int] = []

    def add(self, speech: Speech) -> None:
        self._sizes.append(self._draft.write(speech.wave.astype(np.float32).tobytes()))
        self._peak = max(self._peak, speech.peak)

    def scaled(self, sample_rate: int) -> Iterator[np.ndarray]:
        self._draft.seek(0)
        for size in self._sizes:
            wave = np.frombuffer(self._draft.read(size), np.float32)
            yield limited_to_full_scale(at_full_scale(wave, self._peak), sample_rate)


def require_room(path: Path, characters: int, voice: Voice, speed: float) -> None:
    """Refuse, before the work, a text that may be too long for the format."""
    samples = characters * voice.spec.frames_per_token * voice.spec.config.audio.hop_length / speed
    _require_fit(path, round(_SLOWER_THAN_USUAL * samples), voice.sample_rate)


def _require_fit(path: Path, samples: int, sample_rate: int) -> None:
    most_bytes = _MOST_BYTES.get(format_of(path))
    if most_bytes and samples * _SAMPLE_BYTES > most_bytes:
        hours = most_bytes / _SAMPLE_BYTES / sample_rate / 3600
        raise ConfigError(
            f"--out_path: a {path.suffix} file holds {hours:.1f} hours of this voice, and the "
            "text may take longer. Choose .flac, .mp3, .opus or .m4b."
        )


def stream_narration(narration: Iterable[Narrated]) -> None:
    """Write one WAV of open length to standard output."""
    for number, (speech, _) in enumerate(narration):
        header = b"" if number else wav_header(speech.sample_rate)
        sys.stdout.buffer.write(header + pcm16(speech.wave).tobytes())
        sys.stdout.buffer.flush()


def write_narration(
    narration: Iterable[Narrated],
    destination: Destination,
    sample_rate: int,
    *,
    full_scale: bool = False,
    title: str = "",
    author: str = "",
) -> None:
    """`full_scale` brings the peak there, for speech that has no set loudness."""
    path, kind = destination.audio, format_of(destination.audio)
    samples, chapters = 0, [Chapter(title, 0.0)]
    with ExitStack() as stack:
        waiting, audio, *beside = drafts = [
            stack.enter_context(closing(_Draft(each)))
            for each in (path, path, *destination.side_files)
        ]
        sides = [_Timings(d) if d.path.suffix == ".json" else _Subtitles(d) for d in beside]
        encoder: Encoder = (
            AudiobookEncoder(audio, kind, sample_rate, title, author)
            if kind in AUDIOBOOK_FORMATS
            else SoundFileEncoder(audio, kind, sample_rate)
        )
        stack.callback(encoder.close)
        held = _HeldWaves(waiting)
        for speech, chapter in narration:
            if chapter:
                chapters = [*(chapters if samples else []), Chapter(chapter, samples / sample_rate)]
            for side in sides:
                side.add(speech, samples / sample_rate)
            if full_scale:
                held.add(speech)
            else:
                encoder.write(speech.wave)
            samples += len(speech.wave)
            _require_fit(path, samples, sample_rate)
            _require_written(drafts)
        for wave in held.scaled(sample_rate):
            encoder.write(wave * FORMATS[kind].peak)
        waiting.close()
        for side in sides:
            side.finish(samples / sample_rate)
        encoder.finish(chapters)
        _require_written(drafts)
        saved, *_ = [draft.publish(destination.overwrite) for draft in (audio, *beside)]
    marks = f", {counted(len(chapters), 'chapter')}" if kind in AUDIOBOOK_FORMATS else ""
    log.info("%s (%s%s)", saved, _duration(samples / sample_rate), marks)


def _require_written(drafts: list[_Draft]) -> None:
    for draft in drafts:
        if draft.error is not None:
            raise _cannot_write(draft.path, draft.error)


def _duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{seconds:.1f} s"
