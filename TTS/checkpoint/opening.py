"""Opening Tacotron2 weights from any file that holds them, ours or another trainer's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from TTS import base_voice
from TTS.checkpoint.envelope import ForeignCheckpoint
from TTS.checkpoint.folder import open_checkpoint
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.slim import load_slim
from TTS.checkpoint.spec import CARD
from TTS.errors import CheckpointError


def open_weights(
    path: Path,
    config_path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    new_run: bool = False,
) -> Checkpoint:
    """The config and its overrides are used only for another trainer's checkpoint."""
    path = base_voice.located(path)
    if (path / CARD).exists():
        raise CheckpointError(f"{path} is an ONNX export, which only speaks. Give a checkpoint.")
    try:
        return load_slim(path) if path.suffix == ".safetensors" else open_checkpoint(path)
    except ForeignCheckpoint as foreign:
        from TTS.legacy.checkpoints import import_checkpoint

        return import_checkpoint(
            foreign.path,
            Path(config_path) if config_path else None,
            overrides or {},
            new_run=new_run,
        )
