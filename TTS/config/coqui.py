"""A config of Coqui TTS, in our keys."""

import logging
import math
from dataclasses import fields, replace
from typing import Any

from TTS.config.schema import AudioConfig, Config, DatasetConfig, StyleConfig
from TTS.config.syntax import Document
from TTS.errors import ConfigError, listing

log = logging.getLogger(__name__)

Keys = dict[str, Any]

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
_OWN_KEYS = ("lr_scheduler", "optimizer_params", "dashboard_logger", "distributed_backend")
_FURTHER_KEYS = ("distributed_url", "phonemizer", "max_text_len", "lr_scheduler_params")
_OWN_TABLE_KEYS = ("characters_class", "is_sorted", "is_unique", "blank")
_OPTIMIZERS = {"RAdam": "radam", "AdamW": "adamw", "Adam": "adamw"}
_MARKS = {"pad": "<PAD>", "eos": None, "bos": None}  # with Coqui's defaults


def _block(values: Keys, key: str) -> Keys:
    block = values.get(key)
    return block if isinstance(block, dict) else {}


def _has_its_table(values: Keys) -> bool:
    return any(key in _block(values, "characters") for key in _OWN_TABLE_KEYS)


def is_coqui(values: Keys) -> bool:
    """For the config of another trainer's checkpoint, which is either Coqui's or Mozilla's."""
    return _has_its_table(values) or any(key in values for key in _OWN_KEYS)


def is_plainly_coqui(values: Keys) -> bool:
    """For any config. One key alone, such as `lr_scheduler`, may be a slip for one of ours."""
    return _has_its_table(values) or sum(key in values for key in _OWN_KEYS + _FURTHER_KEYS) > 1


def marks(values: Keys) -> dict[str, str]:
    """Its pad, eos and bos symbols. An empty one has no row in its table."""
    table = _block(values, "characters")
    return {name: table.get(name, default) or "" for name, default in _MARKS.items()}


def letters(values: Keys) -> list[str]:
    """The symbols of its table that follow the marks, in the order of their ids."""
    table = _block(values, "characters")
    # Its older configs list the phonemes under a key of their own.
    listed = (values.get("use_phonemes") and table.get("phonemes")) or table.get("characters")
    symbols = list(str(listed or ""))
    if table.get("is_unique", table.get("unique", True)):
        symbols = list(dict.fromkeys(symbols))
    if table.get("is_sorted", True):
        symbols.sort()
    return symbols + list(str(table.get("punctuations") or ""))


def in_our_keys(document: Document, *, for_its_weights: bool) -> Document:
    """Weights need Coqui's own reading of text. A new model gets today's, and its optimiser."""
    values = document.values
    if refused := _unsupported(values, for_its_weights):
        heading = f"{document.name} needs what is not supported. Use Coqui for it:"
        raise ConfigError(listing(heading, refused))
    ours, unused = _top_level(values)
    ours |= {"audio": _audio(values), "gst": _style(values), "datasets": _datasets(values)}
    ours |= _speakers(values, ours) | _text(values)
    if not ours["use_speaker_embedding"]:
        ours.pop("speaker_embedding_dim", None)
    if not ours.get("double_decoder_consistency"):
        ours.pop("ddc_r", None)
    if for_its_weights:
        ours |= {"text_rules": _text_rules(values), "phoneme_stress": True}
    else:
        optimizer, used = _optimizer(values)
        ours, unused = ours | optimizer, [key for key in unused if key not in used]
        settings = _block(values, "optimizer_params").keys() - {"weight_decay"}
        unused += [f"optimizer_params.{key}" for key in sorted(settings) if "wd" in optimizer]
    audio = _block(values, "audio")
    unused += [f"audio.{key}" for key in audio if audio[key] and key not in ours["audio"]]
    names = ", ".join(unused) or "none"
    log.info("%s is Coqui's. These of its keys have no effect: %s.", document.name, names)
    return replace(document, values=ours)


