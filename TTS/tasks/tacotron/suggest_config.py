"""A first config for a folder of recordings, for `tts init` and `tts build`.

It is the fast recipe, with these laid over it in turn: the standard model's keys if there is a
GPU and enough speech, what the data needs, the base voice's settings, and the user's overrides.
"""

import logging
import math
from dataclasses import asdict, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np
import torch

from TTS import console
from TTS.checkpoint.format import Checkpoint
from TTS.config.load import parse_config
from TTS.config.schema import Cleaner, Config
from TTS.config.syntax import read_document
from TTS.data.language import base_code, espeak_name
from TTS.data.survey import Survey, survey_folder
from TTS.legacy.open import open_weights
from TTS.system.device import warn_of_an_unusable_gpu
from TTS.system.precision import suggested_precision, suggested_precision_without_cuda
from TTS.text.frontend import transcribe

log = logging.getLogger(__name__)

Keys = dict[str, Any]

_MINUTES_FOR_THE_STANDARD_MODEL = 120
_TOO_FEW_MINUTES = 30
# The planned steps grow more slowly than the data. Each pair is (minutes, steps) at one point.
_GROWTH = 0.7
_SMALL_PLAN, _STANDARD_PLAN = (60, 3500), (24 * 60, 50_000)
_FEWEST_STEPS, _MOST_STEPS = 1000, 100_000
_SHARE_WHEN_FINE_TUNING = 0.6
_STEPS_BETWEEN_EVALUATIONS = 300
_MOST_EVALUATIONS = 50
_LONGEST_CLIP_SECONDS = 30
# These shape training and change no weight's meaning, so a base voice does not decide them.
_NOT_INHERITED = (
    "conv_dropout_rate",
    "rnn_dropout_rate",
    "stopnet_dropout_rate",
    "prenet_noise",
    "use_listener",
)


def suggest_config(
    root: Path,
    language: str | None,
    overrides: Keys,
    *,
    finetune_path: str | Path | None = None,
) -> Config:
    """`overrides` are dotted keys, as from `--set`. `finetune_path` is the voice to start from."""
    base = open_weights(Path(finetune_path), new_run=True) if finetune_path else None
    language = overrides.get("phoneme_language") or language
    survey = survey_folder(
        root.absolute(),
        espeak_name(str(language)) if language else None,
        _dataset_keys(overrides),
        base.spec.config.text.phoneme_language if base else None,
    )
    warn_of_an_unusable_gpu(str(overrides.get("device", "auto")))
    gpu = torch.cuda.is_available() and overrides.get("device") != "cpu"
    if base:
        standard = base.spec.config.model.model_size == "standard"
    else:
        standard = gpu and survey.minutes >= _MINUTES_FOR_THE_STANDARD_MODEL
    keys = _recipe("fast_recipe.json") | (_recipe("standard_recipe.json") if standard else {})
    keys["audio"] |= _audio_keys(overrides.get("audio.sample_rate"), survey)
    keys |= _data_keys(root, survey, gpu)
    keys |= _inherited_keys(base, survey, keys["batch_size"]) if base else {}
    if gpu:
        keys["precision"] = suggested_precision(keys["model_size"])
    else:
        keys["precision"] = suggested_precision_without_cuda(overrides.get("device"))
    keys["use_listener"] &= overrides.get("device") != "mps"
    overrides = {key: value for key, value in overrides.items() if key != "phoneme_language"}

    with console.level(logging.ERROR):  # its notes are given once, below
        unplanned = parse_config(keys, overrides, "The new config")
    steps = _planned_steps(survey.minutes, standard=standard, fine_tuning=base is not None)
    keys |= _length_keys(unplanned, survey, steps, overrides.get("epochs"))
    config = parse_config(keys, overrides, "The new config")
    transcribe("a", config.text)  # refuses a language that espeak-ng lacks
    log.info(
        "Planned: the %s model on a %s, for %d epochs.",
        *(config.model.model_size, "GPU" if gpu else "CPU", config.training.epochs),
    )
    if survey.minutes < _TOO_FEW_MINUTES and not base:
        log.warning(
            "Under half an hour is little to learn from. Start from a voice with --finetune_path."
        )
    return config


def _recipe(name: str) -> Keys:
    with as_file(files("TTS.config") / name) as path:
        return read_document(path).values


def _dataset_keys(overrides: Keys) -> Keys:
    """The user's keys for the dataset, checked. They must be known before it is read."""
    own = {key: value for key, value in overrides.items() if key.startswith("datasets.0.")}
    with console.level(logging.ERROR):
        checked = asdict(parse_config({"datasets": [{}]}, own, "The new config").data.datasets[0])
    return {name: value for name, value in checked.items() if f"datasets.0.{name}" in own}


