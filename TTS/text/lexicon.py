"""A user's own pronunciations: `word = respelling` or `word = /phonemes/`."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.files import numbered_lines, read_text
from TTS.text.frontend import transcribe


class Lexicon:
    """An entry in lower case matches any case; one with capitals matches only as written."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {unicodedata.normalize("NFC", word): how for word, how in entries.items()}
        words = sorted(self._entries, key=lambda word: (-len(word), word.islower()))
        choices = [f"(?i:{re.escape(w)})" if w.islower() else re.escape(w) for w in words if w]
        self._pattern = re.compile(rf"(?<!\w)({'|'.join(choices) or '(?!)'})(?!\w)")

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        entries: dict[str, str] = {}
        for number, line in numbered_lines(read_text(path)):
            if line.startswith("#"):
                continue
            word, _, how = (part.strip() for part in line.replace("\t", "=").partition("="))
            if not word or not how.strip("=/ "):
                raise DataError(
                    f"{path}:{number}: write `word = respelling` or `word = /phonemes/`."
                )
            if word in entries:
                raise DataError(f"{path}:{number}: {word!r} is given twice. Keep one.")
            entries[word] = how.strip("= ")
        return cls(entries)

    def transcribe(self, text: str, config: TextConfig, *, lower: bool = False) -> str:
        """`lower` puts all but the entries in lower case."""
        done, pending = [], ""
        for index, part in enumerate(self._pattern.split(unicodedata.normalize("NFC", text))):
            how = self._entries.get(part) or self._entries.get(part.lower(), part)
            if index % 2 == 0:
                pending += part.lower() if lower else part
            elif how.startswith("/") and how.endswith("/"):
                done += [transcribe(pending, config), how.strip("/")]
                pending = ""
            else:
                pending += how
        if not done:
            return transcribe(pending, config)
        joined = " ".join(filter(None, [*done, transcribe(pending, config)]))
        return re.sub(r" (?=[.,;:!?])", "", joined)
