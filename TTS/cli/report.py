"""Write a run's verdict, scores, speech and curves as one HTML page."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder, finished or not")
    parser.flag("out_path", "the page (default: report.html in RUN)")
    parser.flag(
        "clips", "held-out recordings to play beside the voice (default: 8)", type=int, metavar="N"
    )
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.config.load import parse_overrides
    from TTS.report.page import HELD_OUT_CLIPS, write_report

    path = Path(args.out_path or Path(args.run) / "report.html")
    clips = HELD_OUT_CLIPS if args.clips is None else args.clips
    write_report(Path(args.run), path, clips=clips, overrides=parse_overrides(args.set))
    log.info("Open %s", path.absolute())
