"""What each stage of `tts build` costs on one core, and how near it comes to that core's peak.

    python benchmarks/stages.py DATASET [--steps 30]

Each model trains in fp32 with the config that a build would choose, and its steps are timed. The
same steps then run on the plain path, to count the operations in their matrix products and
convolutions, the optimiser's included. FFTs and element-wise work count as time but not as
operations. The peak is the rate of one large matrix product, timed before and after each stage.
"""

import argparse
import math
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
from common import WORK, metrics, tts
from torch.utils.flop_counter import FlopCounterMode

from TTS import train
from TTS.audio.processor import AudioProcessor
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus
from TTS.diagnostics.report import describe_machine
from TTS.plan.vocoder import vocoder_job
from TTS.system import onednn
from TTS.tasks.table import run_job
from TTS.vocoders import pitch

WARM_UP_STEPS = 3
CLIPS_FOR_THE_PITCH = 100
PRODUCT_SIDE, PRODUCT_TIMINGS = 2048, 5
ONE_CORE = {"num_threads": 1, "device": "cpu", "precision": "fp32", "muon_precision": "fp32"}

# Trains for so many steps with these changes to the config, and returns the run folder.
Stage = Callable[[int, Mapping[str, Any]], Path]


def acoustic_stage(config: Path, folder: Path, steps: int, keys: Mapping[str, Any]) -> Path:
    output = {"output_path": tempfile.mkdtemp(dir=folder)}
    return train(config, overrides={**ONE_CORE, **output, **keys}, max_steps=steps).path


def vocoder_stage(voice: Path, folder: Path, steps: int, keys: Mapping[str, Any]) -> Path:
    output = Path(tempfile.mkdtemp(dir=folder))
    with_discriminators = {"vocoder.adversarial_from_step": 1}
    run_job(
        vocoder_job(voice, output, {**ONE_CORE, **with_discriminators, **keys}, max_steps=steps)
    )
    return output


def peak_rate() -> float:
    """Operations for each second in one large matrix product, by the faster library."""
    torch.set_num_threads(1)
    left, right = torch.randn(2, PRODUCT_SIDE, PRODUCT_SIDE)
    seconds = min(
        median(timeit.repeat(partial(multiply, left, right), number=1, repeat=PRODUCT_TIMINGS))
        for multiply in (torch.mm, onednn.matmul)
    )
    return 2 * PRODUCT_SIDE**3 / seconds


def convolution_backward_operations(
    gradient: Sequence[int], _input: object, weight: Sequence[int], *rest: Any, **_: Any
) -> int:
    """Each gradient costs what the forward pass does. torch's own count ignores groups."""
    of_input, of_weight, _of_bias = rest[-1]
    forward = 2 * math.prod(gradient) * math.prod(weight[1:])
    return forward * (of_input + of_weight)


def count_operations(stage: Stage, steps: int) -> int:
    formulas = {torch.ops.aten.convolution_backward: convolution_backward_operations}
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    # oneDNN would run a whole LSTM as one operator, which has no count.
    with torch.backends.mkldnn.flags(enabled=False), counter:
        stage(steps, {"compute_path": "plain"})
    return counter.get_total_flops()


def measure(name: str, stage: Stage, steps: int) -> Path:
    last_step = WARM_UP_STEPS + steps
    peak_before = peak_rate()
    run = stage(last_step, {})
    peak = max(peak_before, peak_rate())
    seconds = sum(row["step_time"] for row in metrics(run, "train")[WARM_UP_STEPS:])
    # The difference leaves out the start-up, the warm-up steps and the last evaluation.
    operations = count_operations(stage, last_step) - count_operations(stage, WARM_UP_STEPS)
    print(
        f"{name}: {seconds / steps:.2f} s and {operations / steps / 1e9:.1f} GFLOP for a step, "
        f"{operations / seconds / peak:.0%} of {peak / 1e9:.0f} GFLOP/s",
        flush=True,
    )
    return run


def measure_pitch(config_path: Path) -> None:
    config = load_config(config_path)
    rate, processor = config.audio.sample_rate, AudioProcessor(config.audio)
    clips = read_corpus(config).clips[:CLIPS_FOR_THE_PITCH]
    waves = [processor.load(Path(clip.entry.audio)) for clip in clips]
    within = pitch.range_of(waves, rate)
    began = time.perf_counter()
    for wave in waves:
        pitch.contour(wave, rate, config.audio.hop_length, within)
    seconds, hours = time.perf_counter() - began, sum(map(len, waves)) / rate / 3600
    print(f"Pitch labels: {seconds / hours:.0f} s for an hour of speech")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--steps", type=int, default=30)
    args = parser.parse_args()
    print("{processor}, torch {torch}".format(**describe_machine(torch.device("cpu"))))
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        folder, config = Path(name), Path(name) / "config.json"
        tts("init", args.dataset, "--out_path", config, "--set", "run_eval=false")
        voice = measure("Acoustic model", partial(acoustic_stage, config, folder), args.steps)
        measure_pitch(config)
        measure("Vocoder", partial(vocoder_stage, voice, folder), args.steps)


if __name__ == "__main__":
    main()
