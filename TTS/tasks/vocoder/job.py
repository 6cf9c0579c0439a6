"""From a voice to the job that trains its vocoder, for `tts train-vocoder` and `tts build`."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import torch

from TTS.checkpoint.folder import RunFolder
from TTS.config.syntax import read_document
from TTS.errors import ConfigError
from TTS.legacy.open import open_weights
from TTS.synthesis.own_vocoder import vocoder_folder
from TTS.system.precision import suggested_precision, suggested_precision_without_cuda
from TTS.training.job import Job

_FEWEST_CROPS_PER_RANK = 4
_GPU_BATCH = 32
# The vocoder reads random crops in its own process, and has no use for these keys.
UNUSED_DATA_KEYS = ("batch_group_size", "num_loader_workers")


def vocoder_job(
    model_path: str | Path,
    out_path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    max_minutes: float | None = None,
    max_steps: int | None = None,
    config_path: str | Path | None = None,  # of another trainer's checkpoint
    ranks: int = 1,
    started: float | None = None,
) -> Job:
    """A job that begins a vocoder for this voice, or continues the one in its folder."""
    started = started or time.time()
    model_path, overrides = Path(model_path).absolute(), dict(overrides or {})
    if refused := [key for key in UNUSED_DATA_KEYS if key in overrides]:
        raise ConfigError(f"--set: {refused[0]} has no effect on a vocoder. Leave it out.")
    voice = open_weights(model_path, config_path, new_run=True).spec.config
    folder = _folder(model_path, out_path)
    with as_file(files("TTS.config") / "vocoder_recipe.json") as path:
        keys = read_document(path).values
    keys |= {key: value for key, value in asdict(voice.data).items() if key not in UNUSED_DATA_KEYS}
    keys |= {"audio": asdict(voice.audio), "seed": voice.training.seed}
    keys |= {"run_eval": voice.evaluation.run_eval}
    keys |= _machine_keys(overrides.get("device", "auto"), keys["batch_size"], ranks)
    # As overrides, these also reach a continued run, whose voice may have been moved.
    overrides["voice_path"] = str(model_path)
    overrides["voice_config_path"] = config_path and str(Path(config_path).absolute())
    return Job(
        config_values=keys,
        folder=str(folder),
        overrides=overrides,
        max_minutes=max_minutes,
        max_steps=max_steps,
        started=started,
    )


def _folder(model_path: Path, out_path: str | Path | None) -> Path:
    folder = Path(out_path) if out_path else vocoder_folder(model_path)
    if folder is None:
        raise ConfigError(
            f"{model_path} is not in a run folder of ours, so its vocoder needs a folder of its "
            "own. Give --out_path, and later speak with it through --vocoder_path."
        )
    if folder.is_file():
        raise ConfigError(f"--out_path: {folder} is a file. Give a new folder.")
    if folder.is_dir() and not RunFolder(folder).holds_a_run():
        others = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
        if set(others) - {"train.log"}:
            raise ConfigError(f"{folder} holds other files. Give a new folder as --out_path.")
    return folder


def _machine_keys(device: object, cpu_batch: int, ranks: int) -> dict[str, Any]:
    if torch.cuda.is_available() and device in ("auto", "cuda"):
        return {"batch_size": _GPU_BATCH, "precision": suggested_precision("small")}
    return {
        "batch_size": max(_FEWEST_CROPS_PER_RANK, cpu_batch // ranks),
        "precision": suggested_precision_without_cuda(device),
    }
