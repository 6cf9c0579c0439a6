"""What a build was asked to make, and whether a later command asks for the same."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from TTS import base_voice
from TTS.building.settings import CHANGEABLE_KEYS, VOCODER_PREFIX, is_among
from TTS.config.load import override_text
from TTS.languages import espeak_name
from TTS.system.shell import command_line

_WORDS = {base_voice.NAME, base_voice.NO_VOICE}


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `tts build`, but for the folder and the limit. Paths are absolute."""

    sources: list[str]
    language: str | None = None
    text_file: str | None = None
    # Once a build has begun, this is "base" or a path, or None if it began from nothing.
    finetune_path: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)  # as from `--set`

    @classmethod
    def of(
        cls,
        sources: Sequence[str | Path],
        language: str | None,
        text_file: str | Path | None,
        finetune_path: str | Path | None,
        overrides: Mapping[str, Any],
    ) -> "Request":
        """From a user's arguments, in the form in which a ledger stores and compares them."""
        return cls(
            sources=[str(Path(source).resolve()) for source in sources],
            language=language,
            text_file=str(Path(text_file).resolve()) if text_file else None,
            finetune_path=_named_start(finetune_path) if finetune_path else None,
            overrides=json.loads(json.dumps(dict(overrides), default=str)),
        )

    @property
    def is_from_the_base(self) -> bool:
        return self.finetune_path == base_voice.NAME

    def command(self, folder: Path, max_minutes: float | None) -> str:
        """The command line that asks for this."""
        words = ["tts", "build", *self.sources, "--out_path", str(folder)]
        words += ["--max_minutes", f"{max_minutes:g}"] if max_minutes else []
        for flag in ("language", "text_file", "finetune_path"):
            words += [f"--{flag}", value] if (value := getattr(self, flag)) else []
        for key, value in self.overrides.items():
            words += ["--set", override_text(key, value)]
        return command_line(*words)

    def after(self, earlier: "Request") -> "Request":
        """What a later command leaves out stays as it was given."""
        is_as_before = self.finetune_path in (None, base_voice.NO_VOICE)
        return replace(
            self,
            language=self.language or earlier.language,
            finetune_path=earlier.finetune_path if is_as_before else self.finetune_path,
            overrides=earlier.overrides | self.overrides,
        )

    def conflicts(self, earlier: "Request", language: str, *, vocoder_has_begun: bool) -> list[str]:
        """The arguments that contradict those on which the training so far depends.

        `language` is the voice's. The sources are not among them, since recordings are known by
        their sound, wherever they lie.
        """
        names = []
        if self.language not in (None, earlier.language) and espeak_name(self.language) != language:
            names.append("--language")
        began_from = earlier.finetune_path or base_voice.NO_VOICE
        are_paths = not {began_from, self.finetune_path} & _WORDS
        has_moved = are_paths and not Path(began_from).exists()
        if self.finetune_path not in (None, began_from) and not has_moved:
            names.append("--finetune_path")
        for key, value in self.overrides.items():
            is_unused_so_far = key.startswith(VOCODER_PREFIX) and not vocoder_has_begun
            is_as_before = key in earlier.overrides and earlier.overrides[key] == value
            if not (_is_changeable(key) or is_unused_so_far or is_as_before):
                names.append(f"--set {key}")
        return names


def _named_start(given: str | Path) -> str:
    is_a_word = any(base_voice.is_the_word(given, word) for word in _WORDS)
    return str(given) if is_a_word else str(Path(given).resolve())


def _is_changeable(key: str) -> bool:
    return is_among(key.removeprefix(VOCODER_PREFIX), CHANGEABLE_KEYS)
