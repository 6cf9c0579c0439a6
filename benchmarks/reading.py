"""Do questions rise, are long sentences spoken whole, and does the voice buzz?

    python benchmarks/reading.py VOICE DATASET --split test --long_lines val.csv

DATASET holds `wavs/` and a list for the split, `dev.csv` or `test.csv`, of `id|text` lines that
the voice has not learned from. `--long_lines` is such a list with no recordings. `--cut_at` speaks
those lines a second time, cut to so many characters, for comparison.
"""

import argparse
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import parselmouth
import soundfile

from TTS import Voice
from TTS.evaluation.error_rates import error_rates
from TTS.recognition.recognizer import Recognizer
from TTS.vocoders.periodicity import correlations

STEP = 0.01  # seconds between pitch frames
END_OF_VOICING = 0.1  # seconds
RISE = 2.0  # semitones
ENDS_IN_A_MARK = re.compile(r"""[,;:.!?)—-]["')]*$""")


def pitch_track(wave: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """The times and frequencies of the voiced frames, by Praat."""
    pitch = parselmouth.Sound(wave.astype(np.float64), rate).to_pitch(STEP)
    hertz = pitch.selected_array["frequency"]
    return pitch.xs()[hertz > 0], hertz[hertz > 0]


def final_rise(wave: np.ndarray, rate: int) -> float:
    """The last 100 ms of voicing against the median, in semitones."""
    semitones = 12 * np.log2(pitch_track(wave, rate)[1])
    return float(np.median(semitones[-round(END_OF_VOICING / STEP) :]) - np.median(semitones))


def periodicity(waves: Sequence[np.ndarray], rate: int) -> float:
    return fmean(each for w in waves for each in correlations(w, rate, *pitch_track(w, rate)))


def rows(path: Path) -> list[list[str]]:
    return [line.split("|") for line in path.read_text(encoding="utf-8").splitlines()]


def report_rises(kind: str, waves: Sequence[np.ndarray], rate: int) -> None:
    rises = np.array([final_rise(wave, rate) for wave in waves])
    print(f"{kind}: {(rises > RISE).sum()} of {len(rises)} rise; median {np.median(rises):+.1f} st")


def report_long_lines(voice: Voice, texts: Sequence[str], recognizer: Recognizer) -> None:
    speeches = list(voice.speak_each(texts))
    cuts = [piece.text for speech in speeches for piece in speech.pieces[:-1]]
    inside = [text for text in cuts if not ENDS_IN_A_MARK.search(text)]
    faulty = [speech for speech in speeches if any(p.decoding.faults for p in speech.pieces)]
    heard = [recognizer(speech.wave, speech.sample_rate) for speech in speeches]
    seconds = sum(len(speech.wave) / speech.sample_rate for speech in speeches)
    print(
        f"{len(texts)} lines, cut at {voice.spec.longest_text} characters: {len(inside)} cuts "
        f"with no mark; {len(faulty)} skip, repeat or do not stop; {seconds:.0f} s; "
        f"CER {error_rates(texts, heard, 'en').cer:.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--long_lines", type=Path)
    parser.add_argument("--cut_at", type=int)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    voice = Voice.load(args.voice)
    rate, held_out = voice.sample_rate, rows(args.dataset / f"{args.split}.csv")

    questions = json.loads(Path(__file__).with_name("questions.json").read_text())[args.split]
    for kind, texts in questions.items():
        report_rises(kind, [speech.wave for speech in voice.speak_each(texts)], rate)
    spoken = [speech.wave for speech in voice.speak_each(text for _, text in held_out)]
    paths = [next((args.dataset / "wavs").glob(f"{name}.*")) for name, _ in held_out]
    recorded, recorded_rate = (
        [soundfile.read(p)[0] for p in paths],
        soundfile.info(paths[0]).samplerate,
    )
    report_rises("statements", spoken, rate)
    report_rises("recorded statements", recorded, recorded_rate)
    print(
        f"Periodicity at 2 to 4 kHz: {periodicity(spoken, rate):.3f}; "
        f"recordings {periodicity(recorded, recorded_rate):.3f}"
    )

    if args.long_lines:
        texts, recognizer = [text for _, text in rows(args.long_lines)], Recognizer("en")
        report_long_lines(voice, texts, recognizer)
        if args.cut_at:
            cutting = Voice(voice.engine, replace(voice.spec, longest_text=args.cut_at), voice.r)
            cutting.vocoder = voice.vocoder
            report_long_lines(cutting, texts, recognizer)


if __name__ == "__main__":
    main()
