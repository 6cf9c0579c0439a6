"""Look at a folder of recordings, and write a config that suits it."""

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.files import refuse_existing, write_text

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the recordings and their transcripts")
    parser.flag("out_path", "the new config (default: FOLDER's name with .json, here)")
    parser.flag("language", "an espeak-ng language such as en-us or de (default: a guess)")
    parser.overrides()


def run(args: Namespace) -> None:
    root = Path(args.folder)
    path = Path(args.out_path or f"{root.resolve().name or 'voice'}.json")
    refuse_existing(path, remedy="Choose another --out_path.")
    from TTS.config.load import parse_overrides
    from TTS.config.render import commented
    from TTS.tasks.tacotron.suggest_config import suggest_config

    config = suggest_config(root, args.language, parse_overrides(args.set))
    write_text(path, commented(config, defaults=False))
    name = shlex.quote(str(path))
    log.info(
        "Wrote %s. Next:\n  tts check --config_path %s\n  tts train --config_path %s",
        path,
        name,
        name,
    )
