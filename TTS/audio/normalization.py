"""Log mels to the values that the model sees, and back. Needs only numpy."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from TTS.config.schema import AudioConfig
from TTS.errors import ConfigError
from TTS.files import read_text, write_text

# What decides the values of a log mel, given the wave.
MEL_KEYS = (
    "sample_rate",
    "do_sound_norm",
    "preemphasis",
    "fft_size",
    "win_length",
    "hop_length",
    "stft_pad_mode",
    "stft_center",
    "num_mels",
    "mel_fmin",
    "mel_fmax",
    "log_func",
    "spec_gain",
    "log_floor",
)


def mel_settings(config: AudioConfig) -> dict[str, Any]:
    return {key: getattr(config, key) for key in MEL_KEYS}


def target_settings(config: AudioConfig) -> dict[str, Any]:
    """What decides the values that a model predicts."""
    keys = (
        "signal_norm",
        "band_norm",
        "ref_level_db",
        "min_level_db",
        "max_norm",
        "symmetric_norm",
    )
    norm = {key: getattr(config, key) for key in keys}
    return mel_settings(config) | norm | {"stats_path": bool(config.stats_path)}


@dataclass(frozen=True)
class Statistics:
    """Of each band's log magnitude, over all training frames."""

    mean: tuple[float, ...]
    std: tuple[float, ...]

    @classmethod
    def measure(cls, mels: Iterable[np.ndarray]) -> "Statistics":
        count, sums = 0, np.zeros((2, 1))
        for mel in mels:
            values = mel.astype(np.float64)
            count, sums = count + len(mel), sums + np.stack([values, values**2]).sum(1)
        mean, square = sums / count
        std = np.sqrt(np.maximum(square - mean**2, 0))
        return cls(tuple(mean.tolist()), tuple(std.tolist()))

    def save(self, path: Path, config: AudioConfig) -> None:
        stored = {"mel_mean": self.mean, "mel_std": self.std, "audio": mel_settings(config)}
        write_text(path, json.dumps({"format_version": 1, **stored}, indent=1))

    @classmethod
    def load(cls, path: Path, config: AudioConfig) -> "Statistics":
        remedy = "Make it with `tts stats`."
        try:
            stored = json.loads(read_text(path))
            changed = [k for k, v in stored["audio"].items() if getattr(config, k) != v]
            mean, std = values = np.array([stored["mel_mean"], stored["mel_std"]], dtype=float)
            if not changed and (len(mean) != config.num_mels or not np.isfinite(values).all()):
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ConfigError(f"audio.stats_path: {path} holds no statistics. {remedy}") from None
        if changed:
            raise ConfigError(
                f"audio.stats_path: {path} has another {', '.join(changed)}. {remedy}"
            )
        return cls(tuple(mean.tolist()), tuple(std.tolist()))


class Normalizer:
    """Every normalisation is (x - offset) / scale, clipped."""

    def __init__(self, config: AudioConfig, statistics: Statistics | None = None) -> None:
        offset: Any = 0.0
        scale: Any = 1.0
        self.bounds = (-np.inf, np.inf)
        if config.band_norm or config.stats_path:
            if statistics is None:
                raise ValueError("band_norm and stats_path need statistics")
            offset = statistics.mean
            if config.band_norm != "mean":
                scale = np.maximum(statistics.std, 1e-3)
        elif config.signal_norm:
            low = -config.max_norm if config.symmetric_norm else 0.0
            scale = -config.min_level_db / (config.max_norm - low)
            offset = config.ref_level_db + config.min_level_db - low * scale
            if config.clip_norm:
                self.bounds = (low, config.max_norm)
        self.offset = np.asarray(offset, np.float32)
        self.scale = np.asarray(scale, np.float32)

    def normalize(self, log_mel: np.ndarray) -> np.ndarray:  # (T, M)
        return ((log_mel - self.offset) / self.scale).clip(*self.bounds)

    def denormalize(self, mel: np.ndarray) -> np.ndarray:
        return mel.clip(*self.bounds) * self.scale + self.offset
