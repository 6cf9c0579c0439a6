"""Start-up time and memory for 13,100 and 131,000 clips, which are links to a few. (Linux)

python benchmarks/scale.py
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import TTS, tiny_run

STEPS = 300


def launch(config: Path, steps: int) -> tuple[float, float, list[float]]:
    """Seconds until the first step is done, the trainer's MB then, and its worker's private MB."""
    began, command = time.monotonic(), [*TTS, "train", f"--config_path={config}"]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        reached, private = (line for line in process.stdout if "GLOBAL_STEP" in line), []
        next(reached)
        seconds, trainer = time.monotonic() - began, process.memory_info().rss / 2**20
        for _ in zip(range(steps), reached, strict=False):
            worker = next(p for p in process.children() if "TTS.data.worker_main" in p.cmdline())
            private.append(worker.memory_full_info().uss / 2**20)
        process.kill()
    return seconds, trainer, private


def main() -> None:
    for clips in (13_100, 131_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            config = tiny_run(folder, print_step=1, datasets=[{"path": folder}], batch_size=8)
            rows = [
                row.split("|") for row in (folder / "corpus/metadata.csv").read_text().splitlines()
            ]
            (folder / "wavs").mkdir()
            with (folder / "metadata.csv").open("w") as listing:
                for index in range(clips):
                    source, text = rows[index % len(rows)]
                    os.link(folder / f"corpus/wavs/{source}.wav", folder / f"wavs/{index}.wav")
                    print(f"{index}|{text}", file=listing)
            cold, (warm, trainer, private) = launch(config, 0)[0], launch(config, STEPS)
        print(
            f"{clips} clips: cold start {cold:.1f} s, warm {warm:.1f} s, trainer {trainer:.0f} MB; "
            f"worker {private[10]:.1f} MB at step 10 and {private[-1]:.1f} at {STEPS}",
            flush=True,
        )


if __name__ == "__main__":
    main()
