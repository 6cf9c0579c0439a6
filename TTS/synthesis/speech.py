"""Spoken text: its wave, and when each word was said."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from TTS.audio.io import write_wav
from TTS.errors import ConfigError
from TTS.synthesis.alignment import durations
from TTS.synthesis.decode import Decoding


class Word(NamedTuple):
    text: str
    start: float  # seconds
    end: float


@dataclass(frozen=True)
class Piece:
    """A stretch of text that was decoded in one go."""

    text: str
    decoding: Decoding
    start: float  # seconds
    end: float
    word_tokens: Callable[[], list[tuple[str, int, int]]]

    def words(self) -> Iterator[Word]:
        alignment, frames = self.decoding.alignment, len(self.decoding.mel)
        passed = np.r_[0, durations(alignment, frames // len(alignment), frames).cumsum()]
        times = (self.start + passed / frames * (self.end - self.start)).round(3).tolist()
        return (Word(text, times[first], times[end]) for text, first, end in self.word_tokens())


@dataclass(frozen=True)
class Speech:
    wave: np.ndarray  # mono float32
    sample_rate: int
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def stopped(self) -> bool:
        """Whether the model itself ended every sentence, with no guard or limit cutting in."""
        return all(piece.decoding.stopped for piece in self.pieces)

    @cached_property
    def words(self) -> list[Word]:
        return [word for piece in self.pieces for word in piece.words()]

    @property
    def mel(self) -> np.ndarray:  # (T, M), normalised, without the pauses
        return np.concatenate([piece.decoding.mel for piece in self.pieces])

    @property
    def alignment(self) -> np.ndarray:  # (S, L)
        from scipy.linalg import block_diag

        return block_diag(*(piece.decoding.alignment for piece in self.pieces))

    def save(self, path: str | Path) -> None:
        write_wav(Path(path), self.wave, self.sample_rate)

    def plot(self, path: str | Path) -> None:
        """Draw the alignment as a PNG."""
        from TTS.synthesis.pictures import save_alignment

        blocks = [(piece.decoding.alignment, piece.start, piece.end) for piece in self.pieces]
        save_alignment(Path(path), blocks, self.text)

    def subtitles(self, kind: str = "srt") -> str:
        """SubRip or, with "vtt", WebVTT."""
        if kind not in ("srt", "vtt"):
            raise ConfigError(f'Subtitles are "srt" or "vtt", not {kind!r}.')

        def clock(seconds: float) -> str:
            whole, part = divmod(round(1000 * seconds), 1000)
            mark = "," if kind == "srt" else "."
            return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}{mark}{part:03d}"

        def shown(text: str) -> str:  # both formats would take <...> for markup
            return html.escape(text, False) if kind == "vtt" else text.translate({60: "‹", 62: "›"})

        cues = [
            f"{number}\n{clock(piece.start)} --> {clock(piece.end)}\n{shown(piece.text)}\n"
            for number, piece in enumerate(self.pieces, 1)
        ]
        return "\n".join(["WEBVTT\n"] * (kind == "vtt") + cues)
