"""Builds a voice, watches the build's memory, and scores the voice on sentences that it never saw.

    python benchmarks/build.py DATASET --held_out DATASET/test.csv --minutes 30 [--seed N]
    python benchmarks/build.py DATASET --held_out DATASET/test.csv --minutes 5 --speech_minutes 5
    python benchmarks/build.py --score_only BUILD --held_out DATASET/test.csv

The held-out list has rows of id|text, and lies beside its recordings. `--speech_minutes` takes the
first clips of metadata.csv, by their length before trimming. `--brief` leaves out the scores that
only explain the voice's own: Griffin-Lim's, the vocoded copies' and the vocoder's speed. The
figures are printed, and stored in the build's folder as benchmark-*.json. Memory is the
proportional set size (PSS) of the whole process tree, which needs Linux.
"""

import argparse
import json
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import soundfile
import torch
from common import TTS, WORK, metrics

from TTS import Voice, evaluate
from TTS.audio.processor import AudioProcessor
from TTS.building.ledger import STAGES, read_ledger
from TTS.evaluation.prompts import file_prompts
from TTS.evaluation.scores import Scoring, evaluate_voice
from TTS.evaluation.summary import summary_lines

SECONDS_BETWEEN_SAMPLES = 1
PARTS_OF_A_STAGE = 4  # memory is flat if the later parts' peaks equal the earlier ones'
CLIPS_FOR_THE_SPEED = 20


def first_minutes(dataset: Path, minutes: float) -> Path:
    """A dataset of links to the clips that begin its list."""
    folder, rows, seconds = WORK / f"{dataset.name}-first-{minutes:g}", [], 0.0
    (folder / "wavs").mkdir(parents=True, exist_ok=True)
    for row in (dataset / "metadata.csv").read_text(encoding="utf-8").splitlines():
        clip = next((dataset / "wavs").glob(f"{row.partition('|')[0]}.*")).resolve()
        if (seconds := seconds + soundfile.info(clip).duration) > 60 * minutes:
            break
        rows.append(row)
        with suppress(FileExistsError):
            (folder / "wavs" / clip.name).symlink_to(clip)
    (folder / "metadata.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder


def tree_megabytes(process: psutil.Process) -> float:
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):  # it has ended meanwhile
                total += member.memory_full_info().pss
    return total / 1e6


def current_stage(folder: Path) -> str:
    if (ledger := read_ledger(folder)) is None:
        return "check"
    return next((stage for stage in STAGES[1:] if stage not in ledger.endings), "scores")


