"""What the benchmarks share: running the command line, and where results go."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / "work"
TTS = [sys.executable, "-m", "TTS"]


def set_flags(overrides: Mapping[str, Any]) -> list[str]:
    return [f"--set={key}={json.dumps(value, default=str)}" for key, value in overrides.items()]


def tts(*arguments: object, threads: int | None = None) -> str:
    """Run a command, and return its standard output."""
    env = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    command = [*TTS, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env, check=True).stdout


def newest_run(folder: Path) -> Path:
    return max(path for path in folder.iterdir() if path.is_dir())


def train(
    name: str, config: Path, overrides: Mapping[str, Any], *flags: object, threads: int
) -> Path:
    folder = WORK / "runs" / name
    settings = set_flags({**overrides, "output_path": folder})
    tts("train", "--config_path", config, *settings, *flags, threads=threads)
    return newest_run(folder)


def train_for(
    name: str, config: Path, overrides: Mapping[str, Any], minutes: float, *flags: object
) -> Path:
    """On one thread, for this much processor time, so that a busy machine changes little."""
    folder = WORK / "runs" / name
    settings = set_flags({**overrides, "output_path": folder, "num_threads": 1})
    command = [*TTS, "train", "--config_path", str(config), *settings, *map(str, flags)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None and sum(process.cpu_times()[:2]) < 60 * minutes:
        time.sleep(0.2)
    process.terminate()
    if process.wait():
        raise SystemExit(f"{name} failed.")
    run = newest_run(folder)
    one_more = metrics(run, "train")[-1]["step"] + 1  # a run that ends by itself is evaluated
    tts("train", "--continue_path", run, "--max_steps", one_more)
    return run


def evaluate(model: Path, *flags: object, threads: int | None = None) -> dict[str, Any]:
    return json.loads(tts("evaluate", "--model_path", model, "--json", *flags, threads=threads))


def metrics(run: Path, phase: str) -> list[dict[str, Any]]:
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row for row in rows if row["phase"] == phase]


def report(name: str, run: Path, result: dict[str, Any], step: int | None = None) -> None:
    """One row: name, steps, CER, WER, stop rate and, for a run's end, its loss and verdict."""
    line = f"{name}: step {step or metrics(run, 'train')[-1]['step']}, CER {result['cer']:.1%}, "
    line += f"WER {result['wer']:.1%}, stopped {result['stop_rate']:.0%}, "
    line += f"skips {result['skips']}, repeats {result['repeats']} of {len(result['sentences'])}"
    if step is None:
        last = metrics(run, "eval")[-1]
        line += f", held-out loss {last['postnet_loss']:.3f}, {last['verdict']}"
    print(line, *([result["floor"]] if "floor" in result else []), flush=True)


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
