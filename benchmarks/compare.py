"""Trains once with each set of keys, and scores each voice on the same sentences.

    python benchmarks/compare.py CONFIG LIST '{}' '{"use_listener": false}' [--steps 1200]

CONFIG is any config, such as that of `tts init`, and each further argument is a JSON object of
keys to change in it. LIST holds sentences that were not trained on. Speech goes through
Griffin-Lim. The runs stay in benchmarks/work, for `tts report` and `tts evaluate`.
"""

import argparse
import json
from pathlib import Path

from common import WORK, metrics, newest_run, set_flags, tts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("list", type=Path)
    parser.add_argument("variants", nargs="+", type=json.loads, metavar="KEYS")
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--nproc", type=int, default=1)
    args = parser.parse_args()
    if not args.list.is_file():
        parser.error(f"{args.list} does not exist")
    for number, keys in enumerate(args.variants):
        folder = WORK / "runs" / f"variant-{number}"
        flags = [f"--config_path={args.config}", f"--nproc={args.nproc}"]
        flags += set_flags(keys | {"output_path": folder})
        tts("distribute", *flags, f"--max_steps={args.steps}")
        run = newest_run(folder)
        scores = json.loads(
            tts("evaluate", "--model_path", run, "--text_file", args.list, "--json")
        )
        minutes = sum(row["step_time"] for row in metrics(run, "train")) / 60
        print(
            f"{json.dumps(keys)}: CER {scores['cer']:.1%}, {scores['stop_rate']:.0%} stopped, "
            f"{scores['skips']} skips, {scores['repeats']} repeats; {minutes:.1f} minutes; {run}",
            flush=True,
        )


if __name__ == "__main__":
    main()
