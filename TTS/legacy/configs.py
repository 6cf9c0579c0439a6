"""Configs that go with an imported model, which keeps the habits of its era."""

import copy
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from TTS.config import coqui, old_keys
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.config.syntax import Document, read_document
from TTS.errors import ConfigError
from TTS.text.symbols import BLANK, SymbolTable

log = logging.getLogger(__name__)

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


def with_defaults(document: Document, defaults: dict[str, Any]) -> Document:
    """`defaults` fill in the keys that the document does not set, also within `audio`."""
    values, audio = defaults | document.values, document.values.get("audio", {})
    if isinstance(audio, dict) and not audio.get("preset"):
        inherited = dict(defaults.get("audio", {}))
        for old, ours in (("num_freq", "fft_size"), ("frame_shift_ms", "hop_length")):
            if audio.get(old) is not None:
                inherited.pop(ours, None)
        values["audio"] = inherited | audio
    return replace(document, values=values)


def config_of_old_model(document: Document, era: str, overrides: Mapping[str, Any]) -> Config:
    """Its trainer ignored unknown and repeated keys, and only some keys bear on the model."""
    sections = asdict(Config())
    if coqui.is_coqui(document.values):
        document = coqui.in_our_keys(document, for_its_weights=True)
    values = document.values
    for note in old_keys.translate(copy.deepcopy(values)).notes:
        log.info("%s: %s", document.name, note)

    def parse_sections(parts: Iterable[str]) -> Config:
        known = {
            "audio",
            "mixed_precision",
            *(key for part in parts if part != "audio" for key in sections[part]),
        }
        chosen = replace(
            document, values={k: v for k, v in values.items() if k in known}, problems=[]
        )
        filled = with_defaults(chosen, ERAS[era] | {"text_rules": era})
        return parse(Config, filled, overrides).config  # its notes belong to a config that trains

    try:
        return parse_sections(sections)
    except ConfigError as error:
        fault, config = error, parse_sections(("text", "model"))
    log.warning("Only the audio, text and model keys are read, since %s", fault)
    return config


def config_after(source: Config, given: Path | Document, overrides: Mapping[str, Any]) -> Config:
    """The config of a run that starts from a checkpoint whose own is `source`."""
    document = given if isinstance(given, Document) else read_document(given)
    if not source.text.is_imported:
        if coqui.is_plainly_coqui(document.values):
            document = coqui.in_our_keys(document, for_its_weights=False)
        return parse(Config, document, overrides).announced()
    if coqui.is_coqui(document.values):
        document = coqui.in_our_keys(document, for_its_weights=True)
        del document.values["text_rules"]  # the model decides them, and not this config
    text, language = asdict(source.text), source.text.phoneme_language
    if {**document.values, **overrides}.get("phoneme_language", language) != language:
        log.info("The language is new, so text is cleaned by today's rules, not the model's.")
        text["text_rules"] = None
    kept = {key: getattr(source.model, key) for key in ("stop_threshold", "speaker_mixing")}
    document = with_defaults(document, text | kept | {"audio": asdict(source.audio)})
    return parse(Config, document, overrides).announced()


def symbols_of_old_model(document: Document, config: Config) -> tuple[str, ...]:
    """Coqui's are those of pad, eos, bos and blank that are not empty, and then its letters."""
    values = document.values
    if not coqui.is_coqui(values):
        return SymbolTable.default(config.text).symbols
    table, letters = values.get("characters"), coqui.letters(values)
    if not isinstance(table, dict) or not letters or table.get("vocab_dict"):
        raise ConfigError(
            f"{document.name}: characters must list the model's symbols. Give the config.json "
            "that Coqui wrote into the run's folder."
        )
    marks = [mark for mark in coqui.marks(values).values() if mark]
    if table.get("blank"):
        return (*marks, BLANK if values.get("add_blank") else table["blank"], *letters)
    # Early versions had no such symbol, and kept a last row for the blank as Mozilla TTS did.
    return (*marks, *letters, *([BLANK] if values.get("add_blank") else []))
