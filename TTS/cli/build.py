"""Make a finished voice from recordings: check, train both models, and score."""

import time
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a dataset folder, or raw recordings"
    )
    parser.flag("out_path", "the voice's folder; run again to continue", required=True)
    parser.flag(
        "max_minutes",
        "wall time for everything but cutting raw recordings (default: until it stops improving)",
        type=float,
    )
    parser.flag("language", "an espeak-ng language such as en-us or de (default: detected)")
    parser.flag("text_file", "the text or subtitles of raw recordings, as for `tts prepare`")
    parser.flag("finetune_path", "a voice to start from")
    parser.flag(
        "set",
        "change a key of the acoustic model's config, or of the vocoder's as vocoder.KEY",
        action="append",
        default=[],
        metavar="KEY=VALUE",
    )


def run(args: Namespace) -> None:
    started = time.monotonic()  # loading torch takes seconds, which count
    from TTS.build.request import Request
    from TTS.build.run import build
    from TTS.config.load import parse_overrides

    request = Request(
        sources=[_resolved(source) for source in args.sources],
        language=args.language,
        text_file=args.text_file and _resolved(args.text_file),
        finetune_path=args.finetune_path and _resolved(args.finetune_path),
        overrides=parse_overrides(args.set),
    )
    build(request, Path(args.out_path), args.max_minutes, started=started)


def _resolved(path: str) -> str:
    return str(Path(path).resolve())