def _audio_keys(wanted_rate: object, survey: Survey) -> Keys:
    """The mels of public vocoders at 22,050 Hz, or at another rate a frame every 12.5 ms."""
    rate = wanted_rate if isinstance(wanted_rate, int) else min(survey.sample_rate, 22050)
    if rate == 22050:
        return {"preset": "hifigan"}
    hop = max(1, round(rate * 0.0125))
    window = 4 * hop
    return {
        "sample_rate": rate,
        "hop_length": hop,
        "win_length": window,
        "fft_size": max(1024, 2 ** math.ceil(math.log2(window))),
        "mel_fmax": min(8000, rate / 2),
    }


def _data_keys(root: Path, survey: Survey, gpu: bool) -> Keys:
    # Long clips make every step slow, so the limit rises only if many clips would be lost.
    most_clips = math.ceil(np.percentile(survey.lengths, 90))
    longest = max(20 if gpu else 12, min(most_clips, _LONGEST_CLIP_SECONDS))
    return {
        "run_name": root.resolve().name or "voice",
        "datasets": [{k: v for k, v in asdict(survey.dataset).items() if v is not None}],
        "phoneme_language": survey.language,
        "phoneme_input": survey.is_ipa,
        "use_speaker_embedding": survey.speakers > 1,
        "eval_split_size": min(64, max(1, len(survey.texts) // 25)),
        "max_audio_seconds": longest,
        "keep_checkpoints": 3,
    }


def _inherited_keys(base: Checkpoint, survey: Survey, batch_size: int) -> Keys:
    """The base voice's audio, text and model settings, without which its weights do not fit."""
    spec, config = base.spec, base.spec.config
    text = replace(config.text, phoneme_language=survey.language, phoneme_input=survey.is_ipa)
    if base_code(survey.language) != base_code(config.text.phoneme_language):
        cleaner: Cleaner = "phoneme_cleaners" if text.use_phonemes else "multilingual_cleaners"
        text = replace(text, text_rules=None, text_cleaner=cleaner)  # the old ones may be English
    model = replace(
        config.model,
        use_speaker_embedding=survey.speakers > 1 or bool(spec.speakers),
        # Its file has no vectors for the new clips, so vectors of the same size are learned.
        use_external_speaker_embedding_file=False,
        external_speaker_embedding_file=None,
        speaker_embedding_dim=spec.speaker_dim or config.model.speaker_embedding_dim,
        gst=replace(config.model.gst, gst_style_input=None),
    )
    keys = {key: value for key, value in asdict(model).items() if key not in _NOT_INHERITED}
    # The weights are sized for the config's r, but speak at the r that training reached.
    keys["gradual_training"] = None if base.r == model.r else [[0, base.r, batch_size]]
    return keys | asdict(text) | {"audio": asdict(replace(config.audio, resample=True))}


def _planned_steps(minutes: float, *, standard: bool, fine_tuning: bool) -> int:
    known_minutes, known_steps = _STANDARD_PLAN if standard else _SMALL_PLAN
    steps = min(_MOST_STEPS, max(_FEWEST_STEPS, known_steps * (minutes / known_minutes) ** _GROWTH))
    steps *= _SHARE_WHEN_FINE_TUNING if fine_tuning else 1
    return int(round(steps, -3 if steps > 10_000 else -2))


def _length_keys(config: Config, survey: Survey, steps: int, epochs: int | None) -> Keys:
    """The epochs that make `steps`, unless they are given, and the stages stretched to fit."""
    held_out = 0 if survey.dataset.meta_file_val else config.data.eval_split_size or 0
    epoch_steps = math.ceil(max(1, len(survey.texts) - held_out) / config.training.batch_size)
    steps = int(epochs) * epoch_steps if epochs else steps
    between = max(_STEPS_BETWEEN_EVALUATIONS, steps / _MOST_EVALUATIONS)
    keys: Keys = {
        "epochs": math.ceil(steps / epoch_steps),
        "eval_every_epochs": math.ceil(between / epoch_steps),
    }
    if stages := config.training.gradual_training:
        keys["gradual_training"] = _stretched(stages, steps / _STANDARD_PLAN[1])
    return keys


def _stretched(rows: tuple[tuple[Any, ...], ...], factor: float) -> list[list[Any]]:
    """A schedule whose later rows start `factor` times as late."""
    stretched = [list(rows[0])]
    for step, *values in rows[1:]:
        stretched.append([max(stretched[-1][0] + 1, int(round(step * factor, -1))), *values])
    return stretched
