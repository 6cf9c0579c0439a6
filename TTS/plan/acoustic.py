"""The acoustic model's config for a folder of recordings, for `tts init` and `tts build`.

It is a recipe, with these laid over it in turn: what the data and the machine need, the earlier
voice's settings, and the user's keys. The length and the schedule then follow from all of them.
"""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from TTS import base_voice
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.config.syntax import read_recipe
from TTS.data.survey import Survey, survey_folder
from TTS.errors import counted
from TTS.languages import espeak_name
from TTS.plan.budget import gpu_seconds
from TTS.plan.cleaning import plan_cleaning
from TTS.plan.machine import FEWEST_STEPS_IN_AN_EPOCH, Keys, Machine
from TTS.plan.start import StartingVoice
from TTS.text.frontend import transcribe

_MINUTES_FOR_THE_STANDARD_MODEL = 120
# The planned steps grow more slowly than the data. Each pair is (minutes, steps) at one point.
_GROWTH = 0.7
_FROM_THE_BASE = "from_base"  # a recipe
_KNOWN_PLANS = {"small": (60, 3500), "standard": (24 * 60, 50_000), _FROM_THE_BASE: (5, 300)}
_FEWEST_STEPS, _FEWEST_STEPS_FROM_THE_BASE, _MOST_STEPS = 1000, 50, 100_000
_SHARE_WHEN_FINE_TUNING = 0.6
_STEPS_BETWEEN_EVALUATIONS = 300
_MOST_EVALUATIONS = 50
_GPU_EVALUATION_MINUTES = 0.5  # an evaluation takes the host about two seconds
_MOST_HELD_OUT, _HELD_OUT_FOR_A_SCORE = 64, 8
# Estimates of what a frame of a batch takes on a GPU, with the allocator's reserve.
_GPU_MEGABYTES_PER_FRAME = {"tiny": 0.08, "small": 0.08, "standard": 0.25}
_GPU_GIGABYTES_BESIDES = 1.5  # weights, the optimiser's state and CUDA's own
_GPU_BATCH_SIZES = (16, 32, 64)
_LONGEST_CLIP_SECONDS = 30
_USUAL_RATE = 22050  # of public vocoders, and of the base voice


@dataclass(frozen=True)
class AcousticPlan:
    config: Config  # on a CPU, with the whole batch; on GPUs, with one rank's
    speech_minutes: float  # as estimated from a sample of the clips
    reasons: list[str]  # a sentence for each choice
    starts_from_the_base: bool


def plan_acoustic_model(
    root: Path,
    language: str | None,
    overrides: Keys,
    machine: Machine,
    *,
    finetune_path: str | Path | None = None,
    max_minutes: float | None = None,
    may_choose_the_base: bool = False,
) -> AcousticPlan:
    """`overrides` are dotted keys, as from `--set`. `finetune_path` is the voice to start from."""
    start = StartingVoice.open(finetune_path) if finetune_path else None
    language = overrides.get("phoneme_language") or language
    survey = survey_folder(
        root.absolute(),
        espeak_name(str(language)) if language else None,
        _dataset_keys(overrides),
        start.config.text.phoneme_language if start else None,
    )
    overrides = {key: value for key, value in overrides.items() if key != "phoneme_language"}
    size, why_this_size = _model_size(overrides, start, survey, machine, max_minutes)
    why_this_start = []
    if may_choose_the_base and not start:
        start, why = _base_if_it_suits(overrides, size)
        why_this_start = [why]
        size, why_this_size = _model_size(overrides, start, survey, machine, max_minutes)
    from_the_base = start is not None and start.is_the_base
    recipe = _FROM_THE_BASE if from_the_base else "standard" if size == "standard" else "small"
    keys = read_recipe(recipe)
    asked_rate = overrides.get("audio.sample_rate")
    keys["audio"] |= _audio_keys(asked_rate, survey)
    keys |= _data_keys(root, survey, machine) | {"precision": machine.precision_for(size)}
    keys["use_listener"] &= machine.device != "mps"
    why_this_batch = "the recipe's"
    if machine.gpus:
        keys["batch_size"], why_this_batch = _gpu_batch(size, keys, survey, machine)
        keys["eval_minutes"] = _GPU_EVALUATION_MINUTES
    keys["gradual_training"] = _schedule(keys, overrides)
    keys |= start.inherited_keys(survey, keys["batch_size"]) if start else {}
    if from_the_base and isinstance(asked_rate, int) and asked_rate != _USUAL_RATE:
        frame_seconds = keys["audio"]["hop_length"] / _USUAL_RATE
        keys["audio"] |= {"preset": None} | _mel_keys(asked_rate, frame_seconds)
    cleaning_keys, why_cleaned = plan_cleaning(survey.recordings, overrides)
    keys["audio"] |= cleaning_keys

    unplanned = parse(Config, keys, overrides, "The new config").config
    epoch_steps = _steps_in_an_epoch(unplanned, survey)
    steps = _planned_steps(survey.minutes, recipe, fine_tuning=start is not None)
    steps = unplanned.training.epochs * epoch_steps if "epochs" in overrides else steps
    keys |= _length_keys(unplanned, steps, epoch_steps)
    config = parse(Config, keys, overrides, "The new config").announced()
    transcribe("a", config.text)  # refuses a language that espeak-ng lacks
    if overrides.keys() & {"batch_size", "gradual_training"}:
        why_this_batch = "as --set asks"
    why_so_long = f"that suits {counted(survey.minutes, 'minute')} of speech"
    why_so_long = "as --set asks" if "epochs" in overrides else why_so_long
    reasons = [
        *why_this_start,
        *why_cleaned,
        f"The {size} model, in {config.training.precision}: {why_this_size}.",
        f"Batches of {_last_batch_size(config)} clips: {why_this_batch}.",
        f"About {counted(steps, 'step')}: {why_so_long}.",
    ]
    if config.evaluation.eval_minutes:
        seconds = counted(60 * config.evaluation.eval_minutes, "second")
        reasons.append(f"Evaluations are at least {seconds} apart, as a GPU waits during them.")
    return AcousticPlan(config, survey.minutes, reasons, from_the_base)


