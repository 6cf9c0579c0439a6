"""The checkpoint: tensors and plain values only, with all that speaking and resuming need."""

import errno
import pickle
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from TTS.checkpoint.spec import VoiceSpec, require_version
from TTS.errors import CheckpointError, TrainingError
from TTS.files import atomic_write
from TTS.model.tacotron2 import Tacotron2

FORMAT_VERSION = 1

Weights = dict[str, Tensor]

_FIELDS = ("model", "averaged_model", "step", "epoch", "r", "training")
_BEFORE_ZIP = b"\x80\x02\x8a\x0a"  # how files of torch 1.5 and earlier start


class DamagedCheckpoint(CheckpointError):
    """The file was cut short or altered."""


class ForeignCheckpoint(CheckpointError):
    """Another trainer wrote the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} was written by another trainer, whose folder is left as it is. Give the file "
            "to --restore_path, with --config_path."
        )
        self.path = path


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    spec: VoiceSpec
    model: Weights
    averaged_model: Weights | None = None
    step: int
    epoch: int
    r: int  # in use; the config's r is the largest
    training: dict[str, Any] = field(default_factory=dict)  # the trainer's own state, if any

    @property
    def speaking_weights(self) -> Weights:
        return self.averaged_model or self.model

    def speaking_model(self) -> Tacotron2:
        with torch.random.fork_rng(devices=[]):
            model = self.spec.new_model()
        load_weights(model, self.speaking_weights)
        return model.eval()

    def to_dict(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in _FIELDS}
        return {"format_version": FORMAT_VERSION, **own, **self.spec.to_dict()}

    @classmethod
    def from_dict(cls, stored: Any, name: object) -> "Checkpoint":
        require_version(stored, FORMAT_VERSION, name)
        if missing := [key for key in _FIELDS if key not in stored]:
            raise CheckpointError(f"{name} lacks {', '.join(missing)}. Use another checkpoint.")
        return cls(spec=VoiceSpec.from_dict(stored, name), **{key: stored[key] for key in _FIELDS})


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
    with path.open("rb") as file:
        if file.read(len(_BEFORE_ZIP)) == _BEFORE_ZIP:
            raise ForeignCheckpoint(path)
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not check the checksums
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ForeignCheckpoint(path) from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise DamagedCheckpoint(f"{path} is damaged or is no checkpoint. Use another.") from None
    if not isinstance(stored, dict) or "format_version" not in stored:
        raise ForeignCheckpoint(path)
    return Checkpoint.from_dict(stored, path)


def load_weights(model: torch.nn.Module, weights: Weights) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise CheckpointError(f"The weights do not fit their config. {error}") from None
