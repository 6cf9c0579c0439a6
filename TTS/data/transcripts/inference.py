"""Telling what the columns of a list without a header hold, from all its rows.

The text is the first column that is neither numbers nor labels. Every other column must then be
plainly one thing; if it could be two, the list is refused, since a wrong guess would train the
voice on the wrong words.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from TTS.data.transcripts.columns import Columns, Role
from TTS.data.transcripts.resemblance import (
    has_short_forms,
    is_code,
    is_label,
    is_measurement,
    is_phrase,
    is_remark,
    is_written_out,
)
from TTS.errors import DataError

Cells = Sequence[str]
SecondsOfRow = Callable[[Cells], float | None]

_MAX_COLUMNS = 32  # a row with more is flagged as too wide
_MOST = 0.75  # the share of a column's cells that decides its kind; the rest are flagged
_REMARK_SHARE = 0.5
_FEWEST_REMARKS = 3  # a lone "again" or "fine" may be the end of its sentence
_MAX_SPEAKERS_PER_CLIP = 0.9
_FEW_SPEAKERS = 3  # Up to this many names count as speakers even if none repeats.
_CLIPS_TIMED = 24


class AmbiguousColumn(DataError):
    """A column can be read in more than one way. The caller adds the place and the remedy."""

    def __init__(self, message: str, roles: Sequence[Role] = ()) -> None:
        super().__init__(message)
        self.roles = tuple(roles)  # one possible reading


@dataclass
class _Column:
    """One column's cells, with an empty one for each row that is too short to have it."""

    index: int
    cells: list[str]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.cells))

    @property
    def filled(self) -> int:
        return self.counts.total()

    @property
    def is_sparse(self) -> bool:
        return 2 * self.filled <= len(self.cells)

    @cached_property
    def variety(self) -> int:
        """The characters in its distinct cells: large for sentences, and small for names."""
        return sum(map(len, self.counts))

    def share(self, test: Callable[[str], bool]) -> float:
        passed = sum(count for cell, count in self.counts.items() if test(cell))
        return passed / max(1, self.filled)

    @property
    def is_numeric(self) -> bool:
        return self.share(lambda cell: cell.isdecimal() or is_measurement(cell)) >= _MOST

    @property
    def repeats(self) -> bool:
        return len(self.counts) <= max(_FEW_SPEAKERS, _MAX_SPEAKERS_PER_CLIP * self.filled)


def infer_columns(
    rows: Sequence[Cells],
    audio: int,
    *,
    text: int | None = None,
    usual: Sequence[Role] = (),
    seconds: SecondsOfRow = lambda _: None,
) -> Columns:
    """`text` is given where a header names it. `usual` settles doubts, if its width is right."""
    width = min(_MAX_COLUMNS, max([2, audio + 1, *map(len, rows)]))
    columns = [
        _Column(index, [row[index] if index < len(row) else "" for row in rows])
        for index in range(width)
    ]
    others = [column for column in columns if column.index != audio]
    text_column = columns[text] if text is not None else _text_column(others)
    roles = {audio: Role.AUDIO, text_column.index: Role.TEXT}
    usual_width = Counter(map(len, rows)).most_common(1)[0][0] if rows else width
    doubtful = []
    for column in others:
        if column is text_column:
            continue
        role = _role(column, text_column, rows, seconds)
        if role is Role.NORMALIZED and role in roles.values():
            role = Role.IGNORE
        if role is None and len(usual) == usual_width > column.index:
            role = usual[column.index]
        if role is None:
            doubtful.append(column)
        roles[column.index] = role or Role.IGNORE
    speakers = [column for column in others if roles[column.index] is Role.SPEAKER]
    speakers.sort(key=lambda column: len(column.counts) == 1)  # one that never changes comes last
    for column in speakers[1:]:
        roles[column.index] = Role.IGNORE
        doubtful += [column] if len(column.counts) > 1 else []
    ordered = tuple(roles[index] for index in range(width))
    if doubtful:
        raise _ambiguity(doubtful[0], text_column, ordered)
    return Columns(ordered, inferred=True, usual_width=usual_width)


def _text_column(columns: list[_Column]) -> _Column:
    wordy = [column for column in columns if not column.is_sparse and not column.is_numeric]
    if not wordy:
        return next((column for column in columns if column.filled), columns[0])
    richest = max(column.variety for column in wordy)
    has_sentences = any(column.share(is_label) < _MOST for column in wordy)

    def holds_labels(column: _Column) -> bool:
        return column.share(is_label) >= _MOST and (has_sentences or column.variety < richest)

    for column in wordy:
        later = (other for other in wordy if other.index > column.index)
        if not holds_labels(column) or any(_is_normalized(other, column) for other in later):
            return column
    return wordy[0]


def _is_normalized(column: _Column, text: _Column) -> bool:
    pairs = [pair for pair in zip(text.cells, column.cells, strict=True) if all(pair)]
    votes = Counter(is_written_out(raw, other) for raw, other in pairs)
    if column.is_sparse and not votes[False]:  # filled in only where there is a number to read
        is_needed = len(pairs) > 1 or any(a == b or has_short_forms(a) for a, b in pairs)
        return is_needed and column.share(is_remark) == 0
    return votes[True] > votes[False]


def _role(
    column: _Column, text: _Column, rows: Sequence[Cells], seconds: SecondsOfRow
) -> Role | None:
    """What the column holds, or None if it could be more than one thing."""
    if not column.filled:
        return Role.EMPTY
    if column.index > text.index and _is_normalized(column, text):
        return Role.NORMALIZED
    are_labels = column.share(is_label) >= _MOST
    is_a_column = column.filled >= _FEWEST_REMARKS or not column.is_sparse
    if are_labels and is_a_column and column.share(is_remark) >= _REMARK_SHARE:
        return Role.REMARK
    if column.is_sparse:
        return Role.EMPTY
    if column.is_numeric:
        whole_numbers = column.share(str.isdecimal) >= _MOST
        may_be_speakers = whole_numbers and column.repeats
        if may_be_speakers and not _follows_length(column, rows, seconds):
            return Role.SPEAKER
        return Role.NUMBER
    if not column.repeats:
        return Role.IGNORE if column.share(is_code) == 1 else None
    return Role.SPEAKER if are_labels and column.share(is_phrase) < _REMARK_SHARE else None


def _follows_length(column: _Column, rows: Sequence[Cells], seconds: SecondsOfRow) -> bool:
    """Whole seconds look like speakers' numbers, but they rise and fall with the audio."""
    if len(column.counts) < 3:
        return False
    sample = range(0, len(rows), max(1, len(rows) // _CLIPS_TIMED))
    timed = [(column.cells[index], seconds(rows[index])) for index in sample]
    pairs = np.array([(float(c[:15]), length) for c, length in timed if c.isdecimal() and length])
    if len(pairs) < 8 or not pairs.std(axis=0).all():
        return False
    return bool(np.corrcoef(pairs.T)[0, 1] > 0.9)


def _ambiguity(column: _Column, text: _Column, roles: Sequence[Role]) -> AmbiguousColumn:
    row = next(index for index, cell in enumerate(column.cells) if cell)
    return AmbiguousColumn(
        f"column {column.index + 1} ({column.cells[row][:60]!r}) does not resemble column "
        f"{text.index + 1} ({text.cells[row][:60]!r}). It could be the text, the speaker, a note, "
        "or the rest of a text that needs quotes.",
        roles,
    )
