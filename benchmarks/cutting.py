"""Measure `tts prepare` on long recordings that are joined from a corpus's clips.

python benchmarks/cutting.py accuracy LIST [--language nl] [--no_text] [--recognizer NAME]
python benchmarks/cutting.py scale LIST --hours 1 [--true_words]
python benchmarks/cutting.py write LIST --out_path FOLDER

LIST has rows of id|text, with the audio in wavs/ beside it. `write` makes one MP3 and its
undamaged text, to give to `tts build`.
"""

import argparse
import json
import math
import resource
import shutil
import subprocess
import time
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jiwer
from common import TTS, WORK
from long_recording import (
    FRAME,
    RATE,
    Line,
    Take,
    load,
    loud_frames,
    read_lines,
    write_book,
    write_recording,
)

from TTS.evaluation.error_rates import spoken_form
from TTS.preparation.listening import Hearing, RecognizerCache
from TTS.preparation.pauses import Loudness, measure_levels
from TTS.preparation.workspace import Recording, open_workspace
from TTS.recognition.ctc import CtcRecognizer
from TTS.recognition.recognizer import ENGLISH, Recognizer
from TTS.recognition.words import HeardWord

Row = dict[str, Any]

_TOLERANCE_SECONDS = 0.02
_SHORTEST_WORD_FRAMES = 8


