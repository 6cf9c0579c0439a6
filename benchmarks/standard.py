"""Trains the standard model under an LJSpeech recipe on two CPU ranks, and scores what it says.

    python benchmarks/standard.py CORPUS --held_out LIST [--recipe fast] [--minutes 90]
    python benchmarks/standard.py --score_only RUN --held_out LIST [--plot FILE]

The ranks share each of the recipe's batches, so the updates are those of one GPU. The run is
evaluated after every epoch, to give a curve. The last checkpoint speaks through Griffin-Lim.
"""

import argparse
from pathlib import Path

from common import ROOT, WORK, evaluate, metrics, newest_run, report, set_flags, tts
from matplotlib.figure import Figure

from TTS.config.load import load_config

RANKS = 2
MEASURES_OF_ATTENTION = ("focus", "coverage", "stop_rate")


def train_on_two_ranks(recipe: str, corpus: Path, minutes: float) -> Path:
    config = ROOT / f"recipes/ljspeech/{recipe}.json"
    folder = WORK / "runs" / f"standard-{recipe}"
    stages = load_config(config).training.gradual_training
    assert stages is not None
    keys = {
        "datasets.0.path": corpus,
        "output_path": folder,
        "gradual_training": [[step, r, batch // RANKS] for step, r, batch in stages],
        "eval_every_epochs": 1,
        "eval_split_size": 32,
        "test_delay_epochs": 1000,
        "device": "cpu",
    }
    limits = ("--nproc", RANKS, "--max_minutes", minutes)
    tts("distribute", "--config_path", config, *limits, *set_flags(keys))
    return newest_run(folder)


def print_curve(run: Path) -> None:
    began = metrics(run, "train")[0]["time"]
    for row in metrics(run, "eval"):
        print(
            f"step {row['step']}, minute {(row['time'] - began) / 60:.0f}: "
            f"held-out loss {row['postnet_loss']:.3f}, focus {row['focus']:.0%}, "
            f"stopped {row['stop_rate']:.0%}, {row['verdict']}"
        )


def plot_curve(run: Path, path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    loss, attention = figure.subplots(2, sharex=True)
    for phase, label in (("train", "Training"), ("eval", "Held out")):
        rows = metrics(run, phase)
        loss.plot([row["step"] for row in rows], [row["postnet_loss"] for row in rows], label=label)
    evaluations = metrics(run, "eval")
    for name in MEASURES_OF_ATTENTION:
        shares = [100 * row[name] for row in evaluations]
        label = name.replace("_", " ").capitalize()
        attention.plot([row["step"] for row in evaluations], shares, marker=".", label=label)
    loss.set(title="The standard model", ylabel="Frame loss")
    attention.set(xlabel="Step", ylabel="Free-running (%)", ylim=(-5, 105))
    loss.legend()
    attention.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("corpus", nargs="?", type=Path, help="a dataset in LJSpeech's layout")
    source.add_argument("--score_only", type=Path, metavar="RUN", help="a finished run")
    parser.add_argument("--held_out", type=Path, required=True, metavar="LIST")
    parser.add_argument("--recipe", choices=("fast", "classic"), default="fast")
    parser.add_argument("--minutes", type=float, default=90)
    parser.add_argument("--plot", type=Path, metavar="FILE")
    args = parser.parse_args()
    if not args.held_out.is_file():
        parser.error(f"{args.held_out} does not exist")
    run = args.score_only or train_on_two_ranks(args.recipe, args.corpus.resolve(), args.minutes)
    print_curve(run)
    if args.plot:
        plot_curve(run, args.plot)
    report(str(run), run, evaluate(run, "--text_file", args.held_out))


if __name__ == "__main__":
    main()
