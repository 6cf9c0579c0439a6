"""Check and time every compute path and precision on this machine. Needs no dataset."""

import json
from argparse import Namespace
from dataclasses import replace

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.device()
    parser.flag("model_size", "(default: standard)", choices=("standard", "small", "tiny"))
    parser.flag("r", "frames per decoder step (default: 1 on CUDA, else 2)", type=int)
    parser.flag("batch_size", "clips for each rank (default: 64 on CUDA, else 16)", type=int)
    parser.flag("json", "print only the JSON", action="store_true")


def run(args: Namespace) -> int:
    """The status is 1 if a path gave wrong results, or if nothing could be timed."""
    from TTS.diagnostics.run import benchmark
    from TTS.system.device import choose_device, warn_of_an_unusable_gpu
    from TTS.tasks import timing

    warn_of_an_unusable_gpu(args.device)
    device = choose_device(args.device)
    flags = {name: getattr(args, name) for name in ("model_size", "r", "batch_size")}
    given = {name: value for name, value in flags.items() if value is not None}
    usual = timing.ON_CUDA if device.type == "cuda" else timing.ELSEWHERE
    report = benchmark(replace(usual, **given), device)
    if not args.json:
        print(f"\n{report.table()}\n")
    print(json.dumps(report.to_dict()))
    timed = any(row.frames_per_second for row in report.rows)
    return int(any(row.wrong for row in report.rows) or not timed)
