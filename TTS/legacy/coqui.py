"""The symbol table of a Coqui model."""

from typing import Any

from TTS.config import coqui
from TTS.errors import ConfigError
from TTS.text.symbols import BLANK


def symbols(values: dict[str, Any], name: object) -> tuple[str, ...]:
    """Those of pad, eos, bos and blank that are not empty, its characters, and its punctuation."""
    table = values.get("characters")
    if not isinstance(table, dict) or not coqui.letters(values) or table.get("vocab_dict"):
        raise ConfigError(
            f"{name}: characters must list the model's symbols. Give the config.json that Coqui "
            "wrote into the run's folder."
        )
    marks = [mark for mark in coqui.marks(values).values() if mark]
    if table.get("blank"):
        return (
            *marks,
            BLANK if values.get("add_blank") else table["blank"],
            *coqui.letters(values),
        )
    # Early versions had no such symbol, and kept a last row for the blank as Mozilla TTS did.
    return (*marks, *coqui.letters(values), *([BLANK] if values.get("add_blank") else []))
