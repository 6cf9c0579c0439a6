"""Reading back a `metadata.csv` that we wrote, after a person or a spreadsheet has saved it."""

from itertools import dropwhile
from pathlib import Path

import regex

from TTS.data.transcripts.columns import Role
from TTS.data.transcripts.inference import AmbiguousColumn, infer_columns
from TTS.data.transcripts.table import TableRow, parse_table
from TTS.data.writer import METADATA, one_field
from TTS.errors import DataError
from TTS.files import read_text


def read_edited_list(
    folder: Path, language: str | None, our_id: regex.Pattern[str]
) -> dict[str, str]:
    """The text of each id. What stands above the first of `our_id` is a title or a header."""

    def id_column(row: TableRow) -> int | None:
        return next((index for index, cell in enumerate(row.cells) if our_id.search(cell)), None)

    path = folder / METADATA
    table = parse_table(read_text(path, language=language) if path.exists() else "")
    rows = list(dropwhile(lambda row: id_column(row) is None, table.rows))
    if not rows:
        if table.rows:
            raise DataError(f"{path} names none of this folder's clips. Is it the right file?")
        return {}
    audio, usual = id_column(rows[0]) or 0, (Role.AUDIO, Role.TEXT, Role.NORMALIZED)
    try:
        columns = infer_columns([row.cells for row in rows if not row.fault], audio, usual=usual)
    except AmbiguousColumn as doubt:
        raise DataError(f"{path}: {doubt} Leave only the id and the text.") from None
    texts = {}
    for row in rows:
        if fault := row.fault or columns.fault(row.cells, table.delimiter):
            raise DataError(f"{path}:{row.line}: {fault}")
        name = columns.cell(row.cells, Role.AUDIO)
        ours = our_id.search(name)
        texts[ours[0] if ours else name] = one_field(columns.text(row.cells))
    return texts
