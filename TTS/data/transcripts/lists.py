"""Transcript lists with a row for each clip. A header, if there is one, names the columns."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from TTS.data.audio_files import files_under, find_audio, not_found
from TTS.data.clips import Entry, Problem, Source
from TTS.data.transcripts.columns import (
    AUDIO_HEADING,
    ID_AND_TEXTS,
    Columns,
    named_columns,
    same_sentence,
    with_speaker_column,
)
from TTS.data.transcripts.table import DELIMITERS, MAX_LINE, Row, parse_table
from TTS.errors import DataError
from TTS.files import numbered_lines, read_text

log = logging.getLogger(__name__)


def _json_rows(text: str) -> tuple[list[Row], str]:
    """JSON lines, as a table whose header is the first object's keys."""
    rows: list[Row] = []
    for number, line in numbered_lines(text):
        try:
            values = dict(json.loads(line[:MAX_LINE]).items())
        except (ValueError, AttributeError, RecursionError):
            rows.append(Row(number, [""], "this is not one JSON object. Correct it."))
            continue
        names = next((row.cells for row in rows if not row.fault), None)
        if names is None:
            rows.append(Row(0, names := list(values)))
        cells = (values.get(name) for name in names)
        rows.append(Row(number, ["" if cell is None else str(cell).strip() for cell in cells]))
    return sorted(rows, key=lambda row: row.line), "|"


def _fault(cells: list[str], columns: Columns, delimiter: str) -> str | None:
    # Commas and semicolons also occur in speech: a third column may be half of the second.
    unnamed = columns is ID_AND_TEXTS and len(cells) == 3
    if len(cells) > columns.width or (
        unnamed and delimiter in ",;" and not same_sentence(*cells[1:])
    ):
        return (
            f"{len(cells)} columns separated by {DELIMITERS[delimiter]}, which are too many. "
            "Quote the text, or write the row as id|text."
        )
    if columns.speaker == 2 and len(cells) == 3 and re.fullmatch(r"\d+\.\d+", cells[2]):
        return f"the third column, {cells[2]!r}, is no speaker. Remove it."
    if unnamed and re.fullmatch(r"\d+(\.\d+)?", cells[2]) and cells[1] != cells[2]:
        return f"the third column, {cells[2]!r}, is no transcript. Remove it."
    return None


@dataclass(frozen=True)
class Layout:
    """A reader for one kind of list."""

    lists: tuple[str, ...] = ("metadata.csv",)  # the usual names; the first that exists is read
    everywhere: bool = False  # read every list whose name ends so, in all folders
    columns: Columns = ID_AND_TEXTS
    folder: Callable[[str], str] = lambda _: "wavs"  # of an id
    speaker: Callable[[Path, Source, str], str | None] = lambda _list, _source, _id: None
    prefix: str = ""  # of speakers' names
    language: str | None = None  # if the layout itself says which code page its lists are in

    def __call__(self, source: Source) -> Iterator[Entry | Problem]:
        paths = [source.root / name for name in source.lists]
        if not paths and self.everywhere:
            paths = files_under(source.root, self.lists)
        elif not paths:
            paths = [p for name in self.lists if (p := source.root / name).is_file()][:1]
        if not paths:
            raise DataError(
                f"{source.root} has no {' or '.join(self.lists)}. Name the list in "
                "meta_file_train, or let `tts init` find the layout."
            )
        for path in paths:
            yield from self._read(path, source)

    def _folders(self, path: Path, source: Source, name: str) -> list[str]:
        homes = (path.parent, source.root) if self.everywhere else (source.root, path.parent)
        own = self.folder(name)
        return [f for home in dict.fromkeys(map(str, homes)) for f in (f"{home}/{own}", home)]

    def _heading(self, rows: list[Row], path: Path, source: Source) -> tuple[int, Columns]:
        """How many rows at the top are a title or column names, and what the columns hold."""
        count = 0
        for index, (_, cells, _) in enumerate(rows[:5]):
            name = cells[min(self.columns.audio, len(cells) - 1)]
            if find_audio(self._folders(path, source, name), name):
                break
            if (columns := named_columns(cells)) and columns.audio >= 0:
                return index + 1, columns
            if len(cells) > 1 and AUDIO_HEADING.fullmatch(name.lower()):
                return index + 1, self.columns
            is_title = not any(cells[1:]) or cells[0].startswith("#")
            count += index == count and is_title and (" " in cells[0] or len(cells) == 1)
        return (count if count < len(rows[:5]) else 0), self.columns

    def _read(self, path: Path, source: Source) -> Iterator[Entry | Problem]:
        parse = _json_rows if path.suffix == ".jsonl" else parse_table
        rows, delimiter = parse(read_text(path, language=self.language or source.language))
        skipped, columns = self._heading(rows, path, source)
        if skipped and rows[skipped - 1].line:
            log.info("%s: skipped the heading, down to line %d.", path, rows[skipped - 1].line)
        if columns is ID_AND_TEXTS and (columns := with_speaker_column(rows[skipped:])).speaker:
            log.info("%s: column %d is taken for the speaker.", path, columns.speaker + 1)
        file = str(path)
        for line, cells, fault in rows[skipped:]:
            if fault := fault or _fault(cells, columns, delimiter):
                yield Problem(file, line, fault)
                continue
            cells += [""] * (columns.width - len(cells))
            folders = self._folders(path, source, name := cells[columns.audio])
            if not (audio := find_audio(folders, name)):
                yield Problem(file, line, not_found(folders, name))
                continue
            text = " ".join(
                next((cells[i] for i in reversed(columns.texts) if cells[i]), "").split()
            )
            speaker = (
                self.speaker(path, source, name)
                if columns.speaker is None
                else cells[columns.speaker]
            )
            yield Entry(
                audio, text, self.prefix + speaker if speaker else source.speaker, file, line
            )
