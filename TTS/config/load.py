"""Plain values to a checked `Config`. All problems are reported in one message."""

import copy
import difflib
import json
import logging
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import pydantic

from TTS.config import coqui, old_keys, rules
from TTS.config.root import RootConfig
from TTS.config.schema import (
    AUDIO_PRESETS,
    Characters,
    Config,
    DatasetConfig,
    DistributedConfig,
    StyleConfig,
)
from TTS.config.syntax import Document, carry_batch_size_into_schedule, read_document
from TTS.errors import ConfigError, listing

log = logging.getLogger(__name__)

Root = TypeVar("Root", bound=RootConfig)

_IS_A_LITERAL = re.compile(r"true|false|null|-?[\d.]+(e-?\d+)?")

BLOCKS: dict[str, Any] = {
    "characters": Characters,
    "distributed": DistributedConfig,
    "datasets": DatasetConfig,
    "gst": StyleConfig,
}


@dataclass(frozen=True)
class Parsed(Generic[Root]):
    """A config, and what its reader should be told. One that we stored has been told already."""

    config: Root
    notes: list[str]
    warnings: list[str]

    def announced(self) -> Root:
        for warning in self.warnings:
            log.warning("%s", warning)
        for note in self.notes:
            log.info("%s", note)
        return self.config


def parse(
    root: type[Root],
    source: Document | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    name: str = "config",
) -> Parsed[Root]:
    """The config of any task, whose sections are the fields of the dataclass `root`.

    `source` is a file's content, or plain values, which messages then call `name`.
    """
    if not isinstance(source, Document):
        source = Document(name, json.loads(json.dumps(source, default=str)))
    return _Reader(source, overrides or {}).config(root)


def unknown_keys(root: type[RootConfig], overrides: Mapping[str, Any]) -> dict[str, str | None]:
    """The keys among these that the config lacks, each with the one that may have been meant."""
    reader = _Reader(Document("config", {}), overrides)
    with suppress(ConfigError):  # Whether the values suit each other is for the whole config.
        reader.config(root)
    return reader.unknown


