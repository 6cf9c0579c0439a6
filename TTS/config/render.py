"""A config as a commented file, and the schema as its reference page."""

import json
from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass
from typing import Any, Literal, get_args, get_origin

from TTS.config.load import BLOCKS
from TTS.config.root import RootConfig
from TTS.config.schema import SIZES, Config, Widths
from TTS.config.sections.vocoder import ServedVoice, VocoderConfig

_TABLE_HEAD = ("| Key | Default | Meaning |", "|---|---|---|")
_ALWAYS_SHOWN = ("phoneme_language", "sample_rate", "model_size", "use_speaker_embedding", "epochs")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def commented(config: RootConfig, *, defaults: bool = True) -> str:
    """Every key, or every changed one, with its meaning. Loading the result gives `config` back."""
    values = config.to_dict()
    if not defaults:
        values["datasets"] = [{k: v for k, v in d.items() if v} for d in values["datasets"]]
    lines = [] if isinstance(config, Config) else [f'\n    "model": {_json(config.KIND)},']
    for part in fields(config):
        section = getattr(config, part.name)
        in_block = part.name in config.BLOCKS
        source, indent = (values[part.name], " " * 8) if in_block else (values, " " * 4)
        body = [
            f'{indent}"{o.name}": {_json(source[o.name])},  // {o.metadata["doc"].replace("`", "")}'
            for o in fields(section)
            if defaults or getattr(section, o.name) != o.default or o.name in _ALWAYS_SHOWN
        ]
        lines += [f"\n    // {section.__doc__.upper()}"] if body else []
        lines += [f'    "{part.name}": {{', *body, "    },"] if in_block and body else body
    return "{" + "\n".join(lines) + "\n}\n"


def _choices(option: Field[Any]) -> str:
    literals = [t for t in (option.type, *get_args(option.type)) if get_origin(t) is Literal]
    names = [f"`{name}`" for literal in literals for name in get_args(literal)]
    return f" One of {', '.join(names)}." if len(names) > 1 else ""


def _rows(kind: Any, prefix: str) -> Iterator[str]:
    for option in fields(kind):
        default = "" if is_dataclass(option.default) else f"`{_json(option.default)}`"
        if option.name in Widths._fields:
            default = " / ".join(str(getattr(size, option.name)) for size in SIZES.values())
        meaning = option.metadata["doc"] + _choices(option)
        yield f"| `{prefix}{option.name}` | {default} | {meaning} |"
        if not prefix and option.name in BLOCKS:
            index = "N." if option.name == "datasets" else ""
            yield from _rows(BLOCKS[option.name], f"{option.name}.{index}")


def reference() -> str:
    """The Markdown of docs/config-reference.md."""
    lines = [
        "# Config reference",
        "",
        "Written from `TTS/config/schema.py` by `make docs`. Widths show their values for the",
        "standard / small / tiny model. [Configs](config.md) has the syntax.",
    ]
    for part in fields(Config):
        lines += ["", f"## {part.type.__doc__}", "", *_TABLE_HEAD]
        lines += _rows(part.type, f"{part.name}." if part.name in Config.BLOCKS else "")
    lines += [
        "",
        "## Vocoder",
        "",
        "For [`tts train-vocoder`](vocoder.md) alone.",
        "",
        *_TABLE_HEAD,
    ]
    lines += [*_rows(VocoderConfig, "vocoder."), *_rows(ServedVoice, "")]
    return "\n".join(lines) + "\n"
