"""A Coqui config in our keys, and the symbol table that it describes."""

import logging
import math
from dataclasses import fields
from typing import Any

from TTS.config.load import BLOCKS
from TTS.config.schema import AudioConfig, Config
from TTS.errors import ConfigError, listing
from TTS.text.symbols import BLANK

log = logging.getLogger(__name__)

_RENAMED = {
    "attention_win": "windowing",
    "use_d_vector_file": "use_external_speaker_embedding_file",
    "d_vector_file": "external_speaker_embedding_file",
    "min_text_len": "min_seq_len",
    "max_text_len": "max_seq_len",
    "plot_step": "tb_plot_step",
    "model_param_stats": "tb_model_param_stats",
    "save_checkpoints": "checkpoint",
    "training_seed": "seed",
}
# Spelt as ours, but with another meaning, or none.
_FALSE_FRIENDS = ("windowing", "characters", "optimizer", "precision", "eval_split_size")
_SPECIALS = ("pad", "eos", "bos", "blank")


def is_coqui(values: dict[str, Any]) -> bool:
    return any(key in values for key in ("lr_scheduler", "optimizer_params", "dashboard_logger"))


def _known(kind: Any, values: Any) -> dict[str, Any]:
    names = {option.name for option in fields(kind)}
    return {key: value for key, value in dict(values or {}).items() if key in names}


def _unsupported(values: dict[str, Any]) -> list[str]:
    audio = values.get("audio") or {}
    found = {
        "use_capacitron_vae": values.get("use_capacitron_vae"),
        f"phonemizer {values.get('phonemizer')!r}; only espeak is": values.get("use_phonemes")
        and values.get("phonemizer") != "espeak",
        "audio.do_rms_norm": audio.get("do_rms_norm"),
        "audio.do_amp_to_db_mel false": audio.get("do_amp_to_db_mel") is False,
    }
    return [name for name, present in found.items() if present]


def translate(values: dict[str, Any], name: object) -> dict[str, Any]:
    if refused := _unsupported(values):
        raise ConfigError(
            listing(f"{name} needs what is not supported. Use Coqui for it:", refused)
        )
    known, unused = Config().to_dict(), []
    ours: dict[str, Any] = {}
    for key, value in values.items():
        unset = value is None or value == math.inf
        if key in _RENAMED or (key in known and key not in _FALSE_FRIENDS):
            ours |= {} if unset else {_RENAMED.get(key, key): value}
        elif value and key != "characters":
            unused.append(key)
    ours["audio"] = _known(AudioConfig, values.get("audio")) | {"log_floor": 1e-8}
    if ours["audio"].get("hop_length") is None:
        ours["audio"] |= {
            k: v for k, v in dict(values.get("audio") or {}).items() if k.endswith("_ms")
        }
    ours["gst"] = _known(BLOCKS["gst"], values.get("gst"))
    if (tokens := dict(values.get("gst") or {}).get("gst_num_style_tokens")) is not None:
        ours["gst"]["gst_style_tokens"] = tokens
    ours["datasets"] = [
        _known(BLOCKS["datasets"], dataset)
        | {"name": dataset.get("formatter") or dataset.get("name") or "ljspeech"}
        for dataset in values.get("datasets") or ()
    ]
    if isinstance(files := ours.get("external_speaker_embedding_file"), list) and len(files) == 1:
        ours["external_speaker_embedding_file"] = files[0]
    ours["use_speaker_embedding"] = bool(
        values.get("use_speaker_embedding") or values.get("use_d_vector_file")
    )
    for key, needed in (
        ("speaker_embedding_dim", "use_speaker_embedding"),
        ("ddc_r", "double_decoder_consistency"),
    ):
        if not ours.get(needed):
            ours.pop(key, None)
    log.info(
        "%s is Coqui's. These of its keys have no effect: %s.", name, ", ".join(unused) or "none"
    )
    return ours | {"text_rules": "coqui", "phoneme_stress": True}


def symbols(values: dict[str, Any], name: object) -> tuple[str, ...]:
    """Its four special rows, its characters, then its punctuation."""
    table = values.get("characters") or {}
    if not all(table.get(key) for key in (*_SPECIALS[:3], "characters")) or table.get("vocab_dict"):
        raise ConfigError(
            f"{name}: characters must list pad, eos, bos and characters. Give the config.json "
            "that Coqui wrote into the run's folder."
        )
    letters = table["characters"]
    if values.get("use_phonemes") and table.get("phonemes"):  # its older configs
        letters = table["phonemes"]
    letters = list(dict.fromkeys(letters) if table.get("is_unique") else letters)
    blank = [BLANK if values.get("add_blank") else table["blank"]] if table.get("blank") else []
    return (
        *(table[key] for key in _SPECIALS[:3]),
        *blank,
        *(sorted(letters) if table.get("is_sorted", True) else letters),
        *(table.get("punctuations") or ""),
    )
