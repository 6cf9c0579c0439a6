"""Kill a run again and again with SIGKILL. It must end with the unbroken run's weights.

    python benchmarks/chaos.py [--kills 100]

Each kill follows one of four cues by a random delay: the launch, a cache being built (it is
deleted first), a checkpoint being written, or a training step.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
from common import TTS, metrics, newest_run, tiny_run, train, tts

DELAYS = {"launch": 5.0, "cache": 0.1, "save": 0.01, "step": 3.0}  # the longest, in seconds


def cue(kind: str, folder: Path) -> Callable[[], bool]:
    """Call before the launch. Returns a test for the moment."""
    if kind == "cache":
        shutil.rmtree(folder / "cache", ignore_errors=True)
        return lambda: any(folder.glob("cache/mels-*/*/*"))
    if kind == "save":
        old = set(folder.glob("runs/*/.*.partial"))
        return lambda: bool(set(folder.glob("runs/*/.*.partial")) - old)
    return lambda: kind == "launch" or "GLOBAL_STEP" in (folder / "output").read_text()


def flags(folder: Path) -> list[str]:
    """What a user would type: continue the run if it has begun."""
    runs = list(folder.glob("runs/*/config.json"))
    if len(runs) > 1:
        raise SystemExit("The run was lost: there is a second folder.")
    return [f"--continue_path={runs[0].parent}" if runs else f"--config_path={folder}/config.json"]


def kill_once(kind: str, folder: Path, delay: float) -> None:
    reached = cue(kind, folder)
    with (folder / "output").open("w") as output:
        process = subprocess.Popen([*TTS, "train", *flags(folder)], stdout=output, stderr=output)
    while process.poll() is None and not reached():
        time.sleep(0.002 if kind == "save" else 0.02)
    time.sleep(delay)
    process.kill()
    printed = (folder / "output").read_text()
    if process.wait() != -9 or "damaged" in printed:
        raise SystemExit(f"A launch went wrong by itself:\n{printed}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills, chance = parser.parse_args().kills, random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stages = [[0, 7, 4], [12, 5, 3], [40, 3, 4]]
        config = tiny_run(folder, gradual_training=stages, save_step=2, print_step=1)
        kinds, torn = chance.choices(list(DELAYS), weights=(2, 1, 3, 4), k=kills), 0
        for kind in kinds:
            before = set(folder.glob("runs/*/.*.partial"))
            kill_once(kind, folder, chance.uniform(0, DELAYS[kind]))
            torn += bool(set(folder.glob("runs/*/.*.partial")) - before)
        steps = 3 + max((int(p.name[11:-8]) for p in folder.glob("runs/*/checkpoint_*")), default=0)
        tts("train", *flags(folder), "--max_steps", steps)
        runs = (
            newest_run(folder / "runs"),
            train("chaos", config, {}, "--max_steps", steps, threads=1),
        )
        ours, theirs = (
            torch.load(r / f"checkpoint_{steps}.pth.tar", weights_only=True) for r in runs
        )
        losses = [[row["loss"] for row in metrics(run, "train")] for run in runs]
    same = losses[0] == losses[1] and all(
        torch.equal(tensor, theirs[kind][key])
        for kind in ("model", "averaged_model")
        for key, tensor in ours[kind].items()
    )
    print(f"{kills} kills {dict(Counter(kinds))}, {torn} in the middle of a write; {steps} steps.")
    print("Weights and losses", "equal" if same else "DIFFER from", "the unbroken run's.")
    return int(not same)


if __name__ == "__main__":
    raise SystemExit(main())
