"""Commented JSON text to plain values, with errors placed in the original file."""

import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from TTS.config.old_keys import NO_EFFECT
from TTS.errors import ConfigError, DataError
from TTS.files import read_text

MAX_BYTES = 2**20
MAX_DEPTH = 16
RECIPES = ("small", "standard", "vocoder")  # in recipes/, for the key `extends`
# commentjson's time grows with the square of a list's length: a minute for 20,000 items.
_MOST_COMMAS_FOR_COMMENTJSON = 1000

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|#[^\n]*|[{}\[\]:,]')


@dataclass(frozen=True)
class Document:
    """A config file that has been parsed, but not yet checked against the schema."""

    name: str
    values: dict[str, Any]
    lines: dict[str, int] = field(default_factory=dict)  # dotted key -> line
    problems: list[str] = field(default_factory=list)


def read_document(path: Path) -> Document:
    try:
        text = read_text(path, max_bytes=MAX_BYTES)
    except DataError as error:
        raise ConfigError(str(error)) from None
    text = _join_continued_lines(text)
    lines, problems = _locate_keys(text, path)
    values = _parse(text, path)
    if not isinstance(values, dict):
        raise ConfigError(f"{path}:1: a config is one object. Put its keys inside {{ }}.")
    if "extends" in values:
        if (name := values.pop("extends")) not in RECIPES:
            raise ConfigError(
                f"{path}:{lines['extends']}: extends is {json.dumps(name)}. Name one of the "
                f"recipes: {', '.join(RECIPES)}."
            )
        values = laid_over(read_recipe(name), values)
    return Document(str(path), values, lines, problems)


def read_recipe(name: str) -> dict[str, Any]:
    with as_file(files("TTS.config") / "recipes" / f"{name}.json") as path:
        return read_document(path).values


def laid_over(recipe: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A file's own keys over those of its recipe, within blocks too."""
    values = recipe | own
    for key, block in recipe.items():
        if isinstance(block, dict) and isinstance(own.get(key), dict):
            values[key] = block | own[key]
    carry_batch_size_into_schedule(values, own)
    return values


def carry_batch_size_into_schedule(values: dict[str, Any], later_keys: Mapping[str, Any]) -> None:
    """A schedule has its own batch sizes, which must not outvote one that is given after it."""
    rows, size = values.get("gradual_training"), later_keys.get("batch_size")
    if isinstance(size, int) and "gradual_training" not in later_keys and isinstance(rows, list):
        values["gradual_training"] = [
            [*row[:2], size] if isinstance(row, list) and len(row) == 3 else row for row in rows
        ]


def _join_continued_lines(text: str) -> str:
    """Delete backslash-newline as Mozilla TTS did, keeping later lines at their numbers."""
    lines, pending, joined = [], "", 0
    for line in text.split("\n"):
        whole = pending + line
        in_comment = any(token[0] in "/#" for token in _TOKEN.findall(whole))
        if line.endswith("\\") and not in_comment:
            pending, joined = whole[:-1], joined + 1
        else:
            lines += [whole, *[""] * joined]
            pending, joined = "", 0
    return "\n".join([*lines, pending] if pending else lines)


def _locate_keys(text: str, path: Path) -> tuple[dict[str, int], list[str]]:
    """The line of each dotted key, and a message for each key that is given twice."""
    lines: dict[str, int] = {}
    problems = []
    trail: list[str | int] = []
    last_string, line, position = "", 1, 0
    for match in _TOKEN.finditer(text):
        line += text.count("\n", position, match.start())
        position, token = match.start(), match.group()
        if token in "{[":
            trail.append("" if token == "{" else 0)
            if len(trail) > MAX_DEPTH:
                raise ConfigError(f"{path}:{line}: nested over {MAX_DEPTH} deep. Check brackets.")
        elif token in "}]":
            del trail[-1:]
        elif token == "," and trail and isinstance(trail[-1], int):
            trail[-1] += 1
        elif token == ":" and trail:
            trail[-1] = last_string
            key = ".".join(map(str, trail))
            if key in lines and key not in NO_EFFECT:  # Mozilla TTS added some to each copy
                problems.append(f"{path}:{line}: {key} is also on line {lines[key]}. Keep one.")
            lines[key] = line
        elif token[0] == '"':
            last_string = token[1:-1]
    return lines, problems


def _parse(text: str, path: Path) -> Any:
    """commentjson reads configs, as in Mozilla TTS. Where it fails or is absent, `json` does."""
    if text.count(",") <= _MOST_COMMAS_FOR_COMMENTJSON:
        # It passes on errors of several libraries, and most of them have lost their position.
        with suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of its parser's imports
            import commentjson

            return commentjson.loads(text)
    return _parse_without_comments(text, path)


def _parse_without_comments(text: str, path: Path) -> Any:
    """Blank comments and trailing commas in place, so that `json` gives a fault's true position."""
    text = _TOKEN.sub(lambda m: " " * len(m[0]) if m[0][0] in "/#" else m[0], text)
    text = re.sub(
        r'"(?:[^"\\\n]|\\.)*"|,(?=\s*[}\]])', lambda m: " " if m[0] == "," else m[0], text
    )
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 6]
        if not text.strip():
            remedy = "The file is empty; `tts init FOLDER` writes a config."
        elif rest.startswith("```"):
            remedy = "Remove the lines of backticks."
        elif "escape" in error.msg:
            remedy = "Write paths with / or with doubled backslashes."
        elif rest.startswith("/*"):
            remedy = "Comments start with //."
        elif rest[:1] in tuple("“”„‘’'"):
            remedy = 'Use straight double quotes (").'
        elif rest.startswith(("True", "False", "None")):
            remedy = "Write true, false or null."
        elif "','" in error.msg:
            remedy = "Is a comma or a closing bracket missing before this?"
        else:
            remedy = "Correct the JSON here."
        raise ConfigError(f"{path}:{error.lineno}:{error.colno}: {error.msg}. {remedy}") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}. Correct the JSON.") from None
