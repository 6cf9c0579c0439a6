"""Opening a neural vocoder, and holding our mels to the ones that it was trained on."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from TTS.config.schema import AudioConfig
from TTS.errors import CheckpointError, ConfigError, listing
from TTS.files import read_json
from TTS.vocoders.onnx import OnnxVocoder

log = logging.getLogger(__name__)

Vocoder = Callable[[np.ndarray], np.ndarray]  # log mel (T, M) to T * hop_length samples

# HiFi-GAN's names, and ours. Its mels are natural logarithms, floored at 1e-5.
FIELDS = {
    "sampling_rate": "sample_rate",
    "n_fft": "fft_size",
    "win_size": "win_length",
    "hop_size": "hop_length",
    "num_mels": "num_mels",
    "fmin": "mel_fmin",
    "fmax": "mel_fmax",
}
_FLOOR = 1e-5


def _require_match(settings: dict[str, Any], name: Path, audio: AudioConfig) -> None:
    problems = []
    for theirs, ours in FIELDS.items():
        wanted, value = settings.get(theirs, "missing"), getattr(audio, ours)
        if ours == "mel_fmax":
            wanted, value = (audio.sample_rate / 2 if v is None else v for v in (wanted, value))
        if wanted != value:
            problems.append(f"audio.{ours} is {value}, and its {theirs} is {wanted}")
    if audio.preemphasis:
        problems.append(f"audio.preemphasis is {audio.preemphasis}, and it has none")
    if audio.log_floor > _FLOOR:
        problems.append(f"audio.log_floor is {audio.log_floor}, above its {_FLOOR}")
    if problems:
        heading = (
            f"{name} describes other mels than this voice's. Use a vocoder that matches, or train "
            'with "preset": "hifigan" in the audio block:'
        )
        raise ConfigError(listing(heading, problems))


def load_vocoder(path: Path, config_path: Path | None, audio: AudioConfig, device: str) -> Vocoder:
    if not path.is_file():
        raise CheckpointError(f"--vocoder_path: {path} is not a file. Give the generator's file.")
    beside = (
        path.with_name(f"{path.name}.json"),
        path.with_suffix(".json"),
        path.with_name("config.json"),
    )
    config_path = config_path or next(filter(Path.is_file, beside), None)
    if config_path is None:
        raise ConfigError(f"{path} has no config.json beside it. Give --vocoder_config_path.")
    settings = read_json(config_path)
    _require_match(settings, config_path, audio)
    ranged = audio.signal_norm and audio.clip_norm and not (audio.band_norm or audio.stats_path)
    if ranged and (bottom := audio.ref_level_db + audio.min_level_db) > audio.log_gain * math.log(
        _FLOOR
    ):
        log.warning(
            "audio.clip_norm hides all below %g from the vocoder, so pauses may hiss.", bottom
        )
    generator: Vocoder
    if path.suffix == ".onnx":
        generator = OnnxVocoder(path, audio.num_mels)
    else:
        from TTS.vocoders.hifigan import HifiGan

        generator = HifiGan(path, settings, device)

    def vocode(log_mel: np.ndarray) -> np.ndarray:
        wave = generator(np.maximum(log_mel / audio.log_gain, math.log(_FLOOR)).astype(np.float32))
        if abs(len(wave) - len(log_mel) * audio.hop_length) > audio.fft_size:
            raise ConfigError(
                f"{path} makes {len(wave) / len(log_mel):.0f} samples a frame, but hop_size is "
                f"{audio.hop_length}. Give the config that belongs to it."
            )
        return wave

    return vocode
