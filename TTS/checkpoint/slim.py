"""Only what speaking needs, as a safetensors file with the voice's description in its header."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch

from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec, require_version
from TTS.config.schema import DataConfig, EvaluationConfig, ModelConfig, RunConfig
from TTS.errors import CheckpointError
from TTS.files import atomic_write
from TTS.model.tacotron2 import TRAINING_ONLY

FORMAT_VERSION = 1
_HEADER_KEY = "tacotron2-trainer"


def slimmed(checkpoint: Checkpoint) -> Checkpoint:
    """Without the optimiser, the decoders that only train, or the paths of the user's data."""
    config = checkpoint.spec.config
    model = replace(
        config.model,
        bidirectional_decoder=False,
        double_decoder_consistency=False,
        ddc_r=ModelConfig.ddc_r,
        use_external_speaker_embedding_file=False,
        external_speaker_embedding_file=None,
        gst=replace(config.model.gst, gst_style_input=None),
    )
    audio = config.audio
    if audio.stats_path:  # the statistics themselves travel with the voice
        audio = replace(audio, stats_path=None, band_norm="mean_std")
    config = replace(
        config,
        model=model,
        audio=audio,
        run=RunConfig(),
        data=DataConfig(),
        evaluation=EvaluationConfig(),
    )
    weights = {
        k: v for k, v in checkpoint.speaking_weights.items() if not k.startswith(TRAINING_ONLY)
    }
    spec = replace(checkpoint.spec, config=config)
    return replace(checkpoint, spec=spec, model=weights, averaged_model=None, training={})


def card(checkpoint: Checkpoint) -> dict[str, Any]:
    place = {key: getattr(checkpoint, key) for key in ("step", "epoch", "r")}
    return {"format_version": FORMAT_VERSION, **place, **checkpoint.spec.to_dict()}


def save_slim(checkpoint: Checkpoint, path: Path) -> None:
    slim = slimmed(checkpoint)
    weights = {name: tensor.contiguous().clone() for name, tensor in slim.model.items()}
    with atomic_write(path) as file:
        file.write(safetensors.torch.save(weights, {_HEADER_KEY: json.dumps(card(slim))}))


def load_slim(path: Path) -> Checkpoint:
    try:
        with safetensors.safe_open(path, "pt") as file:
            stored = json.loads(file.metadata()[_HEADER_KEY])
        require_version(stored, FORMAT_VERSION, path)
        place = {key: stored[key] for key in ("step", "epoch", "r")}
        weights = safetensors.torch.load_file(path)
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise CheckpointError(
            f"{path} is missing or is no voice. Make it with `tts export`."
        ) from None
    return Checkpoint(spec=VoiceSpec.from_dict(stored, path), model=weights, **place)
