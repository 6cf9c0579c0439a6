"""Strike a run again and again, in every phase. It must end with the unbroken run's weights.

    python benchmarks/chaos.py [--strikes 60] [--nproc 1]

Each launch trains for about an epoch, and is then struck when it reaches the chosen phase. The
strikes go through every pair of a phase and a fault, in random order. A full disk is imitated
by a limit on the size of files, so this needs Linux.
"""

import argparse
import itertools
import json
import random
import resource
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from common import TTS, metrics, newest_run, set_flags, tiny_run, tts

# The phases of a run that trains, each with the last thing printed before it.
LINE_BEFORE = {
    "step": "--> STEP: 1/",
    "evaluation": "TRAIN PERFORMANCE",
    "samples": "VERDICT",
    "save": "--> STEP: 1/",  # and then the next checkpoint's temporary file
}
FAULTS = ("kill", "stop", "full disk", "damaged checkpoint", "damaged cache")
EARLY_PHASES = ("launch", "cache")  # these come before there is a run, so they are only killed
PATIENCE_SECONDS = 600


@dataclass
class Launch:
    """One launch of the trainer, whose output is read as it comes."""

    process: psutil.Popen
    folder: Path

    def output(self) -> str:
        return (self.folder / "output").read_text()

    def wait_until(self, reached: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not reached():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise SystemExit(f"A launch ended or hung by itself:\n{self.output()}")
            time.sleep(0.002)

    def wait_for_text(self, text: str) -> None:
        seen = len(self.output())
        self.wait_until(lambda: text in self.output()[seen:])

    def ranks(self) -> list[psutil.Process]:
        children = [child for child in self.process.children() if "RANK" in child.environ()]
        return sorted(children, key=lambda child: child.environ()["RANK"]) or [self.process]


def command(folder: Path, nproc: int, start: str | None = None) -> list[str]:
    """What a user would type: continue the run if it has begun."""
    runs = list(folder.glob("runs/*/config.json"))
    if len(runs) > 1:
        raise SystemExit("The run was lost: there is a second folder.")
    usual = f"--continue_path={runs[0].parent}" if runs else f"--config_path={folder}/config.json"
    return [*(["distribute", f"--nproc={nproc}"] if nproc > 1 else ["train"]), start or usual]


def saved_steps(folder: Path) -> list[int]:
    paths = folder.glob("runs/*/checkpoint_*.pth.tar")
    return sorted(int(path.name.removeprefix("checkpoint_").split(".")[0]) for path in paths)


def reach(phase: str, launch: Launch, chance: random.Random) -> None:
    if phase == "launch":
        time.sleep(chance.uniform(0, 3))
    elif phase == "cache":
        launch.wait_until(lambda: any(launch.folder.glob("cache/mels-*/*/*")))
    else:
        launch.wait_until(lambda: "TEST SENTENCES" in launch.output())  # so that the run advances
        launch.wait_for_text(LINE_BEFORE[phase])
        if phase == "save":
            launch.wait_until(lambda: any(launch.folder.glob("runs/*/.*.partial")))
        else:
            time.sleep(chance.uniform(0, 0.02))


def fill_disk_and_stop(launch: Launch) -> None:
    """Stop the run while rank 0 cannot write a checkpoint, and make room once it has noticed."""
    writer, seen = launch.ranks()[0], len(launch.output())
    limits = writer.rlimit(resource.RLIMIT_FSIZE)
    writer.rlimit(resource.RLIMIT_FSIZE, (seen + 20_000, limits[1]))  # the console still fits
    launch.process.terminate()
    launch.wait_until(lambda: "Trying again" in launch.output()[seen:])
    writer.rlimit(resource.RLIMIT_FSIZE, limits)


def damage(fault: str, folder: Path, chance: random.Random) -> None:
    if fault == "damaged cache":
        for path in chance.sample(sorted(folder.glob("cache/mels-*/*/*.f32")), 3):
            path.write_bytes(bytes(path.stat().st_size))
    elif fault == "damaged checkpoint":
        name = chance.choice([f"checkpoint_{saved_steps(folder)[-1]}", "best_model"])
        path = newest_run(folder / "runs") / f"{name}.pth.tar"
        path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size)])