def watched_build(arguments: list[str], folder: Path) -> dict[str, Any]:
    """Runs `tts build`, whose output goes to a log beside its folder."""
    log = folder.with_name(f"{folder.name}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    print(f"Building {folder}; follow it in {log}", flush=True)
    samples, began = [], time.monotonic()
    with log.open("w") as file:
        command = [*TTS, "build", *arguments, "--out_path", str(folder)]
        process = psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT)
        while process.poll() is None:
            moment = round(time.monotonic() - began, 1)
            samples.append((moment, current_stage(folder), round(tree_megabytes(process))))
            with suppress(psutil.TimeoutExpired):
                process.wait(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        raise SystemExit(f"The build failed. See {log}")
    return {"wall_seconds": time.monotonic() - began, "memory_samples": samples}


def print_costs(costs: dict[str, Any], folder: Path) -> None:
    samples, ledger = costs["memory_samples"], read_ledger(folder)
    assert ledger is not None
    peak = max(megabytes for _, _, megabytes in samples)
    print(f"Wall time {costs['wall_seconds'] / 60:.2f} minutes; peak memory {peak:,} MB.")
    for stage, seconds in ledger.seconds.items():
        own = [megabytes for _, during, megabytes in samples if during == stage]
        size = -(-len(own) // PARTS_OF_A_STAGE) or 1
        peaks = [max(own[start : start + size]) for start in range(0, len(own), size)]
        print(f"  {stage}: {seconds:.0f} s; peak MB in each quarter: {peaks}")


def vocoder_speed(voice: Voice, held_out: Path) -> float:
    """Seconds of speech for each second on one core, from the mels of held-out recordings."""
    processor = AudioProcessor(voice.spec.config.audio)
    recordings = [p.recording for p in file_prompts(held_out, voice.spec.config) if p.recording]
    mels = [processor.log_mel(processor.load(path)) for path in recordings[:CLIPS_FOR_THE_SPEED]]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    voice.vocoder(mels[0])  # the first call sets things up
    began = time.process_time()
    samples = sum(len(voice.vocoder(mel)) for mel in mels)
    seconds = time.process_time() - began
    torch.set_num_threads(threads)
    return samples / voice.sample_rate / seconds


def measure_voice(
    folder: Path, held_out: Path, sentences: int | None, *, brief: bool
) -> dict[str, Any]:
    # With the whole dataset in view, the held-out list finds its recordings, and the speaker's
    # centre for the likeness is the same however little speech the voice had.
    whole: dict[str, Any] = {"datasets.0.path": str(held_out.parent), "held_out_clips": []}
    whole |= {
        "audio.remove_hum": False,
        "audio.noise_reduction_db": 0,
    }  # the recordings as they are
    voice = Voice.load(folder, device="cpu", overrides=whole)
    scoring = Scoring(naturalness=True, likeness=True, floor=True)
    scoring = replace(scoring, references=("recordings",)) if brief else scoring
    scores = evaluate_voice(voice, held_out, scoring, max_sentences=sentences)
    steps = [metrics(run, "train")[-1]["step"] for run in (folder, folder / "vocoder")]
    print("\n".join(summary_lines(scores, worst=3)))
    print(f"Steps: {steps[0]:,} of the acoustic model, and {steps[1]:,} of the vocoder.")
    if brief:
        return {"scores": scores, "steps": steps}
    speed = vocoder_speed(voice, held_out)
    plain = Voice.load(folder, device="cpu", vocoder_path="griffin_lim", overrides=whole)
    plain_scores = evaluate(plain, held_out, naturalness=True, max_sentences=sentences).as_json
    print(
        "The voice through Griffin-Lim: CER {cer:.1%}, predicted Distill-MOS {distill_mos:.2f}, "
        "predicted DNSMOS {dnsmos:.2f}.".format(**plain_scores)
    )
    print(f"The vocoder on one core: {speed:.0f} times real time.")
    return {"scores": scores, "griffin_lim": plain_scores, "vocoder_speed": speed, "steps": steps}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("dataset", nargs="?", help="a dataset folder, or a raw recording")
    source.add_argument("--score_only", type=Path, metavar="BUILD", help="a finished build")
    parser.add_argument("--held_out", type=Path, required=True, metavar="LIST")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--speech_minutes", type=float)
    parser.add_argument("--brief", action="store_true")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--out_path", type=Path, help="default: a new folder in benchmarks/work")
    parser.add_argument("--max_sentences", type=int, help="score only so many of the list")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    passed_on = ("finetune_path", "language", "text_file")
    for flag in passed_on:
        parser.add_argument(f"--{flag}")
    args = parser.parse_args()
    if not args.held_out.is_file():
        parser.error(f"{args.held_out} does not exist")

    folder = args.score_only
    if folder is None:
        name = f"{Path(args.dataset).stem}-{args.minutes:g}-{time.strftime('%m%d-%H%M%S')}"
        folder = args.out_path or WORK / "builds" / name
        settings = args.set + ([] if args.seed is None else [f"seed={args.seed}"])
        dataset = Path(args.dataset)
        dataset = first_minutes(dataset, args.speech_minutes) if args.speech_minutes else dataset
        arguments = [str(dataset), f"--max_minutes={args.minutes}"]
        arguments += [f"--set={setting}" for setting in settings]
        arguments += [f"--{flag}={value}" for flag in passed_on if (value := getattr(args, flag))]
        costs = watched_build(arguments, folder)
        (folder / "benchmark-costs.json").write_text(json.dumps(costs))
        print_costs(costs, folder)
    result = measure_voice(folder, args.held_out, args.max_sentences, brief=args.brief)
    (folder / f"benchmark-{args.held_out.stem}.json").write_text(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
