"""Write a run's verdict, curves and test sentences as one HTML page."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder, finished or not")
    parser.flag("out_path", "the page (default: report.html in RUN)")


def run(args: Namespace) -> None:
    from TTS.report.page import write_report

    path = Path(args.out_path or Path(args.run) / "report.html")
    write_report(Path(args.run), path)
    log.info("Open %s", path.absolute())
