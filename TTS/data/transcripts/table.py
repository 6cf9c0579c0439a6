"""A transcript list as rows of cells, however it was saved."""

import csv
import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

DELIMITERS = {"|": "pipes", "\t": "tabs", ";": "semicolons", ",": "commas"}
MAX_LINE = 20_000

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# A cell between pipes: either wholly in quotes, and then it may hold a pipe, or up to the next one.
_PIPED_CELL = re.compile(r'(?:^|\|)("(?:[^"]|"")*"(?=\||$)|[^|]*)')
# Excel's `sep=;` line, a row of empty cells, or Markdown's table rule or code fence.
_BLANK = re.compile(r'sep=.|[\s|;,"]*|[-|: ]{5,}|```\w*')
_AFTER_ID = re.compile(r'"?[^\s|;,"]+"?([|\t]|[;,](?! ))')
_LIKELIEST_DELIMITERS = [
    re.compile(mark) for mark in (r"(?<! )\|", "\t", ";(?! )", r"\|", ",(?! )", "[;,]")
]
_NUMBER = re.compile(r"[\d.]*")


class TableRow(NamedTuple):
    """A line of a list. One that cannot be split has a `fault`, which says why."""

    line: int
    cells: list[str]
    fault: str | None = None


class Table(NamedTuple):
    """A list's rows, without blank ones, and the delimiter that most of them use."""

    rows: list[TableRow]
    delimiter: str = "|"


def _first_delimiter(line: str) -> str | None:
    """The mark after a leading id, or else the one that is least likely to be punctuation."""
    if after_id := _AFTER_ID.match(line):
        return after_id[1]
    outside_quotes = _QUOTED.sub("", line[:MAX_LINE]).rstrip(";,")
    for part in (outside_quotes, line):
        for pattern in _LIKELIEST_DELIMITERS:
            if mark := pattern.search(part):
                return mark[0]
    return None


def _split_pipes(line: str) -> list[str]:
    """Quotes are ordinary text here, unless a CSV writer plainly added them."""
    if '"' not in line:
        return line.split("|")
    cells = [cell.strip() for cell in _PIPED_CELL.findall(f" {line}" if line[0] == "|" else line)]
    all_quoted = all(_QUOTED.fullmatch(cell) or _NUMBER.fullmatch(cell) for cell in cells[1:])
    quotes_everything = all_quoted and bool(_QUOTED.fullmatch(cells[0]))

    def unquoted(cell: str) -> str:
        match = _QUOTED.fullmatch(cell)
        if match and (quotes_everything or any(mark in match[1] for mark in '"|\n')):
            return match[1].replace('""', '"')
        return cell

    return [unquoted(cell) for cell in cells]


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


def _has_bare_punctuation(line: str, delimiter: str) -> bool:
    """In `a,Hello, you` the second comma is punctuation: a space follows it, and not the first."""
    if delimiter not in ",;":
        return False
    _, *cells = _QUOTED.sub('""', line).split(delimiter)
    if not cells or cells[0].startswith(" "):
        return False
    return any(
        after.startswith(" ") and before[-1:].isalnum() and not _NUMBER.fullmatch(after.strip())
        for before, after in pairwise(cells)
    )


def too_long(number: int) -> TableRow:
    return TableRow(number, [""], f"the line is over {MAX_LINE} characters. Split it.")


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def parse_table(text: str) -> Table:
    """Rows whose cells are separated by pipes, tabs, semicolons or commas."""
    lines = [(number, line.lstrip(" ").rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if not _BLANK.fullmatch(line)]
    votes = Counter(filter(None, (_first_delimiter(line) for _, line in lines[:1000])))
    delimiter = votes.most_common(1)[0][0] if votes else "|"
    if delimiter == "|":
        lines = _unwrapped(lines)
    rows = []
    for number, line in _join_quoted_breaks(lines, delimiter):
        if len(line) > MAX_LINE:
            rows.append(too_long(number))
            continue
        cells, fault = [tidy(cell) for cell in _split(line, delimiter)], None
        if len(cells) < 2:
            found = DELIMITERS.get(_first_delimiter(line) or "", "no delimiter")
            fault = f"expected an id and text separated by {DELIMITERS[delimiter]}; found {found}."
        elif _has_bare_punctuation(line, delimiter):
            fault = (
                f"{len(cells)} columns separated by {DELIMITERS[delimiter]}, some of which belong "
                "to the text. Quote the text, or write the row as id|text."
            )
        rows.append(TableRow(number, cells or [""], fault))
    return Table(rows, delimiter)
