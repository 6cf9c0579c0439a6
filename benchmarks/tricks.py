"""What each trick is worth: how much longer a step takes with that one turned off.

    python benchmarks/tricks.py [--rounds 6]

Each round times every variant once, in processor time on one thread and in a shuffled order. A
figure is the mean over the rounds of a variant's time divided by that with all tricks on, with its
95% interval. Texts differ in length by up to a fifth, as in real batches: torch's own LSTM is
faster when they are all equal.
"""

import argparse
import random
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from scipy import stats

from TTS.config.load import parse, parse_config
from TTS.config.schema import Config
from TTS.config.syntax import read_recipe
from TTS.distributed.group import Ranks
from TTS.model import decoder, encoder, layers
from TTS.model.tuned import products, winograd
from TTS.system import onednn
from TTS.system.tuning import tuned_process
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.step import Stepper
from TTS.tasks.timing import Workload, new_model


def torchs_lstm(lstm: Any, x: Any, padding: Any, _products: Any) -> Any:
    return encoder.packed_lstm(lstm, x, padding)


OFF: dict[str, Any] = {
    "nothing": nullcontext,
    "decoder loops": lambda: patch.object(decoder.Decoder, "has_tuned_loop", False),
    "oneDNN's products": lambda: patch.object(onednn, "matmul", torch.matmul),
    "packed weights": lambda: patch.object(products.Repeated, "MIN_PACKED", 10**12),
    "Winograd": lambda: patch.object(winograd, "suits", lambda _: False),
    "dropout masks": lambda: patch.object(layers, "dropout", torch.nn.functional.dropout),
    "encoder LSTM": lambda: patch.object(encoder, "bidirectional_lstm", torchs_lstm),
}


def one_round(work: Callable[[], object]) -> dict[str, float]:
    seconds = {}
    for name in random.sample(list(OFF), len(OFF)):
        with OFF[name]():
            began = time.process_time()
            work()
            seconds[name] = time.process_time() - began
    return seconds


def report(config: Config, work: Workload, count: int) -> None:
    cpu, batch = torch.device("cpu"), work.batch(config.audio.num_mels)
    batch.token_lengths.copy_(torch.linspace(work.tokens, 0.8 * work.tokens, len(batch)))
    totals = Totals.of(batch.frame_lengths.numpy(), batch.token_lengths.numpy(), work.r)
    stepper = Stepper(new_model(config, cpu), config, Ranks(), cpu)
    stepper.step(batch, work.r, totals, 1)
    rounds = [one_round(lambda: stepper.step(batch, work.r, totals, 1)) for _ in range(count)]
    print(f"{work} in {config.training.precision}, {count} rounds")
    for name in list(OFF)[1:]:
        costs = np.array([seconds[name] / seconds["nothing"] - 1 for seconds in rounds])
        margin = stats.t.ppf(0.975, count - 1) * stats.sem(costs)
        verdict = ", within the noise" if abs(costs.mean()) < margin else ""
        print(f"  without {name}: {costs.mean():+.0%} ± {margin:.0%}{verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    rounds = parser.parse_args().rounds
    keys = {"compute_path": "onednn"}
    with tuned_process(1):
        report(parse_config(keys), Workload("standard", 2, 32, 20, 80), rounds)
        small = parse(Config, read_recipe("small"), keys).config
        report(small, Workload("small", 3, 16, 65, 300), 2 * rounds)


if __name__ == "__main__":
    main()
