"""Which of the two models a `--set` key is for."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from TTS.config.load import parse, unknown_keys
from TTS.config.schema import Config
from TTS.config.sections.vocoder import VocoderConfig
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.errors import ConfigError, listing
from TTS.plan.machine import Keys
from TTS.plan.vocoder import UNUSED_DATA_KEYS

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
    "held_out_clips": "is written by the build, unless datasets.0.meta_file_val names a list",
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
    acoustic = {k: v for k, v in overrides.items() if not k.startswith(VOCODER_PREFIX)}
    own = {_in_the_vocoders_config(k): v for k, v in overrides.items() if k not in acoustic}
    problems = [f"{key} {reason}" for key in overrides if (reason := _why_it_is_not_free(key))]
    for key, meant in unknown_keys(Config, acoustic).items():
        is_the_vocoders = not unknown_keys(VocoderRunConfig, {_in_the_vocoders_config(key): None})
        problems.append(_not_a_key(key, _with_prefix(key) if is_the_vocoders else meant))
    for key, meant in unknown_keys(VocoderRunConfig, own).items():
        problems.append(_not_a_key(_with_prefix(key), meant and _with_prefix(meant)))
    if problems:
        raise ConfigError(listing("--set cannot be used:", problems))
    vocoder = {key: value for key, value in acoustic.items() if is_among(key, SHARED_KEYS)} | own
    parse(VocoderRunConfig, {}, vocoder, "The vocoder's config")
    return Settings(acoustic, vocoder)


def _in_the_vocoders_config(key: str) -> str:
    """There, only the keys of the network itself have the prefix."""
    name = key.removeprefix(VOCODER_PREFIX)
    in_the_block = name in {option.name for option in fields(VocoderConfig)}
    return VOCODER_PREFIX + name if in_the_block else name


def _with_prefix(key: str) -> str:
    return VOCODER_PREFIX + key.removeprefix(VOCODER_PREFIX)


def _not_a_key(key: str, meant: str | None) -> str:
    hint = f"Did you mean {meant}?" if meant else "docs/config-reference.md lists them."
    return f"{key} is not a key. {hint}"


def _why_it_is_not_free(key: str) -> str | None:
    name = key.removeprefix(VOCODER_PREFIX)
    if reason := _DECIDED_BY_THE_BUILD.get(name):
        return f"{reason}. Leave it out."
    if key != name and is_among(name, ["audio", "datasets", *UNUSED_DATA_KEYS]):
        return f"is only for the acoustic model. Set {name}."
    return None
