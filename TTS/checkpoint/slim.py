"""Only what speaking needs, as a safetensors file with the voice's description in its header."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch

from TTS.checkpoint.envelope import Weights
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec, require_version
from TTS.config.schema import DataConfig, EvaluationConfig, ModelConfig, RunConfig
from TTS.errors import CheckpointError
from TTS.files import atomic_write
from TTS.model.tacotron2 import TRAINING_ONLY

FORMAT_VERSION = 1
VERSION_WITH_VOCODER = 2  # only for files that hold one, so that older programs open the others
_VOCODER_PREFIX, _CRITICS_PREFIX = "vocoder.", "critics."
_PLACE = ("step", "epoch", "r")
_HEADER_KEY = "tacotron2-trainer"


def slimmed(checkpoint: Checkpoint) -> Checkpoint:
    """Without the optimiser, the parts that only train, or the paths of the user's data."""
    config = checkpoint.spec.config
    model = replace(
        config.model,
        bidirectional_decoder=False,
        double_decoder_consistency=False,
        ddc_r=ModelConfig.ddc_r,
        use_listener=False,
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
    place = {key: getattr(checkpoint, key) for key in _PLACE}
    return {"format_version": FORMAT_VERSION, **place, **checkpoint.spec.to_dict()}


class SlimVocoder(NamedTuple):
    """A vocoder as the file holds it. `vocoders.source_filter` gives the card its meaning."""

    card: dict[str, Any]
    weights: Weights
    critics: Weights | None = None  # its discriminators, which only the base voice keeps


def save_slim(checkpoint: Checkpoint, path: Path, vocoder: SlimVocoder | None = None) -> None:
    save_as_it_is(slimmed(checkpoint), path, vocoder)


def save_as_it_is(checkpoint: Checkpoint, path: Path, vocoder: SlimVocoder | None) -> None:
    header, weights = card(checkpoint), dict(checkpoint.model)
    if vocoder:
        header |= {"format_version": VERSION_WITH_VOCODER, "vocoder": vocoder.card}
        for prefix, part in (_VOCODER_PREFIX, vocoder.weights), (_CRITICS_PREFIX, vocoder.critics):
            weights |= {prefix + name: tensor for name, tensor in (part or {}).items()}
    weights = {name: tensor.contiguous().clone() for name, tensor in weights.items()}
    with atomic_write(path) as file:
        file.write(safetensors.torch.save(weights, {_HEADER_KEY: json.dumps(header)}))


def load_slim(path: Path) -> Checkpoint:
    header, weights = _read(path)
    for prefix in (_VOCODER_PREFIX, _CRITICS_PREFIX):
        _take(weights, prefix)
    place = {key: header[key] for key in _PLACE}
    return Checkpoint(spec=VoiceSpec.from_dict(header, path), model=weights, **place)


def load_slim_vocoder(path: Path) -> SlimVocoder | None:
    header, weights = _read(path)
    if "vocoder" not in header:
        return None
    own, critics = _take(weights, _VOCODER_PREFIX), _take(weights, _CRITICS_PREFIX)
    return SlimVocoder(header["vocoder"], own, critics or None)


def _take(weights: Weights, prefix: str) -> Weights:
    """Remove the weights of one part, and return them by their own names."""
    names = [name for name in weights if name.startswith(prefix)]
    return {name.removeprefix(prefix): weights.pop(name) for name in names}


def _read(path: Path) -> tuple[dict[str, Any], Weights]:
    """The header and all weights. Those that are stored in half precision come in full."""
    not_a_voice = CheckpointError(f"{path} is missing or is no voice. Make it with `tts export`.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[_HEADER_KEY])
            require_version(header, VERSION_WITH_VOCODER, path)
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise not_a_voice from None
    if not all(key in header for key in _PLACE):
        raise not_a_voice
    return header, {n: t.float() if t.is_floating_point() else t for n, t in stored.items()}
