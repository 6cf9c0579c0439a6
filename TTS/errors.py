"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Sequence
from importlib.util import find_spec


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
