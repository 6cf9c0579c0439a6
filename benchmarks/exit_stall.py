"""Show, with torch alone, why a rank can stall for ever as it ends.

    python benchmarks/exit_stall.py [--rounds 100]

Two gloo ranks make a process group, take one DistributedDataParallel step and drop both, again
and again. They stall only if the wrapper is the last to hold the group. The dump of threads then
shows the main one freeing the wrapper, beside a native one that has asked for Python's lock.
"""

import argparse
import faulthandler
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ORDERS = ("wrapper first", "wrapper last")
STALL_SECONDS = 20


def rank(number: int, folder: Path, order: str, rounds: int) -> None:
    import torch
    import torch.distributed as dist

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore(str(folder / "store"), 2)
    dist.init_process_group("gloo", store=store, rank=number, world_size=2)
    for count in range(1, rounds + 1):
        group = dist.new_group(backend="gloo")
        layer = torch.nn.Linear(2, 2)
        wrappers = [torch.nn.parallel.DistributedDataParallel(layer, process_group=group)]
        faulthandler.dump_traceback_later(STALL_SECONDS, exit=True)
        wrappers[0](torch.ones(2)).sum().backward()
        dist.all_reduce(torch.zeros(1), group=group)
        if order == "wrapper first":
            wrappers.clear()
        dist.destroy_process_group(group)
        del group
        wrappers.clear()
        (folder / f"done-{number}").write_text(str(count))
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--rank", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.rank:
        number, folder, order = args.rank
        rank(int(number), Path(folder), order, args.rounds)
    for order in ORDERS:
        with tempfile.TemporaryDirectory() as folder:
            counts = [Path(folder, f"done-{number}") for number in "01"]
            for path in counts:
                path.write_text("0")
            command = [sys.executable, __file__, f"--rounds={args.rounds}", "--rank"]
            for process in [subprocess.Popen([*command, number, folder, order]) for number in "01"]:
                process.wait()
            done = min(int(path.read_text()) for path in counts)
        print(f"{order}: {'no stall in' if done == args.rounds else 'stalled after'} {done} rounds")


if __name__ == "__main__":
    main()