def load_config(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config file. `overrides` maps dotted keys to values, as `--set` does."""
    document = read_document(Path(path))
    if coqui.is_plainly_coqui(document.values):
        document = coqui.in_our_keys(document, for_its_weights=False)
    return parse(Config, document, overrides).announced()


def parse_config(values: Mapping[str, Any], overrides: Mapping[str, Any] | None = None) -> Config:
    return parse(Config, values, overrides).announced()


def parse_overrides(assignments: Sequence[str]) -> dict[str, Any]:
    """`key=VALUE` strings, where VALUE is JSON or a bare string."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise ConfigError(f"--set {assignment}: write it as key=VALUE.")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            value = text
        is_name = key.endswith(("path", "name", "_file", "description", "speaker", "_test"))
        is_name = is_name or key.startswith("credits.")
        overrides[key.strip()] = text if is_name and isinstance(value, int | float) else value
    return overrides


def override_text(key: str, value: Any) -> str:
    """What `--set` reads as this value. Strings go bare if they can, as shells differ on quotes."""
    bare = f"{key}={value}"
    if isinstance(value, str) and parse_overrides([bare]) == {key: value}:
        return bare
    return f"{key}={json.dumps(value, ensure_ascii=False)}"


def _with_preset(audio: Any) -> Any:
    name = audio.get("preset") if isinstance(audio, dict) else None
    return AUDIO_PRESETS.get(name, {}) | audio if isinstance(name, str) else audio


@cache
def _adapter(option: Field[Any]) -> pydantic.TypeAdapter[Any]:
    checked: Any = Annotated[option.type, pydantic.Field(**option.metadata["bounds"])]
    return pydantic.TypeAdapter(checked, config={"strict": True, "allow_inf_nan": False})


class _Reader:
    """Checks one document against the schema, and collects its problems with their lines."""

    def __init__(self, document: Document, overrides: Mapping[str, Any]) -> None:
        self.document = document
        self.overrides = json.loads(json.dumps(dict(overrides), default=str))
        self.problems = list(document.problems)
        self.failed: set[str] = set()
        self.warnings: list[str] = []
        self.unknown: dict[str, str | None] = {}

    def config(self, root: type[Root]) -> Parsed[Root]:
        values = copy.deepcopy(self.document.values)
        for key, value in self.overrides.items():
            self._override(values, key, value)
        carry_batch_size_into_schedule(values, self.overrides)
        if root is not Config and values.pop("model", root.KIND) != root.KIND:
            self._problem("model", f'must be "{root.KIND}" here.')
        translation = old_keys.translate(values)
        for key, message in translation.problems:
            self._problem(key, message)
        self.root: type[RootConfig] = root
        values["audio"] = _with_preset(values.get("audio", {}))
        kinds = {part.name: part.type for part in fields(root)}
        blocks = {name: values.pop(name, {}) for name in root.BLOCKS}
        sections = {n: self._take(kind, values, "") for n, kind in kinds.items() if n not in blocks}
        sections |= {name: self._block(kinds[name], block, name) for name, block in blocks.items()}
        config = root(**sections)
        self._unknown(values, "", config.to_dict())
        for key, message in rules.conflicts(config):
            if not self.failed & {key, "r"}:  # a refused value was replaced by its default
                self._problem(key, message)
        if self.problems:
            raise ConfigError(listing(f"{self.document.name} cannot be used:", self.problems))
        notes = [f"{self.document.name}: {note}" for note in translation.notes]
        switched_off = rules.idle_keys(config) if isinstance(config, Config) else ()
        if idle := [*translation.idle, *switched_off]:
            notes.append(f"These keys have no effect: {', '.join(idle)}.")
        return Parsed(config, notes, self.warnings)

    def _where(self, key: str) -> str:
        if any(f"{key}.".startswith(f"{given}.") for given in self.overrides):
            return "--set"
        line = self.document.lines.get(key)
        return f"{self.document.name}:{line}" if line else self.document.name

    def _problem(self, key: str, message: str) -> None:
        self.problems.append(f"{self._where(key)}: {key} {message}")

    def _override(self, values: Any, dotted: str, value: Any) -> None:
        parts = dotted.split(".")
        for depth, part in enumerate(parts):
            slot: str | int = part
            if isinstance(values, list) and part.isdecimal() and int(part) <= len(values):
                slot = int(part)
                if slot == len(values):
                    values.append(None)
            elif isinstance(values, dict):
                values.setdefault(part, None)
            else:
                owner = ".".join(parts[:depth])
                self._problem(dotted, f"cannot be set: {owner} has no entry {part!r}.")
                return
            if depth == len(parts) - 1:
                values[slot] = copy.deepcopy(value)
            elif values[slot] is None:
                values[slot] = [] if parts[depth + 1].isdecimal() else {}
            values = values[slot]

    def _block(self, kind: Any, values: Any, key: str) -> Any:
        if not isinstance(values, dict):
            self._problem(key, "must be a block of keys in { }.")
            return kind()
        block = self._take(kind, values, f"{key}.")
        self._unknown(values, f"{key}.", [option.name for option in fields(kind)])
        return block

    def _take(self, kind: Any, values: dict[str, Any], prefix: str) -> Any:
        """Build one section, removing its keys from `values`."""
        given = [option for option in fields(kind) if option.name in values]
        return kind(**{o.name: self._value(o, values.pop(o.name), prefix + o.name) for o in given})

    def _value(self, option: Field[Any], value: Any, key: str) -> Any:
        if key == "datasets" and isinstance(value, list):
            return tuple(self._block(BLOCKS[key], v, f"{key}.{i}") for i, v in enumerate(value))
        if key in BLOCKS:
            if key == "datasets":
                self._problem(key, "must be a list of blocks: [{ ... }].")
            elif value is not None:
                return self._block(BLOCKS[key], value, key)
            return option.default
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)  # 1e4 steps
        if value == "" and option.default is None:
            return None
        try:
            value = _adapter(option).validate_json(json.dumps(value))
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            at = "".join(f"[{index}]" for index in first["loc"] if isinstance(index, int))
            wanted = first["msg"].replace("Input should be", "It must be")
            if isinstance(value, str) and _IS_A_LITERAL.fullmatch(value):
                wanted += ", without quotes"
            shown = json.dumps(value, ensure_ascii=False)[:80]
            self._problem(key, f"is {shown}. {f'At {at}: ' if at else ''}{wanted}.")
            self.failed.add(key)
            return option.default
        if not isinstance(value, str):
            return value
        is_path = option.metadata["path"] or option.name.startswith("meta_file")
        if is_path and any(character < " " for character in value):
            self._problem(key, f"is {value!r}: a backslash became a control character. Use /.")
        elif option.metadata["path"] and value:
            return os.path.abspath(os.path.expanduser(value))
        return value

    def _unknown(self, values: dict[str, Any], prefix: str, known: Collection[str]) -> None:
        old = [*old_keys.RENAMED, *old_keys.NO_EFFECT]
        names = [*known, *(k.removeprefix(prefix) for k in old if k.startswith(prefix))]
        homes: dict[str, str] = {}
        for part in fields(self.root):
            section: Any = part.type
            block = f"{part.name}." if part.name in self.root.BLOCKS else ""
            homes |= {option.name: block + option.name for option in fields(section)}
        for name in values:
            key = prefix + name
            close = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.8)
            self.unknown[key] = homes.get(name) or (prefix + close[0] if close else None)
            if name in homes:
                self._problem(key, f"is in the wrong block. Did you mean {homes[name]}?")
            elif close:
                self._problem(key, f"is not a key. Did you mean {prefix}{close[0]}?")
            else:
                self.warnings.append(f"{self._where(key)}: {key} is not a key, and has no effect.")
