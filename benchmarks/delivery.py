"""How well a voice is understood at other speeds and pitches.

    python benchmarks/delivery.py VOICE SENTENCES [--vocoder_path griffin_lim]

SENTENCES is a file of sentences or of id|text rows. Needs the `evaluate` extra.
"""

import argparse
from pathlib import Path
from typing import Any

from TTS import Voice
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.recognizer import Recognizer

CASES: list[dict[str, Any]] = [{}, {"speed": 0.75}, {"speed": 1.5}, {"pitch": -3}, {"pitch": 3}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--vocoder_path")
    args = parser.parse_args()
    voice = Voice.load(args.voice, vocoder_path=args.vocoder_path)
    texts, language = read_sentences(args.sentences), voice.spec.config.text.phoneme_language
    recognizer = Recognizer(language)
    for options in CASES:
        heard = [recognizer(s.wave, s.sample_rate) for s in voice.speak_each(texts, **options)]
        cer = error_rates(texts, heard, language).cer
        print(f"{options or 'As usual'}: CER {cer:.1%} on {len(texts)} sentences", flush=True)


if __name__ == "__main__":
    main()
