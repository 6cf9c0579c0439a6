"""What each trick is worth: a step's time with that one turned off, over its time with all on.

    python benchmarks/tricks.py [--rounds 4]

Each figure is the fastest of the rounds, since noise only ever adds time. Texts differ in
length by up to a fifth, as in real batches: torch's own LSTM is faster when they are all equal.
"""

import argparse
import time
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import our_side
import torch

from TTS.model import decoder, encoder, layers
from TTS.model.tuned import products, winograd
from TTS.system.tuning import default_threads, tuned_process

OFF: dict[str, Any] = {
    "nothing": nullcontext,
    "decoder loops": lambda: patch.object(decoder.Decoder, "has_tuned_loop", False),
    "packed weights": lambda: patch.object(products.Repeated, "MIN_PACKED", 10**12),
    "Winograd": lambda: patch.object(winograd, "suits", lambda _: False),
    "dropout masks": lambda: patch.object(layers, "dropout", torch.nn.functional.dropout),
    "encoder LSTM": lambda: patch.object(encoder, "bidirectional_lstm", encoder.packed_lstm),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    rounds = parser.parse_args().rounds
    step = partial(our_side.step, shortest_text=0.8)
    with tuned_process(default_threads(1)):
        for label, work, count in (
            ("standard, r = 2, batch 32, 20 tokens, 80 frames", step(2, 32, 20, 80), rounds),
            (
                "small, r = 4, batch 16, 65 tokens, 300 frames",
                step(4, 16, 65, 300, "small"),
                2 * rounds,
            ),
        ):
            best = dict.fromkeys(OFF, float("inf"))
            for name in list(OFF) * count:
                with OFF[name]():
                    began = time.perf_counter()
                    work()
                    best[name] = min(best[name], time.perf_counter() - began)
            base = best.pop("nothing")
            print(f"{label}:", ", ".join(f"{name} {t / base - 1:+.0%}" for name, t in best.items()))


if __name__ == "__main__":
    main()
