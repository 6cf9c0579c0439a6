"""Our speed and memory beside coqui-tts 0.28, in turns. Run it on a quiet Linux machine.

    python benchmarks/speed.py [PART ...] [--rounds 3] [--clips 256]

The standard model has the options of Mozilla's 2020 config, dropout and the optimiser.

    steps   a training step at r = 2 and r = 7, in fp32
    bf16    the step at r = 2 in bf16, against coqui-tts in fp32 and under autocast
    cores   the small model's step on two threads, on one, and beside a busy process
    ranks   the same step on two ranks, as `tts build` runs it, against one core
    paths   our compute paths in processor time on one thread, which a busy machine can measure
    small   the small model's step against our plain path
    speak, memory, epoch

Only steps, bf16, speak, memory and epoch install coqui-tts.
"""

import argparse
import math
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from statistics import mean, median

import numpy as np
import torch
from common import ROOT, WORK, metrics, newest_run, set_flags, train, tts
from sides import Side, side

from TTS.audio.io import write_wav
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus
from TTS.data.sampler import training_steps
from TTS.demo.corpus import make_corpus
from TTS.demo.espeak_voice import EspeakVoice
from TTS.demo.sentences import demo_sentences
from TTS.diagnostics.report import describe_machine
from TTS.system.precision import cpu_has_bf16

CLIP = {"tokens": 70, "frames": 400}
SMALL = {"size": "small", "r": 3, "batch": 16, "tokens": 65, "frames": 300}


def in_turns(
    rounds: int, *tasks: Callable[[], dict[str, float]], clock: str = "seconds"
) -> list[float]:
    """Median seconds, after one round to warm up."""
    times = [[task()[clock] for task in tasks] for _ in range(1 + rounds)][1:]
    return [median(column) for column in zip(*times, strict=True)]


def operations(r: int, batch: int, tokens: int, frames: int) -> float:
    """In a step's matrix products, forward and backward, with convolutions done directly."""
    per_token = 3 * 5 * 512**2 + 2 * 1024 * 768 + 512 * 128
    attention = 1024 * 128 + tokens * (62 * 32 + 32 * 128 + 128 + 512)
    per_step = 80 * 256 + 256**2 + 4096 * (1792 + 2560) + 560 * 1536 + attention
    per_frame = 5 * (2 * 80 * 512 + 3 * 512**2)
    return 6 * batch * (tokens * per_token + math.ceil(frames / r) * per_step + frames * per_frame)


def steps(ours: Side, theirs: Side, rounds: int) -> None:
    for r, batch in ((2, 32), (7, 64)):
        tasks = [partial(one, "step", r=r, batch=batch, **CLIP) for one in (ours, theirs)]
        tasks += [partial(ours, "product", library=library) for library in ("torch", "onednn")]
        us, them, *products = in_turns(rounds, *tasks)
        rate, frames = 2 * 4096 * 2048 * 4096 / min(products), batch * CLIP["frames"]
        print(
            f"step, r = {r}, batch {batch}: {frames / us:.0f} against {frames / them:.0f} "
            f"frames/s, {them / us:.2f}x; "
            f"{operations(r, batch, **CLIP) / us / rate:.0%} of {rate / 1e9:.0f} GFLOP/s"
        )


def bf16(ours: Side, theirs: Side, rounds: int) -> None:
    if not cpu_has_bf16():
        print("bf16: this processor has no instructions for it")
        return
    tasks = [
        partial(one, "step", r=2, batch=32, precision=precision, **CLIP)
        for one, precision in ((ours, "bf16"), (theirs, "fp32"), (theirs, "bf16"))
    ]
    us, them, autocast = in_turns(rounds, *tasks)
    print(
        f"step in bf16, r = 2, batch 32: {32 * CLIP['frames'] / us:.0f} frames/s, "
        f"{them / us:.2f}x their fp32 and {autocast / us:.2f}x their autocast"
    )


def cores(rounds: int) -> None:
    with side("our", threads=2) as two, side("our", threads=1) as one:
        step = partial(two, "step", **SMALL)

        def beside_a_busy_process() -> dict[str, float]:
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
                try:
                    return step()
                finally:
                    busy.kill()

        tasks = (step, partial(one, "step", **SMALL), beside_a_busy_process)
        both, single, disturbed = in_turns(5 * rounds, *tasks)
    print(
        f"small model's step: {both:.3f} s on two threads, {single / both:.2f}x as fast as on one, "
        f"and {disturbed / both:.2f}x as long beside one busy process"
    )


