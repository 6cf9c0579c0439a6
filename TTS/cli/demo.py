"""Make a synthetic corpus, train a small voice on it, and speak."""

from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.flag(
        "voice",
        "robot: espeak-ng, offline, minutes. natural: downloads a teacher, about 45 minutes",
        choices=("robot", "natural"),
        default="robot",
    )
    parser.flag("out_path", "the folder for the corpus, the run and the speech")
    parser.flag("max_minutes", "train this long instead", type=float)
    parser.flag("corpus_minutes", "make this much speech instead", type=float)


def run(args: Namespace) -> None:
    from TTS.demo.run import run_demo

    run_demo(args.voice, Path(args.out_path or "tts-demo"), args.max_minutes, args.corpus_minutes)
