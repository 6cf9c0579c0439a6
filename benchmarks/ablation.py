"""Change one thing at a time in the teacher recipe, for equal time on one core.

    python benchmarks/ablation.py CORPUS [NAME ...]

Voices are scored on the corpus's held-out clips, never on test sentences.
"""

import argparse
from pathlib import Path
from typing import Any

from common import ROOT, evaluate, report, train

BASE = {"lr_schedule": [[0, 0], [30, 1]], "test_delay_epochs": 1000, "eval_every_epochs": 1000}
LOUD_STOP = {"stopnet_loss_alpha": 1, "lr": 0.006}
VARIANTS: dict[str, dict[str, Any]] = {
    "base": {},
    "separate_stopnet": {"separate_stopnet": True, "stopnet_loss_alpha": 1},
    "r": {"r": 6},
    "r_schedule": {"r": 6, "gradual_training": [[0, 6, 16], [200, 4, 16]]},
    "batch": {"batch_size": 32},
    "widths": {"attention_rnn_dim": 384, "decoder_rnn_dim": 384},
    "sigmoid": {"attention_norm": "sigmoid"},
    "rate": {"lr": 0.002},
    "postnet": {"postnet_layers": 3},
    "loud_stop": LOUD_STOP,
    "loud_stop_postnet": LOUD_STOP | {"postnet_layers": 3},
    "loud_stop_postnet_rate": LOUD_STOP | {"postnet_layers": 3, "lr": 0.012},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", default=list(VARIANTS))
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()
    config = ROOT / "recipes/teacher_voice/config.json"
    for name in args.names:
        keys = BASE | VARIANTS[name] | {"datasets.0.path": args.corpus}
        run = train(f"ablation-{name}", config, keys, "--max_minutes", args.minutes, threads=1)
        report(name, run, evaluate(run, threads=1))


if __name__ == "__main__":
    main()
