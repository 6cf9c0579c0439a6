"""A trained vocoder as `Voice` uses it, and as checkpoints and exports store it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from TTS.audio.normalization import mel_settings
from TTS.config.schema import AudioConfig
from TTS.config.sections.vocoder import VocoderConfig
from TTS.errors import CheckpointError, ConfigError, listing
from TTS.vocoders import NO_RISE
from TTS.vocoders.source_filter.model import SourceFilter

# Levelling the recordings changes no mel's meaning.
_HARMLESS_KEYS = ("do_sound_norm",)


@dataclass(frozen=True)
class StoredVocoder:
    """The weights, with what gives them their meaning."""

    mels: dict[str, Any]  # the audio keys that decide a mel's values
    config: VocoderConfig
    weights: dict[str, Tensor]

    def card(self) -> dict[str, Any]:
        """All but the weights, as plain values."""
        return {"mels": self.mels, "config": asdict(self.config)}

    @classmethod
    def from_card(cls, card: Any, weights: dict[str, Tensor], name: object) -> "StoredVocoder":
        try:
            return cls(dict(card["mels"]), VocoderConfig(**card["config"]), weights)
        except (KeyError, TypeError) as error:
            raise CheckpointError(f"The vocoder in {name} is incomplete ({error}).") from None


def require_same_mels(trained_on: dict[str, Any], audio: AudioConfig, name: object) -> None:
    problems = [
        f"audio.{key} is {value} in the voice, and {trained_on.get(key)} in the vocoder"
        for key, value in mel_settings(audio).items()
        if trained_on.get(key) != value and key not in _HARMLESS_KEYS
    ]
    if problems:
        heading = (
            f"The vocoder in {name} is for other mels than this voice's. Train one for it with "
            "`tts train-vocoder` in a new --out_path, or give --vocoder_path griffin_lim:"
        )
        raise ConfigError(listing(heading, problems))


class TrainedVocoder:
    """Turns a log mel (T, M) into T * hop_length samples. The same mel gives the same wave."""

    def __init__(self, model: SourceFilter, stored: StoredVocoder | None = None) -> None:
        self.model, self.stored = model, stored  # a model that is still learning is not stored

    @classmethod
    def open(
        cls, stored: StoredVocoder, audio: AudioConfig, name: object, device: torch.device
    ) -> "TrainedVocoder":
        require_same_mels(stored.mels, audio, name)
        with torch.random.fork_rng(devices=[]):
            model = SourceFilter(audio, stored.config)
        try:
            model.load_state_dict(stored.weights)
        except RuntimeError as error:
            raise CheckpointError(f"The vocoder in {name} is not whole. {error}") from None
        return cls(model.requires_grad_(False).eval().to(device), stored)

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """With the mel's own tune and tone, as for a copy of a recording."""
        return self._speak(log_mel, 1.0, 0.0, NO_RISE, False)

    def render(
        self, log_mel: np.ndarray, *, speed: float, semitones: float, accent: int = NO_RISE
    ) -> np.ndarray:
        return self._speak(log_mel, speed, semitones, accent, True)

    @torch.inference_mode()
    def _speak(self, *values: np.ndarray | float) -> np.ndarray:
        device = self.model.band_mean.device
        given = (torch.tensor(value, dtype=torch.float32).to(device) for value in values)
        return self.model.speak(*given).cpu().numpy()
