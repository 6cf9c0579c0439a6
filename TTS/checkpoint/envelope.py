"""The checkpoint file of any model: tensors and plain values only, written whole or not at all.

The trainer saves and resumes from an `Envelope` without knowing the model in it. A model's own
code gives the description its meaning, as `checkpoint.format` does for Tacotron2.
"""

import errno
import pickle
import struct
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from TTS.checkpoint.spec import require_version
from TTS.config.schema import Config
from TTS.errors import CheckpointError, TrainingError
from TTS.files import atomic_write, is_disk_full, remedy_for

FORMAT_VERSION = 1

Weights = dict[str, Tensor]

_REQUIRED = ("config", "model", "averaged_model", "step", "epoch", "training")
_BEFORE_ZIP = b"\x80\x02\x8a\x0a"  # how files of torch 1.5 and earlier start
_FOLDER_ATTRIBUTE = 0x10  # of an entry in a zip directory
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    RuntimeError,
    EOFError,
    ValueError,
)


class DamagedCheckpoint(CheckpointError):
    """The file was cut short or altered."""


class DiskFull(CheckpointError):
    """The file was not written, but could be once there is room."""


class ForeignCheckpoint(CheckpointError):
    """Another trainer wrote the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} was written by another trainer, whose folder is left as it is. Give the file "
            "to --restore_path, with --config_path."
        )
        self.path = path


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """What a checkpoint file holds. `model` is the part that synthesis uses."""

    kind: str  # the config's `model` key
    config: dict[str, Any]  # the keys as a config file holds them
    description: dict[str, Any]  # from the task's `describe`; stored beside the other keys
    model: Weights
    averaged_model: Weights | None = None
    step: int
    epoch: int
    training: dict[str, Any] = field(default_factory=dict)  # the trainer's own state, if any

    @property
    def speaking_weights(self) -> Weights:
        return self.averaged_model or self.model

    def require_kind(self, kind: str, name: object) -> None:
        if self.kind != kind:
            raise CheckpointError(
                f"{name} holds a model of kind {self.kind!r}. Give one of kind {kind!r} here."
            )

    def to_dict(self) -> dict[str, Any]:
        own = {"format_version": FORMAT_VERSION, "kind": self.kind}
        own |= {key: getattr(self, key) for key in _REQUIRED}
        assert not own.keys() & self.description.keys(), "a description has keys of its own"
        return own | self.description

    @classmethod
    def from_dict(cls, stored: Any, name: object) -> "Envelope":
        require_version(stored, FORMAT_VERSION, name)
        if missing := [key for key in _REQUIRED if key not in stored]:
            raise CheckpointError(f"{name} lacks {', '.join(missing)}. Use another checkpoint.")
        own = {"format_version", "kind", *_REQUIRED}
        return cls(
            kind=stored.get("kind", Config.KIND),  # the first release had one kind, and no such key
            description={key: value for key, value in stored.items() if key not in own},
            **{key: stored[key] for key in _REQUIRED},
        )


def save_envelope(envelope: Envelope, path: Path) -> None:
    for name, tensor in (*envelope.model.items(), *(envelope.averaged_model or {}).items()):
        if not tensor.isfinite().all():
            raise TrainingError(
                f"{name} is not finite, so {path.name} was not written. Continue from the last "
                "checkpoint with a lower lr."
            )
    try:
        with atomic_write(path) as file:
            torch.save(envelope.to_dict(), file)
    except (OSError, RuntimeError) as error:  # torch wraps a failed write in a RuntimeError
        cause = error if isinstance(error, OSError) else error.__context__
        full = is_disk_full(cause)
        reason = "the disk is full" if full else getattr(cause, "strerror", None) or error
        raise (DiskFull if full else CheckpointError)(
            f"Cannot write {path}: {reason}. Earlier checkpoints are whole. {remedy_for(cause)}"
        ) from None


def load_envelope(path: Path) -> Envelope:
    if not path.is_file():
        raise CheckpointError(f"{path} does not exist. Give a checkpoint or a run folder.")
    with path.open("rb") as file:
        if file.read(len(_BEFORE_ZIP)) == _BEFORE_ZIP:
            raise ForeignCheckpoint(path)
    try:
        _check_archive(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ForeignCheckpoint(path) from None
    except _SIGNS_OF_DAMAGE:
        raise DamagedCheckpoint(f"{path} is damaged or is no checkpoint. Use another.") from None
    if not isinstance(stored, dict) or "format_version" not in stored:
        raise ForeignCheckpoint(path)
    return Envelope.from_dict(stored, path)


def _check_archive(path: Path) -> None:
    """Raise `BadZipFile` unless every entry matches its checksum, which torch does not check."""
    try:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                # For an entry marked as a folder, torch reads nothing and keeps a tensor of junk.
                marked_as_folder = entry.external_attr & _FOLDER_ATTRIBUTE
                if marked_as_folder or entry.header_offset < 0:
                    raise zipfile.BadZipFile
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
    except OSError as error:
        # A wrong offset or compression method ends in one of these. A failing disk does not.
        if error.errno not in (None, errno.EINVAL):
            raise
        raise zipfile.BadZipFile from None


def load_weights(model: torch.nn.Module, weights: Weights) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise CheckpointError(f"The weights do not fit their config. {error}") from None
