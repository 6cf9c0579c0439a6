"""The peak memory and the processor time of a document of ten hours, against one of one hour.

    python benchmarks/long_document.py SENTENCES [--voice VOICE] [--hours 1 10] [--format mp3]

SENTENCES is a file of sentences or of id|text rows, such as LJSpeech's. They become the chapters
of a wrapped plain text, which `tts synthesize --document --subtitles` reads. Without --voice, a
tiny one is trained for a few steps and exported to ONNX. Needs GNU time and ffprobe.
"""

import argparse
import subprocess
import tempfile
import textwrap
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

from common import TTS, newest_run, tiny_run, tts

from TTS.data.transcripts.sentence_file import read_sentences

SENTENCES_IN_A_PARAGRAPH, PARAGRAPHS_IN_A_CHAPTER = 5, 30
SAMPLE_CHARACTERS = 4000  # these show how fast the voice speaks
CHEAP_AUDIO = {
    "sample_rate": 8000,
    "fft_size": 512,
    "win_length": 512,
    "hop_length": 256,
    "num_mels": 20,
    "mel_fmax": 4000,
    "griffin_lim_iters": 1,
    "band_norm": "mean_std",
}


class Cost(NamedTuple):
    hours: float  # of audio
    peak_mb: float
    processor_seconds: float  # with those of espeak-ng's process


def cheap_voice(folder: Path) -> Path:
    tts("train", "--config_path", tiny_run(folder, r=7, audio=CHEAP_AUDIO), "--max_steps", 3)
    tts("export", "--model_path", newest_run(folder / "runs"), "--out_path", folder / "tiny")
    return folder / "tiny"


def book(sentences: list[str], characters: int) -> str:
    source, text = cycle(sentences), ""
    for number in count():
        if len(text) >= characters:
            break
        if number % PARAGRAPHS_IN_A_CHAPTER == 0:
            text += f"Chapter {number // PARAGRAPHS_IN_A_CHAPTER + 1}\n\n"
        text += textwrap.fill(" ".join(islice(source, SENTENCES_IN_A_PARAGRAPH))) + "\n\n"
    return text


def cost_of(text: str, voice: Path, speed: float, audio: Path) -> Cost:
    document, usage = audio.with_suffix(".txt"), audio.with_suffix(".usage")
    document.write_text(text, encoding="utf-8")
    flags = ["--model_path", voice, "--speed", speed, "--document", document, "--out_path", audio]
    timed = ["time", "--format=%M %U %S", f"--output={usage}"]
    done = subprocess.run(
        [*timed, *TTS, "synthesize", *map(str, flags), "--subtitles", "--overwrite"],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])
    kilobytes, user, system = map(float, usage.read_text().split())
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"]
    seconds = float(subprocess.check_output([*probe, str(audio)]))
    return Cost(seconds / 3600, kilobytes * 1024 / 1e6, user + system)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--voice", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--format", default="mp3")
    parser.add_argument("--speed", type=float, default=0.5, help="the tiny voice races at 1")
    args = parser.parse_args()
    sentences = read_sentences(args.sentences)
    with tempfile.TemporaryDirectory() as folder:
        voice, audio = args.voice or cheap_voice(Path(folder)), Path(folder, f"book.{args.format}")
        sample = book(sentences, SAMPLE_CHARACTERS)
        characters_an_hour = len(sample) / cost_of(sample, voice, args.speed, audio).hours
        print("| Hours | Characters | Peak MB | Processor seconds | For each hour |")
        print("|---|---|---|---|---|")
        for asked in args.hours:
            text = book(sentences, round(asked * characters_an_hour))
            hours, peak, seconds = cost_of(text, voice, args.speed, audio)
            cells = f"{hours:.2f} | {len(text):,} | {peak:.0f} | {seconds:.0f}"
            print(f"| {cells} | {seconds / hours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
