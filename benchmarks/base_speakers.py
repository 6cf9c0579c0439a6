"""Scores each speaker of the base voice on sentences that it never saw.

    python benchmarks/base_speakers.py SENTENCES

SENTENCES is a file of sentences or of id|text rows. The last row is the mean over the speakers.
"""

import argparse
from pathlib import Path
from statistics import fmean

from TTS import Voice
from TTS.evaluation.scores import Scoring, evaluate_voice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    sentences = parser.parse_args().sentences
    voice, scoring = Voice.load(device="cpu"), Scoring(naturalness=True, references=())
    scores = {
        name: evaluate_voice(voice, sentences, scoring, speaker=name) for name in voice.speakers
    }
    keys = ("distill_mos", "cer")
    scores["mean"] = {key: fmean(own[key] for own in scores.values()) for key in keys}
    for name, own in scores.items():
        print(f"{name}: predicted Distill-MOS {own['distill_mos']:.2f}, CER {own['cer']:.1%}")


if __name__ == "__main__":
    main()