class Truth:
    """What is really said between two times of the recording."""

    def __init__(self, takes: Sequence[Take], language: str) -> None:
        self.takes, self.language = takes, language
        self._counts: dict[tuple[Line, int], int] = {}
        self._recognizer = cache(lambda: Recognizer(language, "openai/whisper-base"))

    def words(self, row: Row) -> list[str]:
        said = []
        for take in self._overlapped(row):
            first, stop = (self._words_before(take, row[edge]) for edge in ("start", "end"))
            said += spoken_form(take.line.text, self.language).split()[first:stop]
        return said

    def is_whole(self, row: Row) -> bool:
        """Whether both ends of the clip lie where the original is quiet."""
        return not any(
            loud_frames(load(take.line))[int((row[edge] - take.offset) * RATE / FRAME)]
            for take in self._overlapped(row)
            for edge in ("start", "end")
            if take.start + _TOLERANCE_SECONDS < row[edge] < take.end - _TOLERANCE_SECONDS
        )

    def _overlapped(self, row: Row) -> list[Take]:
        return [take for take in self.takes if take.start < row["end"] and row["start"] < take.end]

    def _words_before(self, take: Take, seconds: float) -> int:
        """Inside an original, another recogniser hears both halves of the clean audio."""
        words = spoken_form(take.line.text, self.language).split()
        if not take.start + _TOLERANCE_SECONDS < seconds < take.end - _TOLERANCE_SECONDS:
            return 0 if seconds < (take.start + take.end) / 2 else len(words)
        wave, cut = load(take.line), round((seconds - take.offset) * RATE)
        loud = loud_frames(wave)
        loud_before = int(loud[: cut // FRAME].sum())
        if not _SHORTEST_WORD_FRAMES <= loud_before <= loud.sum() - _SHORTEST_WORD_FRAMES:
            return 0 if loud_before < _SHORTEST_WORD_FRAMES else len(words)  # a click or a breath
        pause = (take.line, loud_before)
        if pause in self._counts:
            return self._counts[pause]
        halves = [self._recognizer()(half, RATE) for half in (wave[:cut], wave[cut:])]
        before, after = (spoken_form(half, self.language) for half in halves)

        def errors(count: int) -> int:
            return _edits(" ".join(words[:count]), before) + _edits(" ".join(words[count:]), after)

        return self._counts.setdefault(pause, min(range(len(words) + 1), key=errors))


def _edits(written: str, heard: str) -> int:
    return round(jiwer.cer(written, heard) * len(written)) if written else len(heard)


def kept_share(takes: Sequence[Take], kept: Sequence[Row]) -> float:
    """Of the time from each take's first sound to its last. A pause that was cut out is lost."""
    overlaps = (min(t.end, r["end"]) - max(t.start, r["start"]) for t in takes for r in kept)
    return sum(max(0, overlap) for overlap in overlaps) / sum(t.end - t.start for t in takes)


def score(folder: Path, truth: Truth, has_text: bool) -> None:
    rows = list(map(json.loads, (folder / "clips.jsonl").read_text("utf-8").splitlines()))
    kept = [row for row in rows if row["kept"]]
    said = [" ".join(truth.words(row)) for row in kept]
    written = [spoken_form(row["text"], truth.language) for row in kept]
    right = 0
    for row, true_words, words in zip(kept, said, written, strict=True):
        if true_words == words and truth.is_whole(row):
            right += 1
        else:
            fault = f"said: {true_words}" if true_words != words else "cut in speech"
            print(f"  wrong at {row['start']:.2f}-{row['end']:.2f}: {row['text']} ({fault})")
    for row in rows:
        if not row["kept"]:
            print(f"  dropped {row['start']:.2f}-{row['end']:.2f}: {row['text']} ({row['reason']})")
    line = (
        f"{truth.takes[-1].end / 60:.1f} minutes: {right} of {len(kept)} kept clips right and whole"
    )
    line += f" ({right / len(kept):.1%}), word errors {jiwer.wer(said, written):.1%}, "
    line += f"kept {kept_share(truth.takes, kept):.1%} of all speech"
    if has_text:
        usable = [take for take in truth.takes if take.usable]
        line += f" and {kept_share(usable, kept):.1%} of that in the text"
    print(line)


def run_prepare(audio: Path, out_path: Path, book: Path | None, args: argparse.Namespace) -> None:
    command = [*TTS, "prepare", str(audio), f"--out_path={out_path}", f"--language={args.language}"]
    command += [f"--text_file={book or ''}", f"--recognizer={args.recognizer or ''}"]
    began = time.monotonic()
    subprocess.run(command, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    minutes, processor = (time.monotonic() - began) / 60, (used.ru_utime + used.ru_stime) / 60
    print(
        f"{minutes:.1f} minutes, {processor:.1f} of processor time, {used.ru_maxrss / 1e6:.2f} GB"
    )


def store_true_words(audio: Path, takes: Sequence[Take], dataset: Path, language: str) -> None:
    """Stand in for the recogniser with each take's words, evenly spread, to time the rest."""
    words = []
    for take in takes:
        said = spoken_form(take.line.text, language).split()
        step = (take.end - take.start) / len(said)
        times = (take.start + step * index for index in range(len(said)))
        words += [HeardWord(f"{w} ", t, t + step, 1) for w, t in zip(said, times, strict=True)]
    with open_workspace(dataset) as workspace:
        recording = Recording(audio, None, workspace)
        recording.folder.mkdir(exist_ok=True)
        hearing = Hearing(recording, ENGLISH, language, RecognizerCache("cpu"))
        for window in Loudness(measure_levels(audio)).windows(CtcRecognizer.window_seconds):
            first, stop = (bisect(words, time, key=lambda word: word.start) for time in window)
            hearing.store(window, words[first:stop])


def measure(lines: list[Line], args: argparse.Namespace) -> None:
    folder = args.out_path or WORK / "prepare" / f"{args.list.parent.name}-{args.list.stem}"
    audio, book, dataset = folder / "audio" / "long.mp3", folder / "book.txt", folder / "dataset"
    if args.true_words:
        audio = audio.with_suffix(".wav")  # hours of MP3 take long to encode
    audio.parent.mkdir(parents=True, exist_ok=True)
    takes = write_recording(audio, lines, damaged=True)
    write_book(book, lines, damaged=True)
    if not args.reuse and (dataset / ".prepare").is_dir():
        shutil.rmtree(dataset)
    if args.true_words:
        store_true_words(audio, takes, dataset, args.language)
    run_prepare(audio, dataset, None if args.no_text else book, args)
    if args.task == "accuracy":
        score(dataset, Truth(takes, args.language), has_text=not args.no_text)


def lines_for(hours: float, lines: list[Line]) -> list[Line]:
    """The corpus, read as often as it takes."""
    sample = lines[:: len(lines) // 100 + 1]
    mean_pause = 0.7
    seconds = sum(len(load(line)) / RATE + mean_pause for line in sample) / len(sample)
    count = math.ceil(hours * 3600 / seconds)
    return (lines * math.ceil(count / len(lines)))[:count]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=("accuracy", "scale", "write"))
    parser.add_argument("list", type=Path)
    parser.add_argument("--language", default="en-us")
    parser.add_argument("--recognizer")
    parser.add_argument("--no_text", action="store_true")
    parser.add_argument("--speaker", help="only the rows with this in their third column")
    parser.add_argument("--clips", type=int, help="only the first so many rows")
    parser.add_argument("--hours", type=float, default=1.0)
    parser.add_argument("--out_path", type=Path)
    parser.add_argument("--reuse", action="store_true", help="keep what an earlier run has heard")
    parser.add_argument("--true_words", action="store_true", help="time all but the recogniser")
    args = parser.parse_args()
    lines = read_lines(args.list, args.speaker)[: args.clips]
    if args.task == "write":
        folder = args.out_path or WORK / "prepare" / "whole"
        folder.mkdir(parents=True, exist_ok=True)
        write_recording(folder / "long.mp3", lines, damaged=False)
        write_book(folder / "long.txt", lines, damaged=False)
        print(f"Wrote long.mp3 and long.txt in {folder}.")
    else:
        measure(lines_for(args.hours, lines) if args.task == "scale" else lines, args)


if __name__ == "__main__":
    main()
