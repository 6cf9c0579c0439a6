"""Measure how clear a voice is, how natural, and how like its speaker."""

import json
import logging
from argparse import Namespace

from TTS import api
from TTS.cli.flags import Parser, load_voice, manner
from TTS.errors import ConfigError

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.voice()
    parser.flag("text_file", "sentences or id|text rows (default: the run's held-out clips)")
    parser.flag("max_sentences", "score only so many, evenly spaced", type=int, metavar="N")
    parser.flag(
        "naturalness",
        "also predict listeners' scores, of the voice and of the recordings",
        action="store_true",
    )
    parser.flag(
        "likeness",
        "also compare its sound, pitch spread and speaking rate with the recordings'",
        action="store_true",
    )
    parser.flag("recognizer", "a CTC or Whisper model's name or folder", metavar="NAME")
    parser.flag("no_recognizer", "leave the error rates out", action="store_true")
    parser.flag(
        "floor", "also give error rates of the recordings and their copies", action="store_true"
    )
    parser.flag("json", "print the result as JSON", action="store_true")


def run(args: Namespace) -> None:
    if args.no_recognizer and (args.recognizer or args.floor):
        raise ConfigError("--recognizer and --floor need a recogniser. Leave --no_recognizer out.")
    from TTS.evaluation.summary import summary_lines

    scores = api.evaluate(
        load_voice(args),
        args.text_file,
        intelligibility=not args.no_recognizer,
        naturalness=args.naturalness,
        likeness=args.likeness,
        floor=args.floor,
        max_sentences=args.max_sentences,
        recognizer=args.recognizer,
        device=args.device,
        **manner(args),
    ).as_json
    if args.json:
        print(json.dumps(scores, indent=1))
    else:
        log.info("\n".join(summary_lines(scores)))
