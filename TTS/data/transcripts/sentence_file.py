"""Files with a sentence on each line, as editors and spreadsheets save them."""

import logging
import re
import unicodedata
from pathlib import Path

from TTS.data.transcripts.columns import ID_AND_TEXTS, named_columns, with_speaker_column
from TTS.data.transcripts.table import parse_table
from TTS.errors import DataError
from TTS.files import numbered_lines, read_text

log = logging.getLogger(__name__)

_ID_ROW = re.compile(r'"?[\w./\\-]+"?\s*\||"?[\w./\\-]*\d[\w./\\-]*"?\t')


def _sentence(line: str) -> str:
    """A line of a file that is no table. It has an id only if that could not be a word."""
    if (name := _ID_ROW.match(line)) and re.search(r"[\d_/]", name[0]):
        cells = [cell.strip() for cell in re.split(r"[|\t]", line)[1:3]]
        line = next((cell for cell in reversed(cells) if cell), "")
    if quoted := re.fullmatch(r'"((?:[^"]|"")*)"[,;]*', line):
        line = quoted[1].replace('""', '"').strip()
    return unicodedata.normalize("NFC", line)


def _from_table(text: str, name: object, *, has_header: bool) -> list[tuple[int, str]]:
    rows, _ = parse_table(text)
    columns = (has_header and named_columns(rows.pop(0).cells)) or ID_AND_TEXTS
    columns = with_speaker_column(rows) if columns is ID_AND_TEXTS else columns
    sentences = []
    for line, cells, fault in rows:
        # Past the named columns, a comma in the text was not quoted.
        if fault or len(cells) > (
            2 if "|" not in text and columns is ID_AND_TEXTS and has_header else columns.width
        ):
            raise DataError(f"{name}:{line}: {fault or 'too many columns. Quote the text.'}")
        texts = [cells[index] for index in columns.texts if index < len(cells) and cells[index]]
        sentences.append((line, " ".join(texts[-1].split()) if texts else ""))
    return sentences


def parse_sentences(text: str, name: object) -> list[tuple[int, str]]:
    """Each non-empty line's number and text. Of `id|text|normalised`, the last text."""
    lines = numbered_lines(text)
    heading = re.split(r'"?\s*[|\t;,]\s*"?', lines[0][1].strip('"')) if len(lines) > 1 else []
    has_header = " " not in "".join(heading) and named_columns(heading) is not None
    if has_header:
        log.info("%s: skipped the heading on line %d.", name, lines.pop(0)[0])
    if not lines:
        raise DataError(f"{name} has no sentences. Write one per line.")
    if (has_header and len(heading) > 1) or all(_ID_ROW.match(line) for _, line in lines):
        return _from_table(text, name, has_header=has_header)
    return [(number, _sentence(line)) for number, line in lines]


def read_sentences(path: Path, language: str | None = None) -> list[str]:
    return [text for _, text in parse_sentences(read_text(path, language=language), path)]
