"""Finding and opening the vocoder that `tts train-vocoder` has made for a voice."""

import logging
from dataclasses import replace
from pathlib import Path

import torch

from TTS import base_voice
from TTS.checkpoint.envelope import Envelope, ForeignCheckpoint
from TTS.checkpoint.folder import RunFolder, open_envelope
from TTS.checkpoint.slim import load_slim_vocoder
from TTS.config.load import parse
from TTS.config.schema import AudioConfig
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.vocoders.source_filter.speaking import StoredVocoder, TrainedVocoder

log = logging.getLogger(__name__)

FOLDER_NAME = "vocoder"


def vocoder_folder(model_path: Path) -> Path | None:
    """Where the vocoder of a run folder belongs, or of a checkpoint that lies in one."""
    model_path = base_voice.located(model_path)
    run = model_path if model_path.is_dir() else model_path.parent
    is_ours = RunFolder(run).metrics.exists() and model_path.suffix != ".safetensors"
    return run / FOLDER_NAME if is_ours or model_path.is_dir() else None


def own_vocoder(
    model_path: Path, audio: AudioConfig, device: torch.device
) -> TrainedVocoder | None:
    """The vocoder inside an export or beside a checkpoint, if the voice has one."""
    if model_path.suffix == ".safetensors":
        if (found := load_slim_vocoder(model_path)) is None:
            return None
        stored = StoredVocoder.from_card(found.card, found.weights, model_path)
        return TrainedVocoder.open(stored, audio, model_path, device)
    folder = vocoder_folder(model_path)
    if folder is None or not any(folder.glob("*.pth.tar")):
        return None
    return open_trained_vocoder(folder, audio, device)


def is_trained_vocoder(path: Path) -> bool:
    """Whether `--vocoder_path` names one of ours: a run folder, or a checkpoint in one."""
    return path.is_dir() or (path.name.endswith(".pth.tar") and _is_our_checkpoint(path))


def open_trained_vocoder(path: Path, audio: AudioConfig, device: torch.device) -> TrainedVocoder:
    """From a vocoder's checkpoint, its run folder, or the run folder of a voice that has one."""
    if (path / FOLDER_NAME).is_dir():
        path = path / FOLDER_NAME
    envelope = open_envelope(path)
    envelope.require_kind(VocoderRunConfig.KIND, path)
    return TrainedVocoder.open(_stored(envelope, path), audio, path, device)


def _stored(envelope: Envelope, name: Path) -> StoredVocoder:
    config = parse(VocoderRunConfig, envelope.config, name=f"The config in {name}").config
    as_fitted = replace(config.vocoder, **envelope.description.get("fitted", {}))
    return StoredVocoder(envelope.description["mels"], as_fitted, envelope.speaking_weights)


def _is_our_checkpoint(path: Path) -> bool:
    try:
        open_envelope(path)
    except ForeignCheckpoint:
        return False
    return True
