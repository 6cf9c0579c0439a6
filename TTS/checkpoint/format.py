"""A Tacotron2 checkpoint: the weights, with all that speaking and resuming need."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from TTS.checkpoint.envelope import Envelope, Weights, load_weights, save_envelope
from TTS.checkpoint.spec import VoiceSpec
from TTS.config.schema import Config
from TTS.errors import CheckpointError
from TTS.model.tacotron2 import Tacotron2

_AS_IN_THE_ENVELOPE = ("model", "averaged_model", "step", "epoch", "training")


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """An envelope whose description has been read as a voice. Synthesis and exports use this."""

    spec: VoiceSpec
    model: Weights
    averaged_model: Weights | None = None
    step: int
    epoch: int
    r: int  # the r in use; the config's r is the largest of the run
    training: dict[str, Any] = field(default_factory=dict)  # the trainer's own state, if any

    @property
    def speaking_weights(self) -> Weights:
        return self.averaged_model or self.model

    def speaking_model(self) -> Tacotron2:
        with torch.random.fork_rng(devices=[]):
            model = self.spec.new_model()
        load_weights(model, self.speaking_weights)
        return model.eval()

    def to_envelope(self) -> Envelope:
        description: dict[str, Any] = self.spec.to_dict() | {"r": self.r}
        config = description.pop("config")
        shared = {key: getattr(self, key) for key in _AS_IN_THE_ENVELOPE}
        return Envelope(kind=Config.KIND, config=config, description=description, **shared)

    @classmethod
    def from_envelope(cls, envelope: Envelope, name: object) -> "Checkpoint":
        envelope.require_kind(Config.KIND, name)
        if "r" not in envelope.description:
            raise CheckpointError(f"{name} lacks r. Use another checkpoint.")
        spec = VoiceSpec.from_dict(envelope.description | {"config": envelope.config}, name)
        shared = {key: getattr(envelope, key) for key in _AS_IN_THE_ENVELOPE}
        return cls(spec=spec, r=envelope.description["r"], **shared)


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    save_envelope(checkpoint.to_envelope(), path)
