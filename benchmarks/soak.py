"""Many epochs, watched from outside: do processes, descriptors and memory stay flat? (Linux)

    python benchmarks/soak.py [--nproc 1] [--epochs 1000] [--plot FILE.png]

Three stages fill the warm-up, the first tenth of the run, and then return in turn. Exits 1 if a
process appears after start-up, descriptors grow, or the tree's memory grows by 20 MB.

Memory is the proportional set size (PSS) without mapped files, since a process's share of its
libraries changes whenever another program loads them or ends.
"""

import argparse
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from common import TTS, tiny_run
from matplotlib.figure import Figure

STAGES = [(7, 6), (3, 12), (5, 4)]  # r, and clips per step over all ranks; there are 12 clips
MAX_GROWTH_MB = 20


class Sample(NamedTuple):
    epoch: int
    pss_mb: float
    descriptors: int
    pids: frozenset[int]


def schedule(epochs: int, ranks: int) -> list[tuple[int, int, int]]:
    rows, clock, length = [], 0, max(1, epochs // 30)
    for index in range(30):
        r, clips = STAGES[index % len(STAGES)]
        rows.append((clock, r, clips // ranks))
        clock += length * 12 // clips * ranks
    return rows


def own_megabytes(process: psutil.Process) -> float:
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+) kB", rollup))) / 2**10


def watch(folder: Path, epochs: int, ranks: int) -> list[Sample]:
    keys = {"gradual_training": schedule(epochs, ranks), "save_step": 20, "keep_checkpoints": 3}
    config = tiny_run(folder, epochs=epochs, eval_every_epochs=4, num_loader_workers=2, **keys)
    command = ["train"] if ranks == 1 else ["distribute", "--nproc", str(ranks)]
    samples, epoch = [], -1
    with (folder / "output").open("w") as output, (folder / "output").open() as lines:
        process = subprocess.Popen([*TTS, *command, "--config_path", config], stdout=output)
        while process.poll() is None:
            time.sleep(0.25)
            epoch += lines.read().count("> EPOCH:")
            with suppress(psutil.Error, FileNotFoundError, ProcessLookupError):
                tree = [root := psutil.Process(process.pid), *root.children(recursive=True)]
                pss = sum(map(own_megabytes, tree))
                files, pids = sum(m.num_fds() for m in tree), frozenset(m.pid for m in tree)
                if 0 <= epoch < epochs - 1:
                    samples.append(Sample(epoch, pss, files, pids))
    if process.returncode:
        raise SystemExit("The run failed.")
    return samples


def plot(samples: list[Sample], title: str, path: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    memory, files = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    epochs = [sample.epoch for sample in samples]
    memory.plot(epochs, [sample.pss_mb for sample in samples], linewidth=0.7)
    memory.set(title=title, ylabel="Memory of all processes (MB)")
    files.plot(epochs, [sample.descriptors for sample in samples], linewidth=0.7)
    files.set(xlabel="Epoch", ylabel="Descriptors", ylim=(0, 1.3 * samples[-1].descriptors))
    figure.savefig(path, dpi=90)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nproc", type=int, default=1, choices=(1, 2))
    parser.add_argument("--epochs", type=int, default=1000)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        samples = watch(Path(folder), args.epochs, args.nproc)
    if args.plot:
        plot(samples, f"{args.epochs:,} epochs on {args.nproc} rank(s)", args.plot)
    # Medians over a whole round of the stages, since a step's own memory comes and goes.
    early, late = ([s for s in samples if 10 * s.epoch // args.epochs == tenth] for tenth in (1, 9))
    first, last = (median(s.pss_mb for s in part) for part in (early, late))
    files = [min(s.descriptors for s in part) for part in (early, late)]
    created = len(frozenset.union(*(s.pids for s in samples)) - samples[0].pids)
    print(
        f"{len(samples[0].pids)} processes, {created} created later; descriptors {files[0]} to "
        f"{files[1]}; memory {first:.0f} to {last:.0f} MB ({last - first:+.1f})"
    )
    return int(created > 0 or files[1] > files[0] or last - first >= MAX_GROWTH_MB)


if __name__ == "__main__":
    raise SystemExit(main())
