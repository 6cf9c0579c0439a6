"""Whether bf16 learns as well as fp32, on a processor that has both.

    python benchmarks/precision.py DATASET --held_out LIST [--steps 1200]

The two runs train at once, on a core each, with the config of `tts init`. They have the same seed
and batches. Each then speaks the list through Griffin-Lim.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

from common import WORK, evaluate, metrics, report, train, tts

from TTS.system.precision import cpu_has_bf16

MUON_PRECISIONS = {"fp32": "fp32", "bf16": "auto"}


def train_in(precision: str, config: Path, steps: int) -> Path:
    keys = {"precision": precision, "muon_precision": MUON_PRECISIONS[precision], "device": "cpu"}
    return train(f"precision-{precision}", config, keys, "--max_steps", steps, threads=1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--held_out", type=Path, required=True, metavar="LIST")
    parser.add_argument("--steps", type=int, default=1200)
    args = parser.parse_args()
    if not cpu_has_bf16():
        parser.error("this processor has no instructions for bf16")
    if not args.held_out.is_file():
        parser.error(f"{args.held_out} does not exist")
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder, ThreadPoolExecutor() as pool:
        config = Path(folder) / "config.json"
        tts("init", args.dataset.resolve(), "--out_path", config)
        runs = list(pool.map(partial(train_in, config=config, steps=args.steps), MUON_PRECISIONS))
        for precision, run in zip(MUON_PRECISIONS, runs, strict=True):
            seconds = mean(row["step_time"] for row in metrics(run, "train"))
            name = f"{precision}, {seconds:.2f} s for a step"
            report(name, run, evaluate(run, "--text_file", args.held_out))


if __name__ == "__main__":
    main()
