"""Which of the two models a `--set` key is for."""

import difflib
import json
import logging
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from TTS import console
from TTS.config.load import BLOCKS, parse_as
from TTS.config.old_keys import RENAMED
from TTS.config.root import RootConfig
from TTS.config.schema import Config
from TTS.config.syntax import Document
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.errors import ConfigError, listing
from TTS.tasks.vocoder.job import UNUSED_DATA_KEYS

Keys = dict[str, Any]

VOCODER_PREFIX = "vocoder."
# These suit a run to its machine and its console, so they may change when a build continues.
_MACHINE_KEYS = (
    "device num_threads memory_limit_gb distributed num_loader_workers cache_path print_step "
    "tb_plot_step checkpoint save_step save_minutes keep_checkpoints"
).split()
# So may the ways around a GPU's fault or its lack of memory, which are set for one model alone.
CHANGEABLE_KEYS = [*_MACHINE_KEYS, "compute_path", "precision", "grad_accumulation"]
SHARED_KEYS = {"seed", *_MACHINE_KEYS} - {*UNUSED_DATA_KEYS}  # they go to both models

_DECIDED_BY_THE_BUILD = {
    "output_path": "is given by --out_path",
    "datasets.0.path": "is given by SOURCE",
    "voice_path": "is given by --out_path",
    "voice_config_path": "is only for another trainer's checkpoint",
    "run_eval": "must stay on, as a build is scored on its held-out clips",
}


class Settings(NamedTuple):
    """The overrides of each model's config."""

    acoustic: Keys
    vocoder: Keys


def is_among(key: str, names: Collection[str]) -> bool:
    """Whether a dotted key is one of these, or lies in the block of one."""
    return key.partition(".")[0] in names


def split_overrides(overrides: Mapping[str, Any]) -> Settings:
    """Refuses any key that its model lacks, and a value that the vocoder would refuse later."""
    vocoder_keys = _vocoder_keys()
    known = _keys_of(Config) | set(RENAMED) | set(vocoder_keys)
    if problems := [f"{key} {fault}" for key in overrides if (fault := _fault(key, known))]:
        raise ConfigError(listing("--set cannot be used:", problems))
    acoustic = {k: v for k, v in overrides.items() if not k.startswith(VOCODER_PREFIX)}
    vocoder = {k: v for k, v in acoustic.items() if is_among(k, SHARED_KEYS)}
    for key in overrides:
        if key not in acoustic:
            vocoder[vocoder_keys.get(key) or key.removeprefix(VOCODER_PREFIX)] = overrides[key]
    vocoder_config({}, vocoder)
    return Settings(acoustic, vocoder)


def vocoder_config(values: Keys, overrides: Keys) -> VocoderRunConfig:
    with console.level(logging.ERROR):  # the trainer gives its notes
        document = Document("The vocoder's config", json.loads(json.dumps(values)))
        return parse_as(VocoderRunConfig, document, overrides)


def _vocoder_keys() -> dict[str, str]:
    """From `vocoder.KEY` to its key in the vocoder's config, where a few have that prefix too."""
    own = _keys_of(VocoderRunConfig) - {"vocoder", *UNUSED_DATA_KEYS}
    return {VOCODER_PREFIX + key.removeprefix(VOCODER_PREFIX): key for key in own}


def _fault(key: str, known: set[str]) -> str | None:
    own_name = key.removeprefix(VOCODER_PREFIX)
    if reason := _DECIDED_BY_THE_BUILD.get(own_name):
        return f"{reason}. Leave it out."
    if key != own_name and is_among(own_name, ["audio", "datasets"]):
        return f"is taken from the acoustic model. Set {own_name}."
    without_indices = ".".join(part for part in key.split(".") if not part.isdecimal())
    if without_indices in known:
        return None
    close = difflib.get_close_matches(key, known, n=1, cutoff=0.8)
    if guess := VOCODER_PREFIX + key if VOCODER_PREFIX + key in known else next(iter(close), None):
        return f"is not a key. Did you mean {guess}?"
    return "is not a key. docs/config-reference.md lists them."


def _keys_of(root: type[RootConfig]) -> set[str]:
    """Every dotted key of a config, without the indices of lists."""
    keys, blocks = set(), {}
    for part in fields(root):
        section: Any = part.type
        if part.name in root.BLOCKS:
            blocks[part.name] = section
        else:
            keys |= {option.name for option in fields(section)}
    blocks |= {name: kind for name, kind in BLOCKS.items() if name in keys}
    for name, kind in blocks.items():
        keys |= {name, *(f"{name}.{option.name}" for option in fields(kind))}
    return keys