def strike(phase: str, fault: str, folder: Path, nproc: int, chance: random.Random) -> None:
    if phase == "cache":
        shutil.rmtree(folder / "cache", ignore_errors=True)
    with (folder / "output").open("w") as output:
        process = psutil.Popen([*TTS, *command(folder, nproc)], stdout=output, stderr=output)
    launch = Launch(process, folder)
    reach(phase, launch, chance)
    family, victim = process.children(recursive=True), None
    writer = launch.ranks()[0] if phase in LINE_BEFORE else process
    if fault == "full disk":
        fill_disk_and_stop(launch)
    elif fault == "stop":
        process.send_signal(chance.choice([signal.SIGTERM, signal.SIGINT]))
    else:
        victim = process if phase in EARLY_PHASES else chance.choice([process, *launch.ranks()])
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    status = process.wait(PATIENCE_SECONDS)
    psutil.wait_procs(family, timeout=5)
    if "Traceback" in launch.output() or (victim is None and status != 0):
        raise SystemExit(f"{fault} in {phase} ended with status {status}:\n{launch.output()}")
    writer_lived = victim is None or victim.pid not in (process.pid, writer.pid)
    if writer_lived:
        run = newest_run(folder / "runs")
        if saved_steps(folder)[-1] != metrics(run, "train")[-1]["step"]:
            raise SystemExit(f"{fault} in {phase} lost steps:\n{launch.output()}")
    damage(fault, folder, chance)


def same_as_unbroken(folder: Path, nproc: int, steps: int) -> bool:
    limit = f"--max_steps={steps}"
    tts(*command(folder, nproc), limit)
    fresh = command(folder, nproc, start=f"--config_path={folder}/config.json")
    tts(*fresh, limit, *set_flags({"output_path": folder / "unbroken", "save_step": steps}))
    runs = [newest_run(folder / name) for name in ("runs", "unbroken")]
    ours, theirs = (torch.load(run / f"checkpoint_{steps}.pth.tar") for run in runs)
    same_rows = all(
        [row["loss"] for row in metrics(runs[0], phase)]
        == [row["loss"] for row in metrics(runs[1], phase)]
        for phase in ("train", "eval")
    )
    return same_rows and all(
        torch.equal(tensor, theirs[kind][key])
        for kind in ("model", "averaged_model")
        for key, tensor in ours[kind].items()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strikes", type=int, default=60)
    parser.add_argument("--nproc", type=int, default=1)
    args, chance = parser.parse_args(), random.Random(0)
    pairs = [*itertools.product(LINE_BEFORE, FAULTS), *((phase, "kill") for phase in EARLY_PHASES)]
    chance.shuffle(pairs)
    strikes = list(itertools.islice(itertools.cycle(pairs), args.strikes))
    with tempfile.TemporaryDirectory() as name:
        folder, batch = Path(name), 4 // args.nproc or 1
        stages = [[0, 7, batch], [12, 5, batch], [40, 3, batch]]
        tiny_run(folder, gradual_training=stages, save_step=2, print_step=1)
        for phase, fault in strikes:
            strike(phase, fault, folder, args.nproc, chance)
            print(f"{fault} in {phase}: at step {max(saved_steps(folder), default=0)}", flush=True)
        steps = 4 + max(saved_steps(folder), default=0)
        same = same_as_unbroken(folder, args.nproc, steps)
        epochs = metrics(newest_run(folder / "runs"), "train")[-1]["epoch"] + 1
    print(f"{len(strikes)} strikes on {args.nproc} rank(s), over {steps} steps in {epochs} epochs.")
    for counts in map(Counter, zip(*strikes, strict=True)):
        print(json.dumps(counts))
    print("Weights and losses", "equal" if same else "DIFFER from", "the unbroken run's.")
    return int(not same)


if __name__ == "__main__":
    raise SystemExit(main())
