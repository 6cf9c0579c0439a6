"""Spoken text: its wave, and when each word was said."""

import base64
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from TTS.errors import DataError, require_trainer
from TTS.files import atomic_write, remedy_for
from TTS.synthesis.alignment import durations
from TTS.synthesis.audio_files import at_full_scale, encode_file, format_of
from TTS.synthesis.cues import Caption, Pacer, cut_to_fit
from TTS.synthesis.decode import Decoding
from TTS.synthesis.loudness import limited_to_full_scale, peak_of
from TTS.synthesis.subtitles import format_subtitles


class Word(NamedTuple):
    text: str
    start: float  # seconds
    end: float


@dataclass(frozen=True)
class SpokenPiece:
    """A stretch of text that was decoded in one go."""

    text: str
    decoding: Decoding
    start: float  # seconds
    end: float
    word_tokens: Callable[[], list[tuple[str, int, int]]]
    plain_peak: float = 0.0  # of its wave, before SSML changed the volume

    def words(self) -> Iterator[Word]:
        alignment, frames = self.decoding.alignment, len(self.decoding.mel)
        passed = np.r_[0, durations(alignment, frames // len(alignment), frames).cumsum()]
        times = (self.start + passed / frames * (self.end - self.start)).round(3).tolist()
        return (Word(text, times[first], times[end]) for text, first, end in self.word_tokens())

    def captions(self) -> list[Caption]:
        """Its text in parts that each fit a subtitle."""
        whole = Caption(self.text, self.start, self.end)
        return cut_to_fit(whole, lambda: map(Caption._make, self.words()))


@dataclass(frozen=True)
class Speech:
    """What a `Voice` returns for a text, or for one sentence of a stream."""

    wave: np.ndarray  # mono float32 within ±1
    sample_rate: int
    pieces: tuple[SpokenPiece, ...]  # none if there was nothing to say
    warnings: tuple[str, ...] = ()  # what was not spoken as asked
    loudness: float | None = None  # in LUFS; None if the wave is at the recordings' level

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
    def mel(self) -> np.ndarray:
        """(T, M), normalised, as the model made it: with no pauses, speed or pitch applied."""
        mels = [piece.decoding.mel for piece in self.pieces]
        return np.concatenate(mels) if mels else np.zeros((0, 0), np.float32)

    @property
    def alignment(self) -> np.ndarray:
        """(S, L): the attention of each piece, along the diagonal."""
        blocks = [piece.decoding.alignment for piece in self.pieces]
        shape = (sum(block.shape[0] for block in blocks), sum(block.shape[1] for block in blocks))
        whole, step, token = np.zeros(shape, np.float32), 0, 0
        for block in blocks:
            steps, tokens = block.shape
            whole[step : step + steps, token : token + tokens] = block
            step, token = step + steps, token + tokens
        return whole

    @property
    def peak(self) -> float:
        """The amplitude that a file brings to full scale. SSML's volume does not move it."""
        return max((piece.plain_peak for piece in self.pieces), default=0) or peak_of(self.wave)

    def wav_bytes(self) -> bytes:
        """A 16-bit WAV file, at the level that `save` gives."""
        return self._encoded("wav")

    def _repr_html_(self) -> str:
        """The player that a notebook shows."""
        encoded = base64.b64encode(self.wav_bytes()).decode()
        return f'<audio controls src="data:audio/wav;base64,{encoded}"></audio>'

    def save(self, path: str | Path | BinaryIO, format: str | None = None) -> None:
        """Write to a path or an open binary file, at its `loudness` or else scaled to full range.

        The format is wav, flac, mp3, ogg, opus, aiff or au. By default the name's ending decides.
        """
        if not isinstance(path, str | os.PathLike):
            path.write(self._encoded(format or format_of(str(getattr(path, "name", "")))))
            return
        encoded = self._encoded(format or format_of(path))
        try:
            with atomic_write(Path(path), durable=False) as file:
                file.write(encoded)
        except OSError as error:
            raise DataError(f"Cannot write {path}: {error.strerror}. {remedy_for(error)}") from None

    def _encoded(self, kind: str) -> bytes:
        if not np.isfinite(self.wave).all():
            raise DataError("The audio is not finite. Use another checkpoint.")
        if self.loudness is not None:
            return encode_file(self.wave, self.sample_rate, kind, keep_level=True)
        wave = limited_to_full_scale(at_full_scale(self.wave, self.peak), self.sample_rate)
        return encode_file(wave, self.sample_rate, kind)

    def plot(self, path: str | Path) -> None:
        """Draw the alignment as a PNG."""
        require_trainer("Drawing an alignment", ["matplotlib"])
        from TTS.synthesis.pictures import save_alignment

        if not self.pieces:
            raise DataError("This speech is only silence, so it has no alignment to draw.")
        blocks = [(piece.decoding.alignment, piece.start, piece.end) for piece in self.pieces]
        save_alignment(Path(path), blocks, self.text)

    def subtitles(self, kind: str = "srt") -> str:
        """SubRip or, with "vtt", WebVTT."""
        pacer = Pacer()
        cues = [cue for piece in self.pieces for cue in pacer.add(piece.captions())]
        return format_subtitles(cues + pacer.finish(len(self.wave) / self.sample_rate), kind)
