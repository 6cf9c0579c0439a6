"""The checkpoint: tensors and plain values only, with all that speaking and resuming need."""

import errno
import json
import pickle
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from TTS.audio.normalization import Normalizer, Statistics
from TTS.config.load import parse_config
from TTS.config.schema import Config
from TTS.errors import CheckpointError, TrainingError
from TTS.files import atomic_write
from TTS.model.tacotron2 import Tacotron2
from TTS.text.symbols import SymbolTable

FORMAT_VERSION = 1

Weights = dict[str, Tensor]


class DamagedCheckpoint(CheckpointError):
    """The file was cut short or altered."""


@dataclass(frozen=True, kw_only=True)
class VoiceSpec:
    """What gives the weights their meaning."""

    config: Config
    symbols: tuple[str, ...]
    speakers: tuple[str, ...]  # empty without speaker embeddings
    statistics: Statistics | None
    espeak_version: str | None
    longest_text: int  # characters in a long training transcript: synthesis cuts text to this
    frames_per_token: float  # the voice's pace

    @property
    def table(self) -> SymbolTable:
        return SymbolTable(self.symbols, self.config.text.enable_eos_bos_chars)

    @property
    def normalizer(self) -> Normalizer:
        return Normalizer(self.config.audio, self.statistics)

    def new_model(self) -> Tacotron2:
        return Tacotron2(
            self.config.model,
            num_symbols=len(self.symbols),
            num_mels=self.config.audio.num_mels,
            num_speakers=len(self.speakers),
        )


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    spec: VoiceSpec
    model: Weights
    averaged_model: Weights | None = None
    step: int
    epoch: int
    r: int  # in use; the config's r is the largest
    training: dict[str, Any] = field(default_factory=dict)  # the trainer's own state

    @property
    def speaking_weights(self) -> Weights:
        return self.averaged_model or self.model

    def to_dict(self) -> dict[str, Any]:
        spec, statistics = self.spec, self.spec.statistics
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "averaged_model": self.averaged_model,
            "step": self.step,
            "epoch": self.epoch,
            "r": self.r,
            "config": json.loads(json.dumps(spec.config.to_dict())),
            "symbols": list(spec.symbols),
            "speakers": list(spec.speakers),
            "statistics": statistics
            and {"mean": list(statistics.mean), "std": list(statistics.std)},
            "espeak_version": spec.espeak_version,
            "longest_text": spec.longest_text,
            "frames_per_token": spec.frames_per_token,
            "training": self.training,
        }

    @classmethod
    def from_dict(cls, stored: Any, name: object) -> "Checkpoint":
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if not isinstance(version, int):
            raise CheckpointError(
                f"{name} has no format_version, so this trainer did not write it. Checkpoints of "
                "Mozilla TTS and Coqui cannot be loaded; give one from a run of this trainer."
            )
        if version > FORMAT_VERSION:
            raise CheckpointError(f"{name} has format {version}. Upgrade this package to read it.")
        try:
            bands = stored["statistics"]
            spec = VoiceSpec(
                config=parse_config(stored["config"], name=f"The config in {name}"),
                symbols=tuple(stored["symbols"]),
                speakers=tuple(stored["speakers"]),
                statistics=bands and Statistics(tuple(bands["mean"]), tuple(bands["std"])),
                **{
                    key: stored[key]
                    for key in ("espeak_version", "longest_text", "frames_per_token")
                },
            )
            keys = ("model", "averaged_model", "step", "epoch", "r", "training")
            return cls(spec=spec, **{key: stored[key] for key in keys})
        except (KeyError, TypeError) as error:
            raise CheckpointError(f"{name} is incomplete ({error}). Use another one.") from None


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    for name, tensor in (*checkpoint.model.items(), *(checkpoint.averaged_model or {}).items()):
        if not tensor.isfinite().all():
            raise TrainingError(
                f"{name} is not finite, so {path.name} was not written. Continue from the last "
                "checkpoint with a lower lr."
            )
    try:
        with atomic_write(path) as file:
            torch.save(checkpoint.to_dict(), file)
    except (OSError, RuntimeError) as error:  # torch wraps a failed write in a RuntimeError
        cause = error if isinstance(error, OSError) else error.__context__
        full = isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT)
        reason = "the disk is full" if full else getattr(cause, "strerror", None) or error
        raise CheckpointError(
            f"Cannot write {path}: {reason}. Earlier checkpoints are whole. Free some space."
        ) from None


def load_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise CheckpointError(f"{path} does not exist. Give a checkpoint or a run folder.")
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not check the checksums
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        raise CheckpointError(
            f"{path} holds a pickled object{f' ({culprit[1]})' if culprit else ''}, which is never "
            "loaded because it could run code. Give a checkpoint written by this trainer."
        ) from None
    except (zipfile.BadZipFile, RuntimeError, EOFError, ValueError):
        raise DamagedCheckpoint(f"{path} is damaged or is no checkpoint. Use another.") from None
    return Checkpoint.from_dict(stored, path)


def load_weights(model: torch.nn.Module, weights: Weights) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise CheckpointError(f"The weights do not fit their config. {error}") from None
