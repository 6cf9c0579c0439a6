"""Train on several GPUs, CPU processes or machines."""

from argparse import Namespace
from dataclasses import asdict

from TTS.cli import train
from TTS.cli.flags import Parser
from TTS.tasks import RANK_MODULE


def add_flags(parser: Parser) -> None:
    train.add_flags(parser)
    parser.flag("nproc", "ranks on this machine (default: one per GPU, or 1)", type=int)
    parser.flag("max_restarts", "restarts from the newest checkpoint", type=int, default=0)
    parser.flag("nnodes", "number of machines", type=int, default=1)
    parser.flag("node_rank", "this machine's number, from 0", type=int, default=0)
    parser.flag("rdzv_endpoint", "an address and free port of machine 0", metavar="HOST:PORT")


def run(args: Namespace) -> None:
    job = train.job(args)
    from TTS.distributed.launcher import LaunchOptions, launch

    options = LaunchOptions(
        nproc=args.nproc,
        max_restarts=args.max_restarts,
        nnodes=args.nnodes,
        node_rank=args.node_rank,
        rdzv_endpoint=args.rdzv_endpoint,
    )
    launch(RANK_MODULE, asdict(job), options)