def _base_if_it_suits(overrides: Keys, size: str) -> tuple[StartingVoice | None, str]:
    """The start of a build that names none, and why. `size` is that of a voice from nothing."""
    base = StartingVoice.open(base_voice.WEIGHTS)
    if unfit := base.keys_that_do_not_fit(overrides):
        return None, f"It starts from nothing: the base voice has another {', '.join(unfit)}."
    if size == "standard":
        return None, "It starts from nothing, as the base voice is of the small size."
    return base, "It starts from the base voice. --finetune_path none would start from nothing."


def _model_size(
    overrides: Keys,
    start: StartingVoice | None,
    survey: Survey,
    machine: Machine,
    max_minutes: float | None,
) -> tuple[str, str]:
    """The size, and why."""
    if "model_size" in overrides:
        return str(overrides["model_size"]), "as --set asks"
    if start:
        return start.config.model.model_size, "that is the size of the voice to start from"
    if not machine.gpus:
        return "small", "the standard one needs an NVIDIA GPU to learn in good time"
    if survey.minutes < _MINUTES_FOR_THE_STANDARD_MODEL:
        return "small", "the standard one would overfit under two hours of speech"
    steps = _planned_steps(survey.minutes, "standard", fine_tuning=False)
    minutes = gpu_seconds("standard", steps, machine) / 60
    if max_minutes is not None and max_minutes < minutes:
        return "small", f"the standard one would need an estimated {counted(minutes, 'minute')}"
    return "standard", "there is a GPU, and speech and time enough for it"


def _gpu_batch(size: str, keys: Keys, survey: Survey, machine: Machine) -> tuple[int, str]:
    """The largest that fits the card and leaves an epoch enough steps, and why.

    If the estimate is too low, the trainer finds out before its first step, and splits the batch.
    """
    audio = parse(Config, {"audio": keys["audio"]}).config.audio
    longest_seconds = min(max(survey.lengths), keys["max_audio_seconds"])
    frames = longest_seconds * audio.sample_rate / audio.hop_length
    megabytes = 1024 * (machine.gpu_memory_gb - _GPU_GIGABYTES_BESIDES)
    limits = {
        f"more may not fit in {machine.gpu_memory_gb:.0f} GB": (
            megabytes / (frames * _GPU_MEGABYTES_PER_FRAME[size])
        ),
        "more would leave too few steps in an epoch": (
            len(survey.texts) / (FEWEST_STEPS_IN_AN_EPOCH * len(machine.gpus))
        ),
        "the recipe's rate is not meant for more": _GPU_BATCH_SIZES[-1],
    }
    tightest = min(limits, key=limits.__getitem__)
    fitting = [clips for clips in _GPU_BATCH_SIZES if clips <= limits[tightest]]
    return max(fitting, default=_GPU_BATCH_SIZES[0]), tightest


