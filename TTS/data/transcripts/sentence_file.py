"""Files with a sentence on each line, as editors and spreadsheets save them."""

import logging
import re
import unicodedata
from pathlib import Path

from TTS.data.transcripts.columns import Columns, Role
from TTS.data.transcripts.headers import named_roles
from TTS.data.transcripts.inference import AmbiguousColumn, infer_columns
from TTS.data.transcripts.resemblance import is_written_out
from TTS.data.transcripts.table import TableRow, parse_table
from TTS.errors import DataError
from TTS.files import numbered_lines, read_text

log = logging.getLogger(__name__)

# An id and a pipe, or an id with a digit in it and a tab.
_ID_ROW = re.compile(r'"?[\w./\\-]{1,255}"?\s*\||"?(?=[\w./\\-]{0,255}\d)[\w./\\-]{1,255}"?\t')
_HEADER_CELL_END = re.compile(r'"?\s*[|\t;,]\s*"?')
_MAX_HEADER_LENGTH = 500
_ADD_A_HEADER = "Add a header such as id|text|notes, or keep only the sentences."


def _sentence(line: str, place: str) -> str:
    """A line of a file that is no table. It has an id only if that could not be a word."""
    if (name := _ID_ROW.match(line)) and re.search(r"[\d_/]", name[0]):
        text, normalized = (cell.strip() for cell in [*re.split(r"[|\t]", line), ""][1:3])
        if text and normalized and is_written_out(text, normalized) is False:
            raise DataError(f"{place}: either column could be the text. {_ADD_A_HEADER}")
        line = normalized or text
    if quoted := re.fullmatch(r'"((?:[^"]|"")*)"[,;]*', line):
        line = quoted[1].replace('""', '"').strip()
    return unicodedata.normalize("NFC", line)


def _columns(header: TableRow | None, rows: list[TableRow], name: object) -> Columns:
    roles = named_roles(header.cells) if header else None
    if roles and roles != [Role.IGNORE, Role.TEXT]:
        return Columns(tuple(roles), usual_width=len(rows[0].cells) if rows else 0)
    try:
        cells = [row.cells for row in rows if not row.fault]
        return infer_columns(cells, audio=0, text=1 if roles else None)
    except AmbiguousColumn as doubt:
        raise DataError(f"{name}: {doubt} {_ADD_A_HEADER}") from None


def _from_table(text: str, name: object, *, has_header: bool) -> list[tuple[int, str]]:
    rows, delimiter = parse_table(text)
    columns = _columns(rows.pop(0) if has_header else None, rows, name)
    for row in rows:
        if fault := row.fault or columns.fault(row.cells, delimiter):
            raise DataError(f"{name}:{row.line}: {fault}")
    return [(row.line, columns.text(row.cells)) for row in rows]


def _header_cells(line: str) -> list[str]:
    """The names in a header, or nothing if the line could be a sentence."""
    cells = _HEADER_CELL_END.split(line[:_MAX_HEADER_LENGTH].strip('"'))
    could_be_speech = " " in line and not re.search(r"[|\t]|[;,]\S", line)
    if len(cells) == 1:  # "Line" or "Words" alone may be meant to be spoken
        could_be_speech |= not re.search("text|transcript|sentence", line.lower())
    return cells if named_roles(cells) and not could_be_speech else []


def parse_sentences(text: str, name: object) -> list[tuple[int, str]]:
    """Each non-empty line's number and text. Of `id|text|normalised`, the last text."""
    lines = numbered_lines(text)
    header = _header_cells(lines[0][1]) if len(lines) > 1 else []
    if header:
        log.info("%s: skipped the heading on line %d.", name, lines.pop(0)[0])
    if not lines:
        raise DataError(f"{name} has no sentences. Write one per line.")
    if len(header) > 1 or all(_ID_ROW.match(line) for _, line in lines):
        return _from_table(text, name, has_header=bool(header))
    return [(number, _sentence(line, f"{name}:{number}")) for number, line in lines]


def read_sentences(path: Path, language: str | None = None) -> list[str]:
    return [text for _, text in parse_sentences(read_text(path, language=language), path)]
