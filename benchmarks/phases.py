"""Where the time of a real training step goes, on each rank.

    torchrun --standalone --nproc_per_node 2 benchmarks/phases.py --config_path CONFIG \\
        --max_steps 60 --set batch_size=8 --set num_threads=1 --set run_eval=false

It takes the flags of `tts train`. A phase has the processor time of the main thread, without that
of the phases inside it. The rest of a step's wall time is spent waiting: for the other rank, and
for the threads that exchange gradients and load batches.
"""

import os
import sys
import time
from collections import defaultdict
from typing import Any

from TTS.cli.main import main
from TTS.model.tuned.chunks import Runner
from TTS.training.loop import Loop
from TTS.training.optim.muon import Muon
from TTS.training.updater import Updater

PHASES = {
    "the loops over time": (Runner, "run"),
    "the rest of the forward and backward passes": (Updater, "_accumulate"),
    "Muon's directions": (Muon, "_new_directions"),
    "the rest of the update": (Updater, "update"),
    "reports": (Loop, "_train_step"),
}
WARM_UP_STEPS = 3


class Profile:
    """Seconds in each phase, for every step."""

    def __init__(self) -> None:
        self.steps: list[dict[str, float]] = []
        self._seconds: dict[str, float] = defaultdict(float)

    def watch(self, phase: str, owner: type, method: str) -> None:
        original = getattr(owner, method)

        def timed(*arguments: Any, **options: Any) -> Any:
            if owner is Loop:
                self._seconds.clear()
            wall, began = time.perf_counter(), self._uncounted_seconds()
            result = original(*arguments, **options)
            self._seconds[phase] += self._uncounted_seconds() - began
            if owner is Loop:
                wall = time.perf_counter() - wall
                waiting = wall - sum(self._seconds.values())
                self.steps.append(self._seconds | {"waiting": waiting, "the whole step": wall})
            return result

        setattr(owner, method, timed)

    def _uncounted_seconds(self) -> float:
        return time.thread_time() - sum(self._seconds.values())

    def __str__(self) -> str:
        steps = self.steps[WARM_UP_STEPS:]
        means = {name: sum(step[name] for step in steps) / len(steps) for name in steps[0]}
        return "\n".join(f"{1000 * seconds:6.0f} ms  {name}" for name, seconds in means.items())


if __name__ == "__main__":
    profile = Profile()
    for phase, (owner, method) in PHASES.items():
        profile.watch(phase, owner, method)
    status = main(["train", *sys.argv[1:]])
    if len(profile.steps) > WARM_UP_STEPS:
        print(f"Rank {os.environ.get('RANK', 0)}, a step's mean:\n{profile}", flush=True)
    raise SystemExit(status)
