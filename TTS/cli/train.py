"""Train in one process, on a GPU if there is one."""

import time
from argparse import Namespace
from typing import TYPE_CHECKING

from TTS.cli.flags import Parser

if TYPE_CHECKING:
    from TTS.training.job import Job


def add_flags(parser: Parser) -> None:
    parser.flag("config_path", "the config of a new run")
    parser.flag("continue_path", "a run folder: go on in it, exactly where it stopped")
    parser.flag("restore_path", "a checkpoint: go on from its step, in a new folder")
    parser.flag("finetune_path", "a checkpoint, or base: take its weights and start from step 0")
    parser.flag("max_steps", "save and stop at this global step", type=int)
    parser.flag("max_minutes", "save and stop this long after the launch", type=float)
    parser.overrides()


def job(args: Namespace) -> "Job":
    started = time.time()  # loading torch takes seconds, which count
    from TTS.config.load import parse_overrides
    from TTS.training.job import Job

    return Job(
        config_path=args.config_path,
        continue_path=args.continue_path,
        restore_path=args.restore_path,
        finetune_path=args.finetune_path,
        overrides=parse_overrides(args.set),
        max_steps=args.max_steps,
        max_minutes=args.max_minutes,
        started=started,
    )


def run(args: Namespace) -> None:
    asked = job(args)
    from TTS.tasks.table import run_job

    run_job(asked, leave_group=False)  # the process is about to end
