"""Parity and speed of the plain, tuned and graph paths on any device. Needs only torch and numpy.

    python benchmarks/device.py [--device cuda] [--r 1] [--batch 64] [--size standard]

A step is the forward pass with dropout, a frame and a stop loss, the backward pass and AdamW.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from TTS.config.schema import ModelConfig
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import parity
from TTS.model.tuned.chunks import DIRECT, StaticRunner


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--size", default="standard", choices=("standard", "small", "tiny"))
    for name, default in {"r": 1, "batch": 64, "tokens": 70, "frames": 400, "rounds": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    config = ModelConfig(model_size=args.size)
    model = Tacotron2(config, num_symbols=129, num_mels=80).to(args.device)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    tokens = torch.randint(129, (args.batch, args.tokens), device=args.device)
    mels = torch.randn(args.batch, args.frames, 80, device=args.device)
    lengths = [torch.full((args.batch,), size) for size in (args.tokens, args.frames)]
    runners = {"tuned": DIRECT, "graphs": StaticRunner()}
    errors = {name: parity.largest_error(model, args.r, runner) for name, runner in runners.items()}

    def step(name: str) -> float:
        path: dict[str, Any] = {"tuned": True, "runner": runners[name]} if name in runners else {}
        began = time.perf_counter()
        output = model(tokens, lengths[0], mels, lengths[1], args.r, **path)
        loss = (
            sum((x - mels).square().mean() for x in output[:2])
            + output.stop_logits.sigmoid().mean()
        )
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # waits for a GPU
        return time.perf_counter() - began

    names = ["plain", *runners]
    rounds = [[step(name) for name in names] for _ in range(1 + args.rounds)][1:]
    seconds = [median(column) for column in zip(*rounds, strict=True)]
    for name, taken in zip(names, seconds, strict=True):
        error = f", largest relative error {errors[name]:.1e}" if name in errors else ""
        print(
            f"{name}: {args.batch * args.frames / taken:,.0f} frames/s, "
            f"{seconds[0] / taken:.2f}x{error}"
        )
    return int(not all(error < parity.TOLERANCE for error in errors.values()))


if __name__ == "__main__":
    raise SystemExit(main())
