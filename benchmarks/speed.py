"""How fast we train and speak, each against its baseline in turns. Use a quiet Linux machine.

    python benchmarks/speed.py steps|memory|speak [--rounds 3]
    python benchmarks/speed.py cores --dataset FOLDER [--set KEY=VALUE ...]

    steps   train.py on the 2020 config in fp32, at r = 2 and 7, against coqui-tts 0.28's bare step
    memory  the same on long clips at r = 1
    speak   text to mel with the standard model, against coqui-tts
    cores   the small model as `tts init` plans it: one core, two threads and two ranks

Our runs are real ones, with their loader and logs. Each is suspended while another has its turn.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from subprocess import PIPE
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch
from common import ROOT, TTS, coqui, metrics, newest_run, set_flags, tts

from TTS import Voice
from TTS.audio.io import write_wav
from TTS.config.load import load_config
from TTS.synthesis.decode import decode
from TTS.synthesis.guard import Ending, Guard
from TTS.system.processor import processor_name
from TTS.tasks.timing import Workload

STEPS = [Workload("standard", 2, 32, 70, 400), Workload("standard", 7, 64, 70, 400)]
LONG_CLIPS = Workload("standard", 1, 16, 150, 850)
SMALL_STEPS_IN_A_TURN = 6
ONLY_STEPS = {"print_step": 1, "run_eval": False, "eval_every_epochs": 1000, "device": "cpu"}


class Trainer(NamedTuple):
    """A training run that is suspended between its turns."""

    processes: list[psutil.Process]
    step_lines: Iterator[str]

    def turn(self, steps: int = 1) -> float:
        """The seconds that so many further steps take."""
        began = time.perf_counter()
        for process in self.processes:
            process.resume()
        if len(list(islice(self.step_lines, steps))) < steps:
            raise SystemExit("A run ended early.")
        seconds = time.perf_counter() - began
        for process in self.processes:
            process.suspend()
        return seconds


@contextmanager
def started(command: list[str], config: Path, keys: Mapping[str, Any]) -> Iterator[Trainer]:
    flags = [f"--config_path={config}", *set_flags({**ONLY_STEPS, **keys})]
    with psutil.Popen([*command, *flags], stdout=PIPE, text=True) as process:
        step_lines = (line for line in process.stdout if "--> STEP:" in line)
        next(step_lines)
        trainer = Trainer([process, *process.children(recursive=True)], step_lines)
        try:
            trainer.turn(0)
            yield trainer
        finally:
            for member in trainer.processes:
                member.kill()


def in_turns(rounds: int, *timers: Callable[[], float]) -> np.ndarray:
    """Seconds, with a row for each timer and a column for each round."""
    return np.array([[timer() for timer in timers] for _ in range(rounds)]).T


def gain(seconds: np.ndarray, baseline: np.ndarray) -> str:
    ratios = baseline / seconds
    return f"{baseline.sum() / seconds.sum():.2f}x (rounds: {min(ratios):.2f} to {max(ratios):.2f})"


def noise_corpus(folder: Path, work: Workload, clips: int) -> dict[str, Any]:
    """Writes clips of exactly that many tokens and frames, and returns the keys that read them."""
    audio, random = load_config(ROOT / "config.json").audio, np.random.default_rng(0)
    rows = []
    for index in range(clips):
        wave = random.uniform(-0.1, 0.1, (work.frames - 1) * audio.hop_length)
        write_wav(folder / f"wavs/{index}.wav", wave, audio.sample_rate)
        rows.append(f"{index}|{''.join(random.choice(list('aeioustn'), work.tokens))}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    text = {"use_phonemes": False, "text_cleaner": "basic_cleaners", "enable_eos_bos_chars": False}
    paths = {"datasets.0.path": folder, "output_path": folder / "runs", "cache_path": folder / "c"}
    return text | paths | {"gradual_training": [[0, work.r, work.batch_size]]}


def steps(work: Workload, folder: Path, rounds: int) -> None:
    keys = noise_corpus(folder, work, work.batch_size * (rounds + 2))
    train = [sys.executable, str(ROOT / "train.py")]
    with started(train, ROOT / "config.json", keys) as ours, coqui() as theirs:
        step = partial(theirs, "step", work.r, work.batch_size, work.tokens, work.frames)
        their_peak = [step()["peak_mb"]]

        def their_turn() -> float:
            their_peak.append((measured := step())["peak_mb"])
            return measured["seconds"]

        us, them = in_turns(rounds, ours.turn, their_turn)
        status = Path(f"/proc/{ours.processes[0].pid}/status").read_text()
        peaks = int(status.split("VmHWM:")[1].split()[0]) / 1024, max(their_peak)
    frames = work.batch_size * work.frames
    print(
        f"{work}: {frames / us.mean():.0f} against {frames / them.mean():.0f} frames/s, "
        f"{gain(us, them)}; peak memory {peaks[0]:.0f} against {peaks[1]:.0f} MB"
    )


def cores(dataset: Path, settings: list[str], folder: Path, rounds: int) -> None:
    """All three train on the same batches, but for the few that are drawn from joined clips."""
    config, layouts = folder / "config.json", [(1, 1), (1, 2), (2, 1)]
    tts("init", dataset, "--out_path", config, *(f"--set={setting}" for setting in settings))
    batch = load_config(config).training.batch_size
    with ExitStack() as stack:
        timers = []
        for ranks, threads in layouts:
            runs = folder / f"{ranks}-{threads}"
            keys = {"batch_size": batch // ranks, "num_threads": threads, "output_path": runs}
            command = [*TTS, "distribute", f"--nproc={ranks}"]
            trainer = stack.enter_context(started(command, config, keys))
            timers.append(partial(trainer.turn, SMALL_STEPS_IN_A_TURN))
        times = in_turns(rounds, *timers)
    frames = np.array([frames_in_turns(folder / f"{r}-{t}", rounds) for r, t in layouts])
    speeds, in_rounds = frames.sum(1) / times.sum(1), frames / times
    for (ranks, threads), speed, ratios in zip(
        layouts, speeds, in_rounds / in_rounds[0], strict=True
    ):
        print(
            f"{ranks} x {threads} threads: {speed:.0f} frames/s, {speed / speeds[0]:.2f}x "
            f"(rounds: {min(ratios):.2f} to {max(ratios):.2f})"
        )


def frames_in_turns(runs: Path, rounds: int) -> np.ndarray:
    rows = metrics(newest_run(runs), "train")[1 : 1 + rounds * SMALL_STEPS_IN_A_TURN]
    return np.reshape([row["frames"] for row in rows], (rounds, -1)).sum(1)


def text_to_mel(voice: Voice, batch: int, work: Workload) -> float:
    """Seconds for each sentence."""

    class FixedLength(Guard):
        def update(self, peak: int, says_stop: bool) -> Ending | None:
            super().update(peak, says_stop)
            return "limit" if self.steps == work.frames // work.r else None

    texts = torch.randint(len(voice.spec.symbols), (batch, work.tokens)).tolist()
    guards = [FixedLength(work.tokens, 3, has_stopnet=True, active=True) for _ in texts]
    began = time.perf_counter()
    stream = voice.engine.start(texts, [0] * batch, None, work.r)
    decode(voice.engine, stream, guards, voice.spec.config.model, [0])
    return (time.perf_counter() - began) / batch


def speak(folder: Path, rounds: int) -> None:
    work = STEPS[0]
    keys = noise_corpus(folder, work, 2) | ONLY_STEPS
    tts("train", "--config_path", ROOT / "config.json", "--max_steps=1", *set_flags(keys))
    run = newest_run(folder / "runs")
    kinds = {"one sentence": (Voice.load(run), 1), "32 sentences": (Voice.load(run), 32)}
    for name, flags in (("onnx", []), ("int8", ["--int8"])):
        tts("export", "--model_path", run, "--format=onnx", "--out_path", folder / name, *flags)
        kinds[name] = (Voice.load(folder / name), 1)
    with coqui() as theirs:
        timers = [lambda: theirs("speak", work.r, work.tokens, work.frames)["seconds"]]
        timers += [partial(text_to_mel, *kind, work) for kind in kinds.values()]
        them, *times = in_turns(1 + rounds, *timers)[:, 1:]
    print(f"coqui-tts: {work.frames / median(them):.0f} frames/s")
    for name, us in zip(kinds, times, strict=True):
        print(f"{name}: {work.frames / median(us):.0f} frames/s, {gain(us, them)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("steps", "memory", "speak", "cores"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dataset", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    if (args.part == "cores") != (args.dataset is not None) or (args.set and not args.dataset):
        parser.error("cores needs --dataset, and only cores takes that and --set")
    print(f"{processor_name()}, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as name:
        if args.part == "cores":
            cores(args.dataset, args.set, Path(name), args.rounds)
        elif args.part == "speak":
            speak(Path(name), args.rounds)
        else:
            for work in STEPS if args.part == "steps" else [LONG_CLIPS]:
                steps(work, Path(name, f"r{work.r}"), args.rounds)


if __name__ == "__main__":
    main()
