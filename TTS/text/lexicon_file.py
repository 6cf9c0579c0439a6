"""Reading a lexicon's file, as it is typed or as a spreadsheet saves it."""

import csv
import logging
import re
from pathlib import Path

from TTS.errors import DataError
from TTS.files import numbered_lines, read_text
from TTS.text.ipa import BRACED, from_braces
from TTS.text.punctuation import tidy_unicode

log = logging.getLogger(__name__)

_WORD_HEADINGS = re.compile(r"(?i)(?:word|term|spelling|grapheme)s?")
_SOUND_HEADINGS = re.compile(r"(?i)(?:respelling|pronunciation|phoneme|ipa)s?")
_NO_ENTRY = re.compile(r'"?#.*|(?i:sep)=.?|[,;|"\s]*')  # a comment, Excel's hint, or an empty row
_LONGEST_LINE = 2000


def read_entries(path: Path) -> dict[str, str]:
    """Each word and how it is said. The first line decides the separator, and may be a header."""
    lines = [row for row in numbered_lines(read_text(path)) if not _NO_ENTRY.fullmatch(row[1])]
    if not lines:
        log.warning("The lexicon %s has no entries.", path)
        return {}
    separator = _separator(lines[0][1])
    columns = _header_columns(_cells(lines[0][1], separator))
    if columns:
        log.info("%s:%d is taken for a header: %s", path, *lines.pop(0))
    entries: dict[str, str] = {}
    for number, line in lines:
        cells = _cells(line, separator)
        if columns:
            cells = [cells[column] for column in columns if column < len(cells)]
        cells = cells[:1] + [cell for cell in cells[1:] if cell]
        if len(cells) != 2 or not cells[0].strip("/") or not cells[1].strip("/ "):
            raise DataError(
                f"{path}:{number}: write `word = respelling` or `word = /phonemes/`, in the same "
                f"way on every line. This one is {line[:80]!r}."
            )
        word, how = cells
        if how.startswith("/") != how.endswith("/") or re.fullmatch("/.+/", word):
            raise DataError(f"{path}:{number}: write the word first, then /phonemes/ in slashes.")
        if fault := fault_of(how):
            raise DataError(f"{path}:{number}: {fault}")
        if entries.setdefault(word, how) != how:
            raise DataError(f"{path}:{number}: {word!r} is given twice. Keep one.")
    return entries


def fault_of(how: str) -> str | None:
    """Why a pronunciation cannot be used, and the remedy."""
    if "{" not in how and "}" not in how:
        return None
    if (braced := BRACED.fullmatch(how)) and from_braces(braced[1]):
        return None
    return (
        f"{how[:80]!r} is not one word's phonemes in braces. Write ARPAbet in capitals, as in "
        "{W AA0 K IY1 N}, or IPA between slashes."
    )


def _separator(line: str) -> str:
    """A tab counts as `=`, and the two may be mixed."""
    if "=" in line or "\t" in line:
        return "="
    outside_quotes = re.sub('"[^"]*"', "", line)
    return next((mark for mark in ";|," if mark in outside_quotes), "=")


def _cells(line: str, separator: str) -> list[str]:
    """None at all for a line that is too long to be an entry."""
    if len(line) > _LONGEST_LINE:
        return []
    line = re.sub(r"\s#\s.*", "", line)
    if separator == "=":
        # A spreadsheet that holds whole lines in its first column quotes some, and adds commas.
        line = line.rstrip(",;")
        if re.fullmatch('"[^"]*=[^"]*"', line):
            line = line[1:-1]
        line = line.replace("\t", "=")
    row = next(csv.reader([tidy_unicode(line)], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _header_columns(cells: list[str]) -> tuple[int, int] | None:
    words = [index for index, cell in enumerate(cells) if _WORD_HEADINGS.fullmatch(cell)]
    sounds = [index for index, cell in enumerate(cells) if _SOUND_HEADINGS.fullmatch(cell)]
    return (words[0], sounds[0]) if len(words) == len(sounds) == 1 else None
