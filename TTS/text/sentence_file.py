"""Files with a sentence on each line, as editors and spreadsheets save them."""

import logging
import re
import unicodedata
from pathlib import Path

from TTS.errors import DataError
from TTS.files import numbered_lines, read_text

log = logging.getLogger(__name__)

_ID_ROW = re.compile(r'"?[\w./\\-]+"?\s*\||"?[\w./\\-]*\d[\w./\\-]*"?\t')
_HEADER = re.compile(r"(\w*(id|name|path|file)\s*[|\t]\s*)(text|sentence|transcript)\w*([|\t].*)?")


def _sentence(line: str, all_have_ids: bool) -> str:
    if (name := _ID_ROW.match(line)) and (all_have_ids or re.search(r"[\d_/]", name[0])):
        cells = [cell.strip() for cell in re.split(r"[|\t]", line)[1:3]]
        line = next((cell for cell in reversed(cells) if cell and not cell.isdecimal()), cells[0])
    if quoted := re.fullmatch(r'"((?:[^"]|"")*)"[,;]*', line):
        line = quoted[1].replace('""', '"').strip()
    return unicodedata.normalize("NFC", line)


def parse_sentences(text: str, name: object) -> list[tuple[int, str]]:
    """Each non-empty line's number and text. Of `id|text|normalised`, the last text."""
    lines = numbered_lines(text)
    if lines and _HEADER.fullmatch(lines[0][1].lower()):
        log.info("%s: skipped the heading on line %d.", name, lines.pop(0)[0])
    if not lines:
        raise DataError(f"{name} has no sentences. Write one per line.")
    all_have_ids = all(_ID_ROW.match(line) for _, line in lines)
    return [(number, _sentence(line, all_have_ids)) for number, line in lines]


def read_sentences(path: Path, language: str | None = None) -> list[str]:
    return [text for _, text in parse_sentences(read_text(path, language=language), path)]
