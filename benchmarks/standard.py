"""The standard model under both LJSpeech recipes, for equal time.

python benchmarks/standard.py CORPUS [RECIPE ...] [--minutes 4]
"""

import argparse
from pathlib import Path

from common import ROOT, metrics, train_for


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("recipes", nargs="*", default=["classic", "fast"])
    parser.add_argument("--minutes", type=float, default=4)
    args = parser.parse_args()
    keys = {
        "datasets.0.path": args.corpus,
        "test_delay_epochs": 1000,
        "verdict_sentences": 8,
        "eval_split_size": 8,
    }
    for name in args.recipes:
        config = ROOT / f"recipes/ljspeech/{name}.json"
        run = train_for(f"standard-{name}", config, keys, args.minutes)
        steps, last = metrics(run, "train"), metrics(run, "eval")[-1]
        print(
            f"{name}: {len(steps)} steps, training postnet loss "
            f"{steps[0]['postnet_loss']:.2f} to {steps[-1]['postnet_loss']:.2f}, "
            f"focus {last['focus']:.0%}, {last['verdict']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
