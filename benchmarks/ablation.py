"""Change one thing at a time in synthetic_recipe.json, for equal time on one core.

    python benchmarks/ablation.py CORPUS [NAME ...]

Voices are scored on the corpus's held-out clips, never on test sentences.
"""

import argparse
from pathlib import Path
from typing import Any

from common import ROOT, evaluate, report, train_for

BASE = {"lr_schedule": [[0, 0], [30, 1]], "test_delay_epochs": 1000, "eval_every_epochs": 1000}
VARIANTS: dict[str, dict[str, Any]] = {
    "base": {},
    "r": {"r": 6},
    "r_schedule": {"r": 6, "gradual_training": [[0, 6, 16], [130, 4, 16]]},
    "batch": {"batch_size": 32},
    "widths": {"attention_rnn_dim": 384, "decoder_rnn_dim": 384},
    "sigmoid": {"attention_norm": "sigmoid"},
    "rate": {"lr": 0.002},
    "postnet": {"postnet_layers": 3},
    "loud_stop": {"stopnet_loss_alpha": 1},
    "forward": {"use_forward_attn": True, "transition_agent": True},
    "graves": {"attention_type": "graves"},
    "dynamic_convolution": {"attention_type": "dynamic_convolution"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", default=list(VARIANTS))
    parser.add_argument("--minutes", type=float, default=3)
    args = parser.parse_args()
    config = ROOT / "benchmarks/synthetic_recipe.json"
    for name in args.names:
        keys = BASE | VARIANTS[name] | {"datasets.0.path": args.corpus}
        run = train_for(f"ablation-{name}", config, keys, args.minutes)
        report(name, run, evaluate(run, threads=1))


if __name__ == "__main__":
    main()