def _schedule(keys: Keys, overrides: Keys) -> list[list[int]] | None:
    """The recipe's stages with the planned batch. A user's `r` is the largest that they take."""
    if not (rows := keys.get("gradual_training")):
        return None
    most = overrides["r"] if isinstance(overrides.get("r"), int) else keys["r"]
    return [[start, max(1, min(r, most)), keys["batch_size"]] for start, r, _ in rows]


def _dataset_keys(overrides: Keys) -> Keys:
    """The user's keys for the dataset, checked. They must be known before it is read."""
    own = {key: value for key, value in overrides.items() if key.startswith("datasets.0.")}
    config = parse(Config, {"datasets": [{}]}, own, "The new config").config
    checked = asdict(config.data.datasets[0])
    return {name: value for name, value in checked.items() if f"datasets.0.{name}" in own}


def _audio_keys(wanted_rate: object, survey: Survey) -> Keys:
    """The mels of public vocoders at 22,050 Hz, or at another rate a frame every 12.5 ms."""
    rate = wanted_rate if isinstance(wanted_rate, int) else min(survey.sample_rate, _USUAL_RATE)
    return {"preset": "hifigan"} if rate == _USUAL_RATE else _mel_keys(rate, 0.0125)


def _mel_keys(rate: int, frame_seconds: float) -> Keys:
    hop = max(1, round(rate * frame_seconds))
    window = 4 * hop
    return {
        "sample_rate": rate,
        "hop_length": hop,
        "win_length": window,
        "fft_size": max(1024, 2 ** math.ceil(math.log2(window))),
        "mel_fmax": min(8000, rate / 2),
    }


def _data_keys(root: Path, survey: Survey, machine: Machine) -> Keys:
    # Long clips make every step slow, so the limit rises only if many clips would be lost.
    most_clips = math.ceil(np.percentile(survey.lengths, 90))
    longest = max(20 if machine.gpus else 12, min(most_clips, _LONGEST_CLIP_SECONDS))
    clips = len(survey.texts)
    held_out = max(1, clips // 25, min(_HELD_OUT_FOR_A_SCORE, clips // 10))
    return {
        "run_name": root.resolve().name or "voice",
        "datasets": [{k: v for k, v in asdict(survey.dataset).items() if v is not None}],
        "phoneme_language": survey.language,
        "phoneme_input": survey.is_ipa,
        "use_speaker_embedding": survey.speakers > 1,
        "eval_split_size": min(_MOST_HELD_OUT, held_out),
        "max_audio_seconds": longest,
        "keep_checkpoints": 3,
    }


def _planned_steps(minutes: float, recipe: str, *, fine_tuning: bool) -> int:
    known_minutes, known_steps = _KNOWN_PLANS[recipe]
    steps = min(_MOST_STEPS, known_steps * (minutes / known_minutes) ** _GROWTH)
    if recipe == _FROM_THE_BASE:
        return int(round(max(_FEWEST_STEPS_FROM_THE_BASE, steps), -1))
    steps = max(_FEWEST_STEPS, steps) * (_SHARE_WHEN_FINE_TUNING if fine_tuning else 1)
    return int(round(steps, -3 if steps > 10_000 else -2))


def _last_batch_size(config: Config) -> int:
    rows = config.training.gradual_training
    return rows[-1][2] if rows else config.training.batch_size


def _steps_in_an_epoch(config: Config, survey: Survey) -> int:
    held_out = 0 if survey.dataset.meta_file_val else config.data.eval_split_size or 0
    return math.ceil(max(1, len(survey.texts) - held_out) / _last_batch_size(config))


def steps_in_all_epochs(config: Config, training_clips: int) -> int:
    return config.training.epochs * math.ceil(training_clips / _last_batch_size(config))


def _length_keys(config: Config, steps: int, epoch_steps: int) -> Keys:
    """The epochs that make `steps`, and the stages stretched to fit."""
    between = max(_STEPS_BETWEEN_EVALUATIONS, steps / _MOST_EVALUATIONS)
    keys: Keys = {
        "epochs": math.ceil(steps / epoch_steps),
        "eval_every_epochs": math.ceil(between / epoch_steps),
    }
    if stages := config.training.gradual_training:
        keys["gradual_training"] = _stretched(stages, steps / _KNOWN_PLANS["standard"][1])
    return keys


def _stretched(rows: tuple[tuple[Any, ...], ...], factor: float) -> list[list[Any]]:
    """A schedule whose later rows start `factor` times as late."""
    stretched = [list(rows[0])]
    for step, *values in rows[1:]:
        stretched.append([max(stretched[-1][0] + 1, int(round(step * factor, -1))), *values])
    return stretched
