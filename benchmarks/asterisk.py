"""Real speech: Debian's English Asterisk prompts, from scratch or from a trained voice.

    apt install asterisk-core-sounds-en asterisk-core-sounds-en-g722
    python benchmarks/asterisk.py [--finetune_path RUN] [--minutes 4]

The prompts are read by Allison Smith, and licensed CC BY-SA 3.0.
"""

import argparse

from common import ROOT, WORK, evaluate, report, train_for
from corpora import make_asterisk

CORPUS = WORK / "asterisk"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finetune_path", default="")
    parser.add_argument("--minutes", type=float, default=4)
    args = parser.parse_args()
    if not (CORPUS / "metadata.csv").exists():
        make_asterisk(CORPUS)
    name = "asterisk-finetuned" if args.finetune_path else "asterisk-scratch"
    keys = {"datasets.0.path": CORPUS, "datasets.0.meta_file_val": "val.csv"}
    config, start = (
        ROOT / "recipes/small_dataset/config.json",
        f"--finetune_path={args.finetune_path}",
    )
    run = train_for(name, config, keys, args.minutes, start)
    report(name, run, evaluate(run, "--floor", threads=1))


if __name__ == "__main__":
    main()
