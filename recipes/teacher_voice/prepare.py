"""Make a synthetic corpus: Piper's en_US-ljspeech-medium reads your sentences."""

import sys
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.cli.main import guarded
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.demo.corpus import make_corpus
from TTS.demo.piper import PiperVoice
from TTS.errors import ConfigError


def prepare(args: Namespace) -> None:
    if not 0 < args.minutes <= 120:
        raise ConfigError("--minutes must be above 0 and at most 120.")
    sentences = read_sentences(Path(args.text_file))
    make_corpus(sentences, Path(args.out_path), PiperVoice(), args.minutes)


if __name__ == "__main__":
    parser = Parser(description=__doc__)
    parser.flag("text_file", "sentences, or id|text rows", required=True)
    parser.flag("out_path", "the corpus's folder", required=True)
    parser.flag("minutes", "stop at this much speech", type=float, default=120)
    arguments = parser.parse_args()
    sys.exit(guarded(lambda: prepare(arguments)))
