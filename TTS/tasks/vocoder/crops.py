"""Training batches: short stretches of random clips, altered so that the vocoder generalises."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from TTS.config.sections.vocoder import VocoderConfig
from TTS.data.corpus import Clip
from TTS.system.device import send
from TTS.tasks.vocoder.examples import PREDICTION_ROUNDS, Example, Examples

_LARGEST_LOG_GAIN = 0.3


class Crops(NamedTuple):
    wave: Tensor  # (B, N)
    log_pitch: Tensor  # (B, T)
    voiced: Tensor  # (B, T)
    mel: Tensor  # (B, T, M)
    files: list[str]

    @classmethod
    def of(cls, examples: Sequence[Example], files: list[str], device: torch.device) -> "Crops":
        wave, log_pitch, voiced, mel = (
            send(torch.from_numpy(np.stack(column)), device)
            for column in zip(*examples, strict=True)
        )
        return cls(wave.flatten(1), log_pitch, voiced, mel, files)


class Cropper:
    """Every frame of the clips is as likely to be drawn as any other."""

    def __init__(
        self, examples: Examples, clips: Sequence[Clip], config: VocoderConfig, device: torch.device
    ) -> None:
        self.examples, self.clips, self.config, self.device = examples, clips, config, device
        self._ends = np.cumsum([clip.mel.frames for clip in clips])

    def draw(self, count: int, seeds: Sequence[int]) -> Crops:
        """The seeds alone decide the batch, so a resumed run draws what an unbroken one would."""
        random = np.random.default_rng(seeds)
        numbers = np.searchsorted(self._ends, random.integers(self._ends[-1], size=count), "right")
        clips = [self.clips[number] for number in numbers]
        crops = [self._crop(clip, random) for clip in clips]
        return Crops.of(crops, [clip.entry.audio for clip in clips], self.device)

    def _crop(self, clip: Clip, random: np.random.Generator) -> Example:
        config, size = self.config, self.config.crop_frames
        # Starts past either end are moved in, or else a clip's ends would hardly ever be seen.
        start = int(random.integers(clip.mel.frames)) - size // 2
        start = max(0, min(start, clip.mel.frames - size))
        is_predicted = random.random() < config.predicted_share
        prediction_round = int(random.integers(PREDICTION_ROUNDS)) if is_predicted else None
        crop = self.examples.read(clip, prediction_round, slice(start, start + size))
        mel = crop.mel
        if is_predicted:  # free-running mels are smoother still than teacher-forced ones
            mel = mel + random.uniform(0, config.blur) * (_blurred(mel) - mel)
        log_gain = random.uniform(-_LARGEST_LOG_GAIN, _LARGEST_LOG_GAIN)
        crop = crop._replace(wave=crop.wave * np.float32(np.exp(log_gain)), mel=mel + log_gain)
        return mirrored_to(size, crop)


def _blurred(mel: np.ndarray) -> np.ndarray:
    """The mean of three neighbouring bands."""
    padded = np.pad(mel, ((0, 0), (1, 1)), "edge")
    return (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3


def mirrored_to(frames: int, crop: Example) -> Example:
    """A clip that is shorter than a crop is played backwards and forwards to fill it."""
    missing, hop = frames - len(crop.mel), crop.wave.shape[1]
    if not missing:
        return crop
    return Example(
        np.pad(crop.wave.ravel(), (0, missing * hop), "symmetric").reshape(frames, hop),
        np.pad(crop.log_pitch, (0, missing), "symmetric"),
        np.pad(crop.voiced, (0, missing), "symmetric"),
        np.pad(crop.mel, ((0, missing), (0, 0)), "symmetric"),
    )
