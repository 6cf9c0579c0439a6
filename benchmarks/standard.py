"""The standard model under both LJSpeech recipes, for equal time.

python benchmarks/standard.py CORPUS [RECIPE ...] [--minutes 10] [--threads 1]
"""

import argparse
from pathlib import Path

from common import ROOT, metrics, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("recipes", nargs="*", default=["classic", "fast"])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    keys = {"datasets.0.path": args.corpus, "test_delay_epochs": 1000, "verdict_sentences": 8}
    for name in args.recipes:
        config, limit = ROOT / f"recipes/ljspeech/{name}.json", ("--max_minutes", args.minutes)
        run = train(f"standard-{name}", config, keys, *limit, threads=args.threads)
        steps, last = metrics(run, "train"), metrics(run, "eval")[-1]
        pace = sum(row["frames"] for row in steps) / sum(row["step_time"] for row in steps)
        print(
            f"{name}: {len(steps)} steps, {pace:.0f} frames/s, training postnet loss "
            f"{steps[0]['postnet_loss']:.2f} to {steps[-1]['postnet_loss']:.2f}, "
            f"focus {last['focus']:.0%}, {last['verdict']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
