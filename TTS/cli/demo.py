"""Make a synthetic corpus, build a small voice from it, and speak."""

from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.flag(
        "voice",
        "whose synthetic speech is learned. robot: espeak-ng's, offline. natural: that of a "
        "Piper voice, which is downloaded. Their builds take at most 2.5 and 5 minutes",
        choices=("robot", "natural"),
        default="robot",
    )
    parser.flag("out_path", "the folder for the corpus, the run and the speech")
    parser.flag("max_minutes", "build for this long instead", type=float)
    parser.flag("corpus_minutes", "make this much speech instead", type=float)


def run(args: Namespace) -> None:
    from TTS.demo.run import run_demo

    run_demo(args.voice, Path(args.out_path or "tts-demo"), args.max_minutes, args.corpus_minutes)
