"""Flags that several commands share."""

import argparse
from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def flag(self, name: str, help: str, **options: Any) -> None:
        """`--a_b`, also spelt `--a-b`. An empty string means unset."""
        if "action" not in options:
            options.setdefault("type", _text if options.get("required") else lambda v: v or None)
            options.setdefault(
                "metavar", None if "choices" in options else name.split("_")[-1].upper()
            )
        spellings = dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}"))
        self.add_argument(*spellings, help=help, **options)

    def overrides(self) -> None:
        self.flag(
            "set",
            "change a config key; VALUE is JSON or a bare string",
            action="append",
            default=[],
            metavar="KEY=VALUE",
        )

    def voice(self) -> None:
        self.flag("model_path", "a checkpoint, or a run folder for its newest", required=True)
        self.flag("speaker", "the speaker's name, for a voice that has several")
        self.flag("seed", "decides prenet dropout, where it stays on", type=int, default=0)
        self.flag("device", "where to compute", choices=("auto", "cpu", "cuda"), default="auto")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def _text(value: str) -> str:
    if not value:
        raise argparse.ArgumentTypeError("must not be empty")
    return value
