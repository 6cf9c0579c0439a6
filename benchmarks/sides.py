"""The two trainers as processes that take tasks. coqui-tts gets an environment of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from common import ROOT, WORK

Side = Callable[..., dict[str, float]]


def coqui_python() -> Path:
    """In `COQUI_ENV`, or made on first use with our version of torch."""
    folder = Path(os.environ.get("COQUI_ENV") or WORK / "coqui")
    python, same_torch = folder / "bin/python", f"torch=={torch.__version__.split('+')[0]}"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for packages in (
            [same_torch, "coqui-tts==0.28.*", "six", "torchcodec"],
            ["--no-deps", "torchaudio"],
        ):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        for library in folder.glob("lib/*/site-packages/torchaudio/lib/*.so"):
            library.unlink()  # they need CUDA, and Tacotron2 does not need them
    return python


@contextmanager
def side(name: str, threads: int | None = None) -> Iterator[Side]:
    python = coqui_python() if name == "coqui" else sys.executable
    env = {k: v for k, v in os.environ.items() if name != "coqui" or k != "PYTHONPATH"}
    if threads:
        env["OMP_NUM_THREADS"] = str(threads)
    command = [str(python), str(ROOT / f"benchmarks/{name}_side.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env
    ) as process:

        def ask(task: str, **arguments: Any) -> dict[str, float]:
            assert process.stdin and process.stdout
            print(
                json.dumps({"task": task, **arguments}, default=str), file=process.stdin, flush=True
            )
            if not (answer := process.stdout.readline()):
                raise SystemExit(f"The {name} side failed.")
            return json.loads(answer)

        yield ask
