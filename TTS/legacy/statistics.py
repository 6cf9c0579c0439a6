"""Mozilla TTS's and Coqui's scale_stats.npy."""

import logging
from pathlib import Path

import numpy as np

from TTS.audio.normalization import MEL_KEYS, Statistics
from TTS.config import old_keys
from TTS.config.schema import AudioConfig
from TTS.errors import ConfigError
from TTS.legacy.unpickle import load_npy_dict

log = logging.getLogger(__name__)


def load_statistics(path: Path, audio: AudioConfig) -> Statistics:
    """Read our JSON statistics, or another trainer's if the file ends in .npy."""
    if path.suffix != ".npy":
        return Statistics.load(path, audio)
    if not path.is_file():
        raise ConfigError(f"audio.stats_path: {path} does not exist. Correct the path.")
    stored = load_npy_dict(path)
    try:
        bands = np.array([stored["mel_mean"], stored["mel_std"]], float)
        settings = dict(stored.get("audio_config", {}))
    except (KeyError, TypeError, ValueError):
        raise ConfigError(
            f"audio.stats_path: {path} holds no statistics. Run `tts stats`."
        ) from None
    old_keys.translate({"audio": settings})
    changed = [key for key in MEL_KEYS if settings.get(key) not in (None, getattr(audio, key))]
    if "sample_rate" in changed:  # Mozilla TTS allowed this, so its models may depend on it
        changed.remove("sample_rate")
        log.warning(
            "%s was measured at %s Hz, not at audio.sample_rate.", path, settings["sample_rate"]
        )
    if bands.shape != (2, audio.num_mels) or not np.isfinite(bands).all():
        changed.append("num_mels")
    if changed:
        raise ConfigError(
            f"audio.stats_path: {path} has another {', '.join(dict.fromkeys(changed))}. Give the "
            "settings that it was made with, or run `tts stats`."
        )
    return Statistics(tuple(bands[0].tolist()), tuple(bands[1].tolist()))
