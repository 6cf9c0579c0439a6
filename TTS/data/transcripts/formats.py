"""The ways to write a list that are no delimited table. Each is parsed into one all the same."""

import json
import re
from typing import Any

from TTS.data.transcripts.headers import named_roles
from TTS.data.transcripts.table import MAX_LINE, Table, TableRow, parse_table, tidy, too_long
from TTS.files import numbered_lines

HEADER_LINE = 0  # the line number of a header that the file itself does not have

_FESTVOX_ROW = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
_ID_THEN_TEXT = re.compile(r"([^\s:]+)(?:\s*:|\s|$)(.*)")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_MAX_JSON_KEYS = 64


def parse_festvox(text: str) -> Table:
    """Rows of `( id "text" )`."""
    return _by_pattern(text.replace('\\"', '"'), _FESTVOX_ROW, '( id "text" )')


def parse_id_then_text(text: str) -> Table:
    """Rows of `id text` or `id:text`. The text runs to the end of the line, whatever it holds."""
    return _by_pattern(text, _ID_THEN_TEXT, "an id, then a space or a colon, then the text")


def _by_pattern(text: str, pattern: re.Pattern[str], expected: str) -> Table:
    rows = []
    for number, line in numbered_lines(text):
        if line.startswith((";", "#")):  # a comment
            continue
        if len(line) > MAX_LINE:
            rows.append(too_long(number))
        elif match := pattern.fullmatch(line):
            rows.append(TableRow(number, [tidy(cell) for cell in match.groups()]))
        else:
            rows.append(TableRow(number, [""], f"expected {expected}. Correct the row."))
    return Table(rows)


def parse_table_or_json(text: str) -> Table:
    """A delimited table, or JSON: an object on each line, an array of them, or `{id: text}`."""
    if not _JSON_START.match(text):
        return parse_table(text)
    objects = _json_document(text) or [(n, _json_value(line)) for n, line in numbered_lines(text)]
    keys = (key for _, values in objects if isinstance(values, dict) for key in values)
    names = list(dict.fromkeys(keys))[:_MAX_JSON_KEYS]
    rows = [TableRow(HEADER_LINE, names)] if names else []
    return Table(rows + [_json_row(number, values, names) for number, values in objects])


def _json_value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _json_document(text: str) -> list[tuple[int, Any]]:
    """The clips of a file that is one JSON value, numbered from 1 in place of lines."""
    whole = _json_value(text)
    if isinstance(whole, dict) and not named_roles(list(whole)[:_MAX_JSON_KEYS]):
        whole = [
            {"id": name, **(clip if isinstance(clip, dict) else {"text": clip})}
            for name, clip in whole.items()
        ]
    return list(enumerate(whole, 1)) if isinstance(whole, list) else []


def _json_row(number: int, values: Any, names: list[str]) -> TableRow:
    if not isinstance(values, dict):
        return TableRow(number, [""], "this is not one JSON object. Correct it.")
    cells = [_json_cell(values.get(name)) for name in names]
    return (
        too_long(number) if max(map(len, cells), default=0) > MAX_LINE else TableRow(number, cells)
    )


def _json_cell(value: Any) -> str:
    if isinstance(value, dict):  # Hugging Face writes "audio": {"path": ...}
        value = value.get("path")
    return "" if value is None else tidy(str(value))
