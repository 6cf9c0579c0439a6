"""Train a voice's own vocoder, which makes it sound natural."""

import time
from argparse import Namespace

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.flag("model_path", "the voice: a run folder or a checkpoint", required=True)
    parser.flag("config_path", "the config of a Mozilla TTS or Coqui checkpoint")
    parser.flag("out_path", "the vocoder's folder (default: vocoder/ in the voice's run folder)")
    parser.flag("max_steps", "end at this step", type=int)
    parser.flag("max_minutes", "end this long after the launch", type=float)
    parser.flag("nproc", "ranks on this machine (default: 1)", type=int)
    parser.overrides()


def run(args: Namespace) -> None:
    started = time.time()  # loading torch takes seconds, which count
    from TTS.config.load import parse_overrides
    from TTS.distributed.launcher import LaunchOptions
    from TTS.plan.vocoder import vocoder_job
    from TTS.tasks.table import run_job

    options = None if args.nproc is None else LaunchOptions(nproc=args.nproc)
    job = vocoder_job(
        args.model_path,
        args.out_path,
        parse_overrides(args.set),
        max_minutes=args.max_minutes,
        max_steps=args.max_steps,
        config_path=args.config_path,
        ranks=max(1, args.nproc or 1),
        started=started,
    )
    run_job(job, options, leave_group=False)
