"""How soon a voice becomes intelligible, with the fast recipe and with the classic one.

    python benchmarks/learning.py CORPUS TEST_CSV {fast,classic} [--minutes 30] [--threads 2]

Trains once, saving every 5 minutes, then scores the checkpoints of minutes 5 and 10 and the last
one on the lines of TEST_CSV with 35 to 68 characters.
"""

import argparse
from pathlib import Path
from typing import Any

from common import ROOT, WORK, evaluate, metrics, report, train

from TTS.data.transcripts.sentence_file import read_sentences

RECIPES: dict[str, tuple[Path, dict[str, Any]]] = {
    "fast": (ROOT / "benchmarks/synthetic_recipe.json", {}),
    # The classic recipe at the same size, r and batch. It keeps its postnet.
    "classic": (
        ROOT / "recipes/ljspeech/classic.json",
        {
            "model_size": "small",
            "r": 4,
            "gradual_training": None,
            "batch_size": 16,
            "phoneme_language": "en-gb",
            "eval_split_size": 64,
            "eval_every_epochs": 3,
            "num_loader_workers": 0,
        },
    ),
}


def test_file(source: Path, corpus: Path) -> Path:
    sentences = [text for text in read_sentences(source) if 35 <= len(text) <= 68]
    if seen := set(sentences) & set(read_sentences(corpus / "metadata.csv")):
        raise SystemExit(f"These test sentences are in the corpus: {sorted(seen)}")
    WORK.mkdir(exist_ok=True)
    (path := WORK / "test-sentences.txt").write_text("\n".join(sentences), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("test_csv", type=Path)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    sentences = test_file(args.test_csv, args.corpus)
    config, keys = RECIPES[args.recipe]
    keys = keys | {"datasets.0.path": args.corpus, "save_minutes": args.minutes / 6}
    run = train(args.recipe, config, keys, "--max_minutes", args.minutes, threads=args.threads)
    print(run, flush=True)
    report(f"{args.minutes:g} minutes", run, evaluate(run, "--text_file", sentences, threads=1))
    saved = {int(path.name.split("_")[1].split(".")[0]) for path in run.glob("checkpoint_*")}
    rows = metrics(run, "train")
    for row in [row for row in rows[:-1] if row["step"] in saved][:2]:
        checkpoint = run / f"checkpoint_{row['step']}.pth.tar"
        minutes = args.minutes - (rows[-1]["time"] - row["time"]) / 60
        result = evaluate(checkpoint, "--text_file", sentences, threads=1)
        report(f"{minutes:.1f} minutes", run, result, row["step"])


if __name__ == "__main__":
    main()
