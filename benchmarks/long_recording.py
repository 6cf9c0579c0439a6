"""Join a corpus's clips into one long recording and a book, so that the truth is known."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from TTS.audio.io import read_audio, resample

RATE = 22050
NOISE_DB = -35  # under the speech
QUIET_DB = -25  # under a clip's loudest frame; what is quieter at its ends is not counted as speech
FRAME = RATE // 100

_SPEECH_RMS = 0.07
_DAMAGE_EVERY = 20  # clips, for each kind of damage
_PREFACE = """The Collected Chapters

This edition was set in 1923 from the second printing, and is reproduced here with its notes.
Nobody has read this preface aloud, nor the table of contents, which followed it on pp. 7-12.
"""


class Line(NamedTuple):
    """A clip of the corpus."""

    audio: Path
    text: str


class Take(NamedTuple):
    """A line as it lies in the long recording."""

    line: Line
    offset: float  # where its file begins
    start: float  # where its speech begins
    end: float
    usable: bool  # it is in the book, and is not read again


def read_lines(list_path: Path, speaker: str | None = None) -> list[Line]:
    """Rows of `id|text`. With `speaker`, only those whose third column names that speaker."""
    rows = [row.split("|") for row in list_path.read_text("utf-8").splitlines()]
    audio = {path.stem: path for path in (list_path.parent / "wavs").iterdir()}
    chosen = (row for row in rows if speaker is None or row[2] == speaker)
    return [Line(audio[row[0]], row[1]) for row in chosen]


@lru_cache(maxsize=1500)
def load(line: Line) -> np.ndarray:
    recording = read_audio(line.audio)
    return resample(recording.wave, recording.sample_rate, RATE)


def loud_frames(wave: np.ndarray) -> np.ndarray:
    power = np.square(wave[: len(wave) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    return power > power.max() * 10 ** (QUIET_DB / 10)


def _damage(index: int, damaged: bool) -> str | None:
    kinds = {3: "skipped", 6: "footnote", 9: "repeated", 12: "heading", 15: "added"}
    return kinds.get(index % _DAMAGE_EVERY) if damaged else None


def write_book(path: Path, lines: Sequence[Line], *, damaged: bool) -> None:
    """Wrapped paragraphs. With damage: a preface, headings and footnotes, and lines missing."""
    blocks: list[str] = [_PREFACE] if damaged else []
    paragraph: list[str] = []
    for index, line in enumerate(lines):
        damage = _damage(index, damaged)
        if damage != "added":
            paragraph.append(line.text + (f"[{index}]" if damage == "footnote" else ""))
        if damage in ("footnote", "heading") or index == len(lines) - 1:
            blocks.append(textwrap.fill(" ".join(paragraph), 72, break_on_hyphens=False))
            paragraph = []
        if damage == "footnote":
            blocks.append(f"[{index}] See the author's letter of 3 May 1911, in vol. 2.")
        elif damage == "heading":
            blocks.append(f"CHAPTER {index // _DAMAGE_EVERY + 2}")
    path.write_text("\n\n".join(blocks) + "\n", "utf-8")


def _readings(lines: Sequence[Line], damaged: bool) -> Iterator[tuple[Line, bool]]:
    for index, line in enumerate(lines):
        damage = _damage(index, damaged)
        if damage == "repeated":
            yield line, False
        if damage != "skipped":
            yield line, damage != "added"


def write_recording(
    path: Path, lines: Sequence[Line], *, damaged: bool, seed: int = 0
) -> list[Take]:
    """A file with light noise, and pauses of 0.25 to 1.5 s added to the clips' own."""
    random = np.random.default_rng(seed)
    sample = np.concatenate([load(line) for line in lines[:10]])
    gain = _SPEECH_RMS / np.sqrt(np.mean(np.square(sample)))
    takes, written = [], 0
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for line, usable in _readings(lines, damaged):
            wave = load(line)
            loud = np.flatnonzero(loud_frames(wave)) * FRAME / RATE
            offset = written / RATE
            takes.append(Take(line, offset, offset + loud[0], offset + loud[-1] + 0.01, usable))
            pause = np.exp(random.uniform(np.log(0.25), np.log(1.5)))
            wave = np.pad(wave * gain, (0, round(pause * RATE)))
            file.write(wave + random.normal(0, _SPEECH_RMS * 10 ** (NOISE_DB / 20), len(wave)))
            written += len(wave)
    return takes
