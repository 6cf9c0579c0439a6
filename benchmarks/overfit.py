"""The quickest proof that training works: overfit a few real clips, then speak their texts.

python benchmarks/overfit.py LJSPEECH_FOLDER [--steps 300]
"""

import argparse
from pathlib import Path

from common import ROOT, evaluate, report, train

from TTS.data.transcripts.sentence_file import read_sentences

LONGEST = 60  # characters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    args = parser.parse_args()
    texts = [t for t in read_sentences(args.corpus / "metadata.csv") if len(t) <= LONGEST]
    sentences = ROOT / "benchmarks/work/overfit.txt"
    sentences.parent.mkdir(exist_ok=True)
    sentences.write_text("\n".join(texts), encoding="utf-8")
    keys = {
        "datasets.0.path": args.corpus,
        "max_seq_len": LONGEST,
        "run_eval": False,
        "epochs": args.steps,  # all the clips make one batch
        "eval_every_epochs": args.steps,
        "test_sentences_file": sentences,
    }
    run = train("overfit", ROOT / "benchmarks/synthetic_recipe.json", keys, threads=1)
    report(
        "overfit",
        run,
        evaluate(run, "--text_file", sentences, "--no_guards", threads=1),
        args.steps,
    )
    print(f"Alignments: {run}/test_audios/{args.steps}")


if __name__ == "__main__":
    main()
