"""What the benchmarks share: running our command line and coqui-tts, and where results go."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from subprocess import PIPE
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / "work"
TTS = [sys.executable, "-m", "TTS"]


def set_flags(overrides: Mapping[str, Any]) -> list[str]:
    return [f"--set={key}={json.dumps(value, default=str)}" for key, value in overrides.items()]


def tts(*arguments: object) -> str:
    """Run a command, and return its standard output."""
    command = [*TTS, *map(str, arguments)]
    return subprocess.run(command, stdout=PIPE, text=True, check=True).stdout


def newest_run(folder: Path) -> Path:
    return max(path for path in folder.iterdir() if path.is_dir())


def metrics(run: Path, phase: str) -> list[dict[str, Any]]:
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row for row in rows if row["phase"] == phase]


def tiny_run(folder: Path, **keys: Any) -> Path:
    """The config of a tiny model on a few synthetic clips of varied length, made in `folder`."""
    from TTS.demo.corpus import make_corpus
    from TTS.demo.espeak_voice import EspeakVoice
    from TTS.demo.sentences import demo_sentences

    make_corpus(demo_sentences(14, 45), folder / "corpus", EspeakVoice(), minutes=5)
    (folder / "sentences.txt").write_text("Good morning.\n")
    values = {
        "datasets": [{"path": folder / "corpus"}],
        "output_path": folder / "runs",
        "cache_path": folder / "cache",
        "test_sentences_file": folder / "sentences.txt",
        "audio": {
            "hop_length": 512,
            "num_mels": 40,
            "griffin_lim_iters": 2,
            "band_norm": "mean_std",
        },
        "model_size": "tiny",
        "optimizer": "muon",
        "lr": 0.002,
        "ema_decay": 0.9,
        "eval_split_size": 2,
        "verdict_sentences": 2,
        "num_threads": 1,
        "device": "cpu",
    }
    (config := folder / "config.json").write_text(json.dumps(values | keys, default=str))
    return config


def _coqui_python() -> Path:
    """In `COQUI_ENV`, or in an environment that is made on first use with our version of torch."""
    folder = Path(os.environ.get("COQUI_ENV") or WORK / "coqui")
    python, same_torch = folder / "bin/python", f"torch=={version('torch').split('+')[0]}"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [str(python), "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, same_torch, "coqui-tts==0.28.*", "six", "torchcodec"], check=True)
        subprocess.run([*install, "--no-deps", "torchaudio"], check=True)
        for library in folder.glob("lib/*/site-packages/torchaudio/lib/*.so"):
            library.unlink()  # They need CUDA, and Tacotron2 does not need them.
    return python


@contextmanager
def coqui() -> Iterator[Callable[..., dict[str, float]]]:
    """Calls a task of coqui_side.py, and returns the `seconds` and `peak_mb` that it measured."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [_coqui_python(), ROOT / "benchmarks/coqui_side.py"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=env) as process:

        def call(task: str, *arguments: Any) -> dict[str, float]:
            assert process.stdin and process.stdout
            print(json.dumps([task, *arguments]), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SystemExit("coqui-tts failed.")
            return json.loads(answer)

        yield call
