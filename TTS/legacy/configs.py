"""Configs that go with an imported model, which keeps the habits of its era."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from TTS.config.load import parse_document
from TTS.config.schema import Config
from TTS.config.syntax import Document, read_document
from TTS.legacy import coqui

ERAS: dict[str, dict[str, Any]] = {
    "mozilla_2020": {
        "phoneme_stress": False,
        "stop_threshold": 0.7,
        "speaker_mixing": "add",
        "audio": {"stft_pad_mode": "constant"},
    },
    "mozilla_2021": {"phoneme_stress": False},
    "coqui": {},
}


def in_our_keys(document: Document) -> Document:
    if not coqui.is_coqui(document.values):
        return document
    return replace(document, values=coqui.translate(document.values, document.name))


def with_defaults(document: Document, defaults: dict[str, Any]) -> Document:
    values, audio = defaults | document.values, document.values.get("audio", {})
    if isinstance(audio, dict) and not audio.get("preset"):
        inherited = dict(defaults.get("audio", {}))
        for old, ours in (("num_freq", "fft_size"), ("frame_shift_ms", "hop_length")):
            if audio.get(old) is not None:
                inherited.pop(ours, None)
        values["audio"] = inherited | audio
    return replace(document, values=values)


def config_after(source: Config, path: Path, overrides: Mapping[str, Any]) -> Config:
    """The config of a run that starts from a checkpoint whose own is `source`."""
    document = in_our_keys(read_document(path))
    if source.text.text_rules:
        kept = {key: getattr(source.model, key) for key in ("stop_threshold", "speaker_mixing")}
        document = with_defaults(
            document, asdict(source.text) | kept | {"audio": asdict(source.audio)}
        )
    return parse_document(document, overrides)
