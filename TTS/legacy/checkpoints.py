"""Tacotron2 checkpoints of Mozilla TTS (2020 and 2021) and Coqui, as ours."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from TTS.audio.normalization import Statistics
from TTS.checkpoint.envelope import Weights
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec
from TTS.config import coqui, old_keys
from TTS.config.schema import Config
from TTS.config.syntax import Document, read_document
from TTS.data.speaker_vectors import SpeakerVectors, mean_vectors
from TTS.errors import CheckpointError, TTSError, listing
from TTS.files import read_json
from TTS.legacy.configs import config_of_old_model, symbols_of_old_model
from TTS.legacy.statistics import load_statistics
from TTS.legacy.unpickle import load_torch_file
from TTS.legacy.weights import convert_state_dict, joined_width, with_style_joined

log = logging.getLogger(__name__)

# These files do not record their data, so synthesis assumes LJSpeech's, with room to spare.
_LONGEST_TEXT = 150
_SECONDS_PER_TOKEN = 0.085
_PARTS = {
    "use_gst": "style.",
    "bidirectional_decoder": "decoder_backward.",
    "double_decoder_consistency": "coarse_decoder.",
}


def import_checkpoint(
    path: Path, config_path: Path | None, overrides: Mapping[str, Any], *, new_run: bool
) -> Checkpoint:
    """A new run's config may differ from the model's, so there it is only the last resort."""
    stored = load_torch_file(path)
    state = stored.get("model") if isinstance(stored, dict) else None
    if not isinstance(state, dict) or not all(map(torch.is_tensor, state.values())):
        raise CheckpointError(f"{path} holds no model. Give a Tacotron2 checkpoint.")
    if "decoder.decoder_rnn.weight_ih" not in state:
        raise CheckpointError(
            f'{path} is not a Tacotron2. Other models, "Tacotron" too, are not supported.'
        )
    own, beside = {} if new_run else overrides, path.with_name("config.json")
    if isinstance(stored.get("config"), dict):
        values = json.loads(json.dumps(stored["config"], default=lambda _: None))
        return _import(stored, path, Document("its own config", values), own)
    if config_path is None:
        if not beside.is_file():
            raise CheckpointError(f"{path} holds no config. Give its run's with --config_path.")
        return _import(stored, path, read_document(beside), overrides)
    if new_run and beside.is_file() and beside.resolve() != config_path.resolve():
        try:
            return _import(stored, path, read_document(beside), own)
        except TTSError as error:  # it may belong to something else
            log.warning("%s is taken for the model's config, since %s", config_path, error)
    return _import(stored, path, read_document(config_path), overrides)


def _import(
    stored: dict[str, Any], path: Path, document: Document, overrides: Mapping[str, Any]
) -> Checkpoint:
    weights = convert_state_dict(stored["model"])
    config = config_of_old_model(document, _era(stored, weights, document), overrides)
    config = _as_built(config, weights)
    if config.model.use_gst and joined_width(weights) == 0:
        weights = with_style_joined(weights)
    largest = config.model.r
    speakers, speaker_dim = _speakers(weights, config, path)
    frames_per_second = config.audio.sample_rate / config.audio.hop_length
    spec = VoiceSpec(
        config=config,
        symbols=symbols_of_old_model(document, config),
        speakers=speakers,
        statistics=_statistics(config, path),
        espeak_version=None,
        longest_text=_LONGEST_TEXT,
        frames_per_token=_SECONDS_PER_TOKEN * frames_per_second / (1 + config.text.add_blank),
        speaker_dim=speaker_dim,
    )
    r, step = stored.get("r") or largest, stored.get("step") or 0
    if not (isinstance(r, int) and isinstance(step, int) and 1 <= r <= largest):
        raise CheckpointError(f"{path} has r = {r} and step {step}, which cannot be. Use another.")
    weights = _completed(weights, spec, path, document.name)
    log.info(
        "Imported %s with the rules of %s, and %s.", path, config.text.text_rules, document.name
    )
    return Checkpoint(spec=spec, model=weights, step=step, epoch=0, r=r)


def _as_built(config: Config, weights: Weights) -> Config:
    """The weights say which parts the model has. Some keys that ask for one had no effect."""
    parts: dict[str, Any] = {
        key: any(name.startswith(part) for name in weights) for key, part in _PARTS.items()
    }
    gst, query = config.model.gst, weights.get("style.query.weight")
    if query is not None and (tokens := weights.get("style.tokens")) is not None:
        width, inputs = query.shape
        gst = replace(
            gst,
            gst_embedding_dim=width,
            gst_num_heads=width // tokens.shape[1],
            gst_style_tokens=len(tokens),
            gst_use_speaker_embedding=inputs > width // 2,
        )
    r = len(weights.get("decoder.projection.weight", ())) // config.audio.num_mels or 1
    config = replace(config, model=replace(config.model, r=r, gst=gst, **parts))
    if any(row[1] > r for row in config.training.gradual_training or ()):
        return replace(config, training=replace(config.training, gradual_training=None))
    return config


def _era(stored: dict[str, Any], weights: Weights, document: Document) -> str:
    """The shapes decide where they can, since configs were often carried over between versions."""
    if coqui.is_coqui(document.values):
        return "coqui"
    if "speaker_embedding.weight" in weights or "style.query.weight" in weights:
        return "mozilla_2021" if joined_width(weights) else "mozilla_2020"
    audio = document.values.get("audio")
    audio = audio if isinstance(audio, dict) else {}
    reads_fft_size = old_keys.has_stale_bins(audio) if "num_freq" in audio else "fft_size" in audio
    return "mozilla_2021" if "scaler" in stored or reads_fft_size else "mozilla_2020"


def _beside(path: Path, named: str, *usual: str) -> Path:
    """Configs name files on the machine that trained; copies often lie beside the checkpoint."""
    places = (path.with_name(Path(named).name), Path(named), *map(path.with_name, usual))
    return next(filter(Path.is_file, places), Path(named))


def _statistics(config: Config, path: Path) -> Statistics | None:
    named = config.audio.stats_path
    if config.audio.band_norm:
        raise CheckpointError(
            f"{path} was not trained with audio.band_norm. Put its own config.json beside it."
        )
    return load_statistics(_beside(path, named, "scale_stats.npy"), config.audio) if named else None


def _speakers(weights: Weights, config: Config, path: Path) -> tuple[tuple[str, ...], int]:
    """Their names, and the size of their vectors if those come from a file."""
    model, key = config.model, "speaker_embedding.weight"
    if model.use_speaker_embedding and model.use_external_speaker_embedding_file:
        file = SpeakerVectors(_beside(path, model.external_speaker_embedding_file or ""))
        names = sorted(set(file.names))
        weights[key] = torch.from_numpy(mean_vectors(file.vectors, file.names, names))
        return tuple(names), file.vectors.shape[1]
    rows = list(range(len(weights[key]) if key in weights else 0))
    for name, read in (("speakers.json", read_json), ("speakers.pth", load_torch_file)):
        if rows and path.with_name(name).is_file():
            ids = read(path.with_name(name))
            if not isinstance(ids, dict) or sorted(ids.values(), key=str) != sorted(rows, key=str):
                raise CheckpointError(
                    f"{path.with_name(name)} must number {len(rows)} speakers. Correct it."
                )
            return tuple(sorted(ids, key=ids.__getitem__)), 0
    if rows:
        log.warning("%s has no speakers.json beside it, so its speakers are named by number.", path)
    return tuple(map(str, rows)), 0


def _completed(weights: Weights, spec: VoiceSpec, path: Path, config_name: str) -> Weights:
    """Every weight must be there, with the shape that the config implies."""
    with torch.random.fork_rng(devices=[]):
        fresh = spec.new_model().state_dict()
    weights = {k: v for k, v in fresh.items() if k.startswith("style.usual")} | weights
    shapes = [{name: tuple(t.shape) for name, t in side.items()} for side in (weights, fresh)]
    wrong = [
        f"{name}: {shapes[0].get(name, 'absent')}, where the config has {shapes[1].get(name)}"
        for name in dict.fromkeys([*fresh, *weights])
        if shapes[0].get(name) != shapes[1].get(name)
    ]
    if wrong:
        heading = (
            f"{path} does not fit {config_name}. Put the config.json of its own run beside it:"
        )
        raise CheckpointError(listing(heading, wrong, 6))
    return {name: tensor.detach() for name, tensor in weights.items()}
