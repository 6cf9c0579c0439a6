"""Look at a folder of recordings, and write a config that suits it."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.errors import listing
from TTS.files import refuse_existing, write_text
from TTS.system.shell import command_line

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the recordings and their transcripts")
    parser.flag("out_path", "the new config (default: FOLDER's name with .json, here)")
    parser.flag("language", "an espeak-ng language such as en-us or de (default: from the text)")
    parser.flag("finetune_path", "a voice to start from, or base; the config takes its settings")
    parser.overrides()


def run(args: Namespace) -> None:
    root = Path(args.folder)
    path = Path(args.out_path or f"{root.resolve().name or 'voice'}.json")
    refuse_existing(path, remedy="Choose another --out_path.")
    from TTS.config.load import parse_overrides
    from TTS.config.render import commented
    from TTS.evaluation.judgement import advice_on_the_data
    from TTS.plan.acoustic import plan_acoustic_model
    from TTS.plan.machine import Machine

    overrides, base = parse_overrides(args.set), args.finetune_path
    machine = Machine.detect(overrides.get("device", "auto"))
    plan = plan_acoustic_model(root, args.language, overrides, machine, finetune_path=base)
    log.info(listing(f"The plan, for {machine}:", plan.reasons))
    if advice := advice_on_the_data(plan.speech_minutes, fine_tuned=base is not None):
        log.warning(advice)
    write_text(path, commented(plan.config, defaults=False))
    name = command_line(path)
    start = f" --finetune_path {command_line(base)}" if base else ""
    log.info(
        f"Wrote {path}. Next:\n"
        f"  tts check --config_path {name}\n"
        f"  tts train --config_path {name}{start}"
    )
