"""What a build was asked to make, and whether a later command asks for the same."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from TTS.build.settings import CHANGEABLE_KEYS, VOCODER_PREFIX, is_among
from TTS.config.load import override_text
from TTS.system.shell import command_line


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `tts build`, but for the folder and the limit. Paths are absolute."""

    sources: list[str]
    language: str | None = None
    text_file: str | None = None
    finetune_path: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)  # as from `--set`

    def command(self, folder: Path, max_minutes: float | None) -> str:
        """The command line that asks for this."""
        words = ["tts", "build", *self.sources, "--out_path", str(folder)]
        words += ["--max_minutes", f"{max_minutes:g}"] if max_minutes else []
        for flag in ("language", "text_file", "finetune_path"):
            words += [f"--{flag}", value] if (value := getattr(self, flag)) else []
        for key, value in self.overrides.items():
            words += ["--set", override_text(key, value)]
        return command_line(*words)

    def differences(self, earlier: "Request", *, vocoder_has_begun: bool) -> list[str]:
        """The arguments that differ, and that the training so far depends on."""
        names = ["SOURCE"] if set(self.sources) != set(earlier.sources) else []
        for flag in ("language", "text_file", "finetune_path"):
            names += [f"--{flag}"] if getattr(self, flag) != getattr(earlier, flag) else []
        absent = object()
        for key in self.overrides | earlier.overrides:
            is_free = _is_changeable(key) or (
                key.startswith(VOCODER_PREFIX) and not vocoder_has_begun
            )
            if not is_free and self.overrides.get(key, absent) != earlier.overrides.get(
                key, absent
            ):
                names.append(f"--set {key}")
        return names

    def after(self, earlier: "Request") -> "Request":
        """A changeable key keeps its last value until it is given anew, as in a run's config."""
        kept = {
            key: value
            for key, value in earlier.overrides.items()
            if _is_changeable(key) and key not in self.overrides
        }
        return replace(self, overrides=self.overrides | kept)


def _is_changeable(key: str) -> bool:
    return is_among(key.removeprefix(VOCODER_PREFIX), CHANGEABLE_KEYS)
