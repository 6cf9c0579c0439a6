"""Errors that a user can act on. The command line prints them without a traceback."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from importlib.util import find_spec
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_FLAG_OR_TEXT_TO_KEEP = re.compile(
    r"""
      `[^`\n]*` | \btts\ [a-z-]+\ .*     # a command to run, in backticks or to its line's end
    | (?<![^\s(])(?P<quote>['"]).*?(?P=quote)  # a user's own text
    | (?<![^\s(])--(?P<flag>\w+)(?:(?<=--set)\ (?P<assignment>\S+=\S*[^\s.,]))?
    """,
    re.VERBOSE,
)
_a_command_is_running = False


class TTSError(Exception):
    """Base of every error that this package raises on purpose."""

    exit_status = 2


class ConfigError(TTSError):
    """A config, flag or argument cannot be used."""


class DataError(TTSError):
    """A text or audio file cannot be used."""


class CheckpointError(TTSError):
    """A checkpoint or run folder cannot be used."""


class SetupError(TTSError):
    """A program, package or model that the task needs is missing."""


class TrainingError(TTSError):
    """A run that had good input could not go on."""

    exit_status = 1


class ConnectError(TrainingError):
    """The ranks of a run cannot reach each other. One rank alone may still train."""


class BuildStopped(TTSError):
    """A signal has stopped a build, which is saved. The message says how to go on."""

    exit_status = 130


@contextmanager
def naming_flags() -> Iterator[None]:
    """While a command runs, errors keep their flags, though they pass through public functions."""
    global _a_command_is_running
    before, _a_command_is_running = _a_command_is_running, True
    try:
        yield
    finally:
        _a_command_is_running = before


def naming_arguments(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a public function. Errors are written with flags, and its caller reads its arguments."""
    arguments = inspect.signature(function).parameters

    @wraps(function)
    def public(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return function(*args, **keywords)
        except TTSError as error:
            if not _a_command_is_running:
                error.args = (_with_arguments(str(error), arguments),)
            raise

    return public


def _with_arguments(message: str, arguments: Collection[str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        name = "overrides" if match["flag"] == "set" else match["flag"]
        if name not in arguments:
            return match[0]
        return f"{match['assignment']} in `{name}`" if match["assignment"] else f"`{name}`"

    return _FLAG_OR_TEXT_TO_KEEP.sub(replacement, message)


def counted(count: float, noun: str) -> str:
    """Such as "1 minute" or "1,200 steps", rounded to whole ones."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def listing(heading: str, items: Sequence[object], limit: int = 30) -> str:
    """One message that lists several problems."""
    lines = [heading, *(f"  - {item}" for item in items[:limit])]
    if len(items) > limit:
        lines.append(f"  ... and {len(items) - limit} more")
    return "\n".join(lines)


def missing_extra(task: str, extra: str) -> SetupError:
    return SetupError(
        f"{task} needs the `{extra}` extra. In the project's folder, run: "
        f'pip install ".[{extra}]"'  # Every shell takes double quotes.
    )


def require_trainer(task: str, packages: Sequence[str] = ("torch", "librosa")) -> None:
    """Refuse a task that is beyond the speaking install, which lacks these packages."""
    if missing := [name for name in packages if not find_spec(name)]:
        raise SetupError(
            f"{task} needs the trainer, and this install lacks its {' and '.join(missing)}. "
            "In the project's folder, run: pip install ."
        )
