"""A first config for a folder of recordings: the fast recipe, sized to the data and the machine."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch

from TTS.config.load import load_config
from TTS.config.schema import Config
from TTS.data.clips import Entry
from TTS.data.detect import detect_layout, guess_language
from TTS.data.readers import read_dataset
from TTS.errors import DataError
from TTS.text.frontend import transcribe

log = logging.getLogger(__name__)

_HEADERS_READ = 500
_FOR_A_GPU: dict[str, Any] = {
    "model_size": "standard",
    "r": 5,
    "gradual_training": [[0, 5, 32], [5000, 3, 32], [15000, 2, 32]],
    "batch_size": 32,
    "rnn_dropout_rate": 0.1,
    "lr": 0.003,
    "lr_schedule": [[0, 0], [50, 1], [30000, 1], [50000, 0.1]],
    "ema_decay": 0.999,
    "num_loader_workers": 2,
    "save_minutes": 60,
}


def _audio_keys(rate: int) -> dict[str, Any]:
    if rate >= 22050:
        return {"audio.preset": "hifigan"}
    hop = round(rate * 0.0125)
    sizes = {"hop_length": hop, "win_length": 4 * hop, "fft_size": 1024 if hop <= 256 else 2048}
    keys = sizes | {"sample_rate": rate, "mel_fmax": min(8000, rate / 2)}
    return {f"audio.{key}": value for key, value in keys.items()}


def suggest_config(root: Path, language: str | None, overrides: dict[str, Any]) -> Config:
    dataset = replace(detect_layout(root.absolute(), language), path=str(root.absolute()))
    rows = read_dataset(dataset, 0, dataset.meta_file_train, language or "en")
    entries, headers = [row for row in rows if isinstance(row, Entry)], []
    for entry in entries[:: -(-len(entries) // _HEADERS_READ)]:
        with suppress(soundfile.SoundFileError):
            headers.append(soundfile.info(entry.audio))
    if not headers:
        raise DataError(f"No audio in {root} can be decoded. Convert it to WAV or FLAC.")
    rate = Counter(header.samplerate for header in headers).most_common(1)[0][0]
    minutes = np.mean([header.duration for header in headers]) * len(entries) / 60
    speakers = len({entry.speaker for entry in entries})
    log.info(
        "Layout %s: %d clips, about %.0f minutes, %d Hz, %d speaker(s).",
        *(dataset.name, len(entries), minutes, rate, speakers),
    )
    if language is None and (language := guess_language([entry.text for entry in entries])):
        log.info("The language looks like %s; --language names another.", language)
    elif language is None:
        log.warning("The language cannot be told, so en-us is assumed. Name it with --language.")
    gpu = torch.cuda.is_available()
    large = gpu and minutes >= 120
    steps_per_epoch = -(-len(entries) // (32 if large else 16))
    keys = (
        (_FOR_A_GPU if large else {})
        | _audio_keys(rate)
        | {
            "run_name": root.resolve().name or "voice",
            "datasets": [{k: v for k, v in asdict(dataset).items() if v is not None}],
            "phoneme_language": language or "en-us",
            "use_speaker_embedding": speakers > 1,
            "eval_split_size": min(64, max(1, len(entries) // 25)),
            "epochs": -(-(50_000 if large else 10_000) // steps_per_epoch),
            "eval_every_epochs": -(-300 // steps_per_epoch),
            "max_audio_seconds": 20 if gpu else 12,
        }
    )
    log.info(
        "The %s model suits this much speech on a %s.",
        "standard" if large else "small",
        "GPU" if gpu else "CPU",
    )
    if minutes < 30:
        log.warning(
            "Under half an hour is little to learn from. Start from a voice with --finetune_path."
        )
    with as_file(files("TTS.config") / "fast_recipe.json") as recipe:
        config = load_config(recipe, keys | overrides)
    transcribe("a", config.text)  # refuses a language that espeak-ng lacks
    return config
