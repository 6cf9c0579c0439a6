"""Our speed and memory beside coqui-tts 0.28, in turns. Run it on a quiet Linux machine.

    python benchmarks/speed.py [steps small speak memory epoch] [--rounds 3] [--clips 256]

The standard model in fp32, with the options of Mozilla's 2020 config, dropout and the optimiser.
"""

import argparse
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
from common import ROOT, WORK, metrics, train
from sides import Side, side

from TTS.audio.io import write_wav
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus
from TTS.data.sampler import training_steps
from TTS.demo.espeak_voice import EspeakVoice
from TTS.demo.sentences import demo_sentences

CLIP = {"tokens": 70, "frames": 400}


def in_turns(rounds: int, *tasks: Callable[[], dict[str, float]]) -> list[float]:
    """Median seconds, after one round to warm up."""
    times = [[task()["seconds"] for task in tasks] for _ in range(1 + rounds)][1:]
    return [median(column) for column in zip(*times, strict=True)]


def operations(r: int, batch: int, tokens: int, frames: int) -> float:
    """In a step's matrix products, forward and backward, with convolutions done directly."""
    per_token = 3 * 5 * 512**2 + 2 * 1024 * 768 + 512 * 128
    attention = 1024 * 128 + tokens * (62 * 32 + 32 * 128 + 128 + 512)
    per_step = 80 * 256 + 256**2 + 4096 * (1792 + 2560) + 560 * 1536 + attention
    per_frame = 5 * (2 * 80 * 512 + 3 * 512**2)
    return 6 * batch * (tokens * per_token + -(-frames // r) * per_step + frames * per_frame)


def steps(ours: Side, theirs: Side, rounds: int) -> None:
    for r, batch in ((2, 32), (7, 64)):
        tasks = [partial(one, "step", r=r, batch=batch, **CLIP) for one in (ours, theirs)]
        us, them, product = in_turns(rounds, *tasks, partial(ours, "product"))
        rate, frames = 2 * 4096 * 2048 * 4096 / product, batch * CLIP["frames"]
        print(
            f"step, r = {r}, batch {batch}: {frames / us:.0f} against {frames / them:.0f} "
            f"frames/s, {them / us:.2f}x; "
            f"{operations(r, batch, **CLIP) / us / rate:.0%} of {rate / 1e9:.0f} GFLOP/s"
        )


def small(ours: Side, _: Side, rounds: int) -> None:
    step = partial(ours, "step", r=4, batch=16, tokens=65, frames=300, size="small")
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
    parser.add_argument("parts", nargs="*", default=["steps", "small", "speak", "memory", "epoch"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clips", type=int, default=256)
    args = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    for part in args.parts:
        if part == "memory":
            memory()
            continue
        with side("our") as ours, side("coqui") as theirs:
            if part == "epoch":
                epoch(theirs, args.clips)
            else:
                {"steps": steps, "small": small, "speak": speak}[part](ours, theirs, args.rounds)


if __name__ == "__main__":
    main()