def ranks() -> None:
    """Whole runs on the same batches, since ranks need the launcher."""
    corpus, config = WORK / "ranks-corpus", ROOT / "TTS/config/recipes/small.json"
    if not corpus.exists():
        make_corpus(demo_sentences(128, 70), corpus, EspeakVoice(), minutes=10)
    keys = {"datasets": [{"path": corpus}], "run_eval": False, "test_delay_epochs": 99}
    keys |= {"num_threads": 1, "precision": "bf16" if cpu_has_bf16() else "fp32"}
    whole_batch, seconds = load_config(config).training.batch_size, []
    for count in (1, 2):
        folder = WORK / "runs" / f"ranks-{count}"
        flags = set_flags(keys | {"batch_size": whole_batch // count, "output_path": folder})
        tts("distribute", "--config_path", config, "--nproc", count, "--max_steps", 28, *flags)
        warm = metrics(newest_run(folder), "train")[4:]
        seconds.append(mean(row["step_time"] for row in warm))
    one, two = seconds
    print(f"small model's step: {two:.3f} s on two ranks, {one / two:.2f}x as fast as on one core")


def paths(rounds: int) -> None:
    kinds = [("tuned", "fp32"), ("onednn", "fp32")] + [("onednn", "bf16")] * cpu_has_bf16()
    with side("our", threads=1) as ours:
        for label, load, count in (
            ("standard, r = 2, batch 32", {"r": 2, "batch": 32, **CLIP}, rounds),
            ("standard, r = 7, batch 64", {"r": 7, "batch": 64, **CLIP}, rounds),
            ("small, r = 3, batch 16", SMALL, 4 * rounds),
        ):
            tasks = [partial(ours, "step", path=p, precision=t, **load) for p, t in kinds]
            times = in_turns(count, *tasks, clock="cpu_seconds")
            results = [
                f"{path} in {precision} {seconds:.2f} s ({times[0] / seconds:.2f}x)"
                for (path, precision), seconds in zip(kinds, times, strict=True)
            ]
            print(f"{label}:", ", ".join(results))


def small(rounds: int) -> None:
    with side("our") as ours:
        step = partial(ours, "step", **SMALL)
        tuned, plain = in_turns(5 * rounds, step, partial(step, path="plain"))
    print(f"small model's step: {tuned:.3f} against {plain:.3f} s plain, {plain / tuned:.2f}x")


def speak(ours: Side, theirs: Side, rounds: int) -> None:
    kinds = {
        "one sentence": (1, "torch"),
        "32 sentences": (32, "torch"),
        "ONNX": (1, "onnx"),
        "int8": (1, "int8"),
    }
    tasks = [
        partial(ours, "speak", batch=batch, kind=kind, **CLIP) for batch, kind in kinds.values()
    ]
    them, *times = in_turns(rounds, partial(theirs, "speak", batch=1, **CLIP), *tasks)
    for (name, (batch, _)), us in zip(kinds.items(), times, strict=True):
        print(
            f"text to mel, {name}: {400 * batch / us:.0f} against {400 / them:.0f} frames/s, "
            f"{batch * them / us:.2f}x"
        )


def memory() -> None:
    peaks = []
    for name in ("our", "coqui"):
        with side(name) as fresh:
            peaks.append(
                [fresh("step", r=1, batch=16, tokens=150, frames=850) for _ in range(2)][1][
                    "peak_mb"
                ]
            )
    print(f"peak memory: {peaks[0]:.0f} against {peaks[1]:.0f} MB, {peaks[0] / peaks[1]:.0%}")


def padding(frames: np.ndarray) -> float:
    plan = training_steps(frames, seed=0, epoch=0, batch_size=32, ranks=1)
    return 1 - frames.sum() / sum(len(shard) * frames[shard].max() for (shard,) in plan)


def epoch(theirs: Side, clips: int) -> None:
    folder, voice = WORK / f"epoch-{clips}", EspeakVoice()
    if not (folder / "metadata.csv").exists():
        words, rows = " ".join(demo_sentences(4 * clips, 80)).split(), []
        for index, seconds in enumerate(np.linspace(1, 10, clips)):
            text = " ".join(words[25 * index :][: round(2.6 * seconds)]).rstrip(",.?") + "."
            write_wav(
                folder / f"wavs/{index}.wav", np.resize(voice(text), int(seconds * 22050)), 22050
            )
            rows.append(f"{index}|{text}")
        (folder / "metadata.csv").write_text("\n".join(rows), "utf-8")
    keys = {
        "datasets.0.path": folder,
        "gradual_training": [[0, 2, 32]],
        "epochs": 1,
        "run_eval": False,
    }
    keys |= {"test_delay_epochs": 9, "enable_eos_bos_chars": False, "num_loader_workers": 1}
    run = train("epoch", ROOT / "config.json", keys, threads=0)
    busy, waiting = (
        sum(row[key] for row in metrics(run, "train")) for key in ("step_time", "loader_time")
    )
    them = theirs("epoch", corpus=folder)["seconds"]
    frames = np.array(
        [clip.mel.frames for clip in read_corpus(load_config(run / "config.json")).train]
    )
    print(
        f"epoch of {clips} clips: {busy + waiting:.0f} against {them:.0f} s, "
        f"{them / (busy + waiting):.2f}x; "
        f"waiting {waiting / (busy + waiting):.2%}; padding {padding(frames):.1%}, and "
        f"{padding(np.resize(frames, 13100)):.1%} for 13,100 such clips"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["steps", "bf16", "cores", "ranks", "paths", "small", "speak", "memory", "epoch"]
    parser.add_argument("parts", nargs="*", default=usual)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clips", type=int, default=256)
    args = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    print(
        "{processor}, {instructions}, torch {torch}".format(**describe_machine(torch.device("cpu")))
    )
    alone = {"cores": cores, "paths": paths, "small": small}
    beside_coqui = {"steps": steps, "bf16": bf16, "speak": speak}
    for part in args.parts:
        if part in alone:
            alone[part](args.rounds)
        elif part in beside_coqui:
            with side("our") as ours, side("coqui") as theirs:
                beside_coqui[part](ours, theirs, args.rounds)
        elif part == "epoch":
            with side("coqui") as theirs:
                epoch(theirs, args.clips)
        elif part == "ranks":
            ranks()
        elif part == "memory":
            memory()
        else:
            parser.error(f"{part} is not one of {', '.join(usual)}")


if __name__ == "__main__":
    main()
