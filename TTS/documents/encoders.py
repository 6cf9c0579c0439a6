"""Encoding audio of any length into an open file, as it comes."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from TTS.synthesis.audio_files import AAC_RATES, SYNTHETIC_TAG, SoundFileWriter, nearest_rate

_AAC_BITS_PER_SAMPLE = 2.5  # 55 kbit/s at 22,050 Hz
_ITUNES_AUDIOBOOK = "2"  # the kind of media whose position players remember
_LONGEST_TITLE = 80  # characters, which fit in the 255 bytes of a chapter's entry


class Chapter(NamedTuple):
    title: str
    start: float  # seconds


class Encoder(Protocol):
    def write(self, wave: np.ndarray) -> None: ...

    def finish(self, chapters: Sequence[Chapter]) -> None:
        """Complete the file, and close the encoder."""

    def close(self) -> None:
        """An encoder that is left open writes to its file when it is collected."""


class SoundFileEncoder(SoundFileWriter):
    """One of libsndfile's formats, none of which holds chapters."""

    def finish(self, chapters: Sequence[Chapter]) -> None:
        self.write(np.zeros(0, np.float32), is_last=True)
        self.close()


class AudiobookEncoder:
    """AAC in MP4, with chapter marks. FFmpeg holds an index of the frames until it is closed."""

    def __init__(self, file: Any, kind: str, sample_rate: int, title: str, author: str) -> None:
        import av

        self._sample_rate, self._samples = sample_rate, 0
        self._container = av.open(file, "w", "ipod", {"brand": f"{kind.upper()} "})
        tags = {"title": _as_title(title), "album": _as_title(title), "artist": _as_title(author)}
        tags["comment"] = SYNTHETIC_TAG
        tags |= {"media_type": _ITUNES_AUDIOBOOK} if kind == "m4b" else {}
        self._container.metadata.update({key: value for key, value in tags.items() if value})
        rate = nearest_rate(sample_rate, AAC_RATES)
        self._stream = self._container.add_stream("aac", rate, layout="mono")
        self._stream.codec_context.bit_rate = round(_AAC_BITS_PER_SAMPLE * rate)

    def write(self, wave: np.ndarray) -> None:
        import av

        if not len(wave):
            return
        frame = av.AudioFrame.from_ndarray(wave[None], format="flt", layout="mono")
        frame.sample_rate, frame.time_base = self._sample_rate, Fraction(1, self._sample_rate)
        frame.pts, self._samples = self._samples, self._samples + len(wave)
        self._container.mux(self._stream.encode(frame))

    def finish(self, chapters: Sequence[Chapter]) -> None:
        self._container.mux(self._stream.encode(None))
        end = Chapter("", self._samples / self._sample_rate)
        self._container.set_chapters(
            [
                {
                    "id": number,
                    "start": round(1000 * chapter.start),
                    "end": round(1000 * following.start),
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": _as_title(chapter.title)},
                }
                for number, (chapter, following) in enumerate(pairwise([*chapters, end]))
            ]
        )
        self.close()

    def close(self) -> None:
        self._container.close()


def _as_title(text: str) -> str:
    """One short line. A file's name may hold bytes that are no characters."""
    line = " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())
    return line if len(line) <= _LONGEST_TITLE else line[: _LONGEST_TITLE - 1] + "…"