def _unsupported(values: Keys, for_its_weights: bool) -> list[str]:
    audio, phonemizer = _block(values, "audio"), values.get("phonemizer")
    other_phonemes = for_its_weights and values.get("use_phonemes") and phonemizer != "espeak"
    found = {
        "use_capacitron_vae": values.get("use_capacitron_vae"),
        f"phonemizer {phonemizer!r}; only espeak is": other_phonemes,
        "audio.do_rms_norm": audio.get("do_rms_norm"),
        "audio.do_amp_to_db_mel false": audio.get("do_amp_to_db_mel") is False,
    }
    return [name for name, present in found.items() if present]


def _top_level(values: Keys) -> tuple[Keys, list[str]]:
    """The keys that mean here what they meant there, and the names of the others that are set."""
    known = {*Config().to_dict(), *_RENAMED} - set(_FALSE_FRIENDS)
    ours, unused = {}, []
    for key, value in values.items():
        if key in known and value is not None and value != math.inf:
            ours[_RENAMED.get(key, key)] = value
        elif key not in known and value and key != "characters":
            unused.append(key)
    return ours, unused


def _known(kind: Any, block: Keys) -> Keys:
    names = {option.name for option in fields(kind)}
    return {key: value for key, value in block.items() if key in names}


def _audio(values: Keys) -> Keys:
    theirs = _block(values, "audio")
    audio = _known(AudioConfig, theirs) | {"log_floor": 1e-8}
    if audio.get("hop_length") is None:
        audio |= {key: value for key, value in theirs.items() if key.endswith("_ms")}
    return audio


def _style(values: Keys) -> Keys:
    theirs = _block(values, "gst")
    tokens = theirs.get("gst_num_style_tokens")
    return _known(StyleConfig, theirs) | ({} if tokens is None else {"gst_style_tokens": tokens})


def _their_datasets(values: Keys) -> list[Keys]:
    datasets = values.get("datasets") or []
    if not isinstance(datasets, list) or not all(isinstance(item, dict) for item in datasets):
        raise ConfigError("datasets must be a list of blocks: [{ ... }].")
    return datasets


def _datasets(values: Keys) -> list[Keys]:
    return [
        _known(DatasetConfig, dataset)
        | {"name": dataset.get("formatter") or dataset.get("name") or "ljspeech"}
        for dataset in _their_datasets(values)
    ]


def _speakers(values: Keys, ours: Keys) -> Keys:
    has_vectors = values.get("use_speaker_embedding") or values.get("use_d_vector_file")
    keys: Keys = {"use_speaker_embedding": bool(has_vectors)}
    if isinstance(files := ours.get("external_speaker_embedding_file"), list) and len(files) == 1:
        keys["external_speaker_embedding_file"] = files[0]
    return keys


def _text(values: Keys) -> Keys:
    keys: Keys = {"use_phonemes": values.get("use_phonemes") or False}
    if values.get("phoneme_language") == "en":
        keys["phoneme_language"] = "en-us"
    if _block(values, "characters") and not all(marks(values).values()):
        keys["characters"] = marks(values) | {"characters": "".join(letters(values)) or None}
    return keys


def _text_rules(values: Keys) -> str:
    """Version 0.28, the first with a `languages` key, expands only text that is marked English."""
    languages = [str(dataset.get("language")) for dataset in _their_datasets(values)]
    marked_english = any(language.split("-")[0] == "en" for language in languages)
    return "coqui" if "languages" in values and not marked_english else "coqui_0.27"


def _optimizer(values: Keys) -> tuple[Keys, set[str]]:
    """Our keys, and those of its keys that they stand for."""
    keys: Keys = {}
    used = set()
    if name := _OPTIMIZERS.get(str(values.get("optimizer"))):
        keys["optimizer"] = name
        used.add("optimizer")
    if (decay := _block(values, "optimizer_params").get("weight_decay")) is not None:
        keys["wd"] = decay
        used.add("optimizer_params")
    # By default Coqui moves its scheduler once an epoch, which no schedule here does.
    if values.get("lr_scheduler") == "NoamLR" and values.get("scheduler_after_epoch") is False:
        warmup = _block(values, "lr_scheduler_params").get("warmup_steps", 4000)
        keys |= {"noam_schedule": True, "warmup_steps": warmup}
        used |= {"lr_scheduler", "lr_scheduler_params"}
    return keys, used
