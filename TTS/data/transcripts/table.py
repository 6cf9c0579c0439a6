"""A transcript list as rows of cells, however it was saved."""

import csv
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

DELIMITERS = {"|": "pipes", "\t": "tabs", ";": "semicolons", ",": "commas"}
MAX_LINE = 20_000

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None


def _first_delimiter(line: str) -> str | None:
    found = [(line.find(mark), mark) for mark in DELIMITERS if mark in line]
    return "|" if "|" in line else "\t" if "\t" in line else min(found)[1] if found else None


def _split_pipes(line: str) -> list[str]:
    """Quotes are ordinary text here, unless a CSV writer plainly added them."""
    cells = [cell.strip() for cell in line.split("|")]
    matches = [_QUOTED.fullmatch(cell) for cell in cells]
    all_quoted = all(match or not cell for match, cell in zip(matches, cells, strict=True))
    return [
        match[1].replace('""', '"')
        if match and (all_quoted or '""' in match[1] or "\n" in cell)
        else cell
        for match, cell in zip(matches, cells, strict=True)
    ]


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return _split_pipes(line)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote
        return line.split(delimiter)


def _join_quoted_breaks(lines: list[tuple[int, str]], delimiter: str) -> list[tuple[int, str]]:
    """A spreadsheet's cell may hold line breaks. A stray quote must not swallow the next row."""
    mark = re.escape(delimiter)
    is_open = re.compile(rf'{mark}"(?:[^"]|"")*$')
    starts_row = re.compile(rf'"?[^\s"{mark}]+"?{mark}(?! )')
    joined: list[tuple[int, str]] = []
    for number, line in lines:
        last = joined[-1][1] if joined else ""
        unclosed = last.count('"') % 2 and len(last) < MAX_LINE and is_open.search(last)
        # Between pipes a quote is usually text, so only a line that closes it is joined.
        goes_on = line.split("|")[0].endswith('"') if delimiter == "|" else True
        if unclosed and goes_on and not starts_row.match(line):
            joined[-1] = (joined[-1][0], f"{last}\n{line}")
        else:
            joined.append((number, line))
    return joined


def _unwrapped(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A spreadsheet takes a row with pipes for one cell: it may quote it, and pad it."""
    padding = next(
        (mark for mark in ";," if len(lines) > 1 and all(t.endswith(mark) for _, t in lines)), ""
    )
    bare = [(number, line.rstrip(padding)) for number, line in lines]
    return [
        (number, match[1].replace('""', '"') if (match := _QUOTED.fullmatch(line)) else line)
        for number, line in bare
    ]


def parse_table(text: str) -> tuple[list[Row], str]:
    """The rows, without blank ones, and the delimiter that most of them use."""
    lines = [(number, line.lstrip(" ").rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if not re.fullmatch(r'sep=.|[\s|;,"]*', line)]
    votes = Counter(filter(None, (_first_delimiter(line) for _, line in lines[:1000])))
    delimiter = votes.most_common(1)[0][0] if votes else "|"
    lines = _join_quoted_breaks(_unwrapped(lines) if delimiter == "|" else lines, delimiter)
    rows = []
    for number, line in lines:
        if len(line) > MAX_LINE:
            rows.append(Row(number, [""], f"the line is over {MAX_LINE} characters. Split it."))
            continue
        cells = [unicodedata.normalize("NFC", c.strip()) for c in _split(line, delimiter)]
        while len(cells) > 2 and not cells[-1]:
            cells.pop()
        fault = None
        if len(cells) < 2:
            found = DELIMITERS.get(_first_delimiter(line) or "", "no delimiter")
            fault = f"expected an id and text separated by {DELIMITERS[delimiter]}; found {found}."
        rows.append(Row(number, cells, fault))
    return rows, delimiter
