"""What each column of a list holds, and whether a row agrees with that."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from TTS.data.transcripts.resemblance import is_label, is_measurement, is_written_out
from TTS.data.transcripts.table import DELIMITERS


class Role(Enum):
    """What a column holds. The config's `columns` key takes the first five."""

    AUDIO = "audio"
    TEXT = "text"
    NORMALIZED = "normalized"  # used in place of the text, where it is not empty
    SPEAKER = "speaker"
    IGNORE = "ignore"
    OFFSET = "offset"  # where the clip starts in a longer file
    NUMBER = "number"
    REMARK = "remark"
    EMPTY = "empty"  # most rows have nothing here, so one that has is suspect


_DESCRIPTIONS = {
    Role.AUDIO: "the audio",
    Role.TEXT: "the text",
    Role.NORMALIZED: "the normalised text (used)",
    Role.SPEAKER: "the speaker",
    Role.IGNORE: "not used",
    Role.OFFSET: "an offset",
    Role.NUMBER: "a number (not used)",
    Role.REMARK: "a remark (not used)",
}


@dataclass(frozen=True)
class Columns:
    """The decision for a whole dataset."""

    roles: tuple[Role, ...]
    inferred: bool = False  # told from the rows, so each row is checked against the others
    usual_width: int = 0  # the cells in most rows, empty ones included

    @classmethod
    def named(cls, names: Sequence[str]) -> "Columns":
        return cls(tuple(map(Role, names)))

    def __str__(self) -> str:
        described = [(i, _DESCRIPTIONS.get(role)) for i, role in enumerate(self.roles, 1)]
        return ", ".join(f"{number} is {words}" for number, words in described if words)

    @property
    def is_plain(self) -> bool:
        """An id and a text, which needs no note."""
        return [role for role in self.roles if role is not Role.EMPTY] == [Role.AUDIO, Role.TEXT]

    def cell(self, cells: Sequence[str], role: Role) -> str:
        index = self.roles.index(role) if role in self.roles else len(cells)
        return cells[index] if index < len(cells) else ""

    def text(self, cells: Sequence[str]) -> str:
        return " ".join((self.cell(cells, Role.NORMALIZED) or self.cell(cells, Role.TEXT)).split())

    def fault(self, cells: Sequence[str], delimiter: str) -> str | None:
        """Why this row cannot be read as the others are."""
        if self._is_too_wide(cells, delimiter):
            return (
                f"{len(cells)} columns separated by {DELIMITERS[delimiter]}, which are too many: "
                f"{delimiter.join(cells)[:120]!r}. Quote the text, or remove the extra column."
            )
        if self.cell(cells, Role.OFFSET).strip("0."):
            return "the clip starts at an offset in a longer file. Cut it into a file of its own."
        for index, role in enumerate(self.roles if self.inferred else ()):
            cell = cells[index] if index < len(cells) else ""
            if not self._fits(cell, role, cells):
                return (
                    f"column {index + 1} is {_DESCRIPTIONS[role]} in the other rows, but here it "
                    f"is {cell[:60]!r}. Correct the row."
                )
        return None

    def _is_too_wide(self, cells: Sequence[str], delimiter: str) -> bool:
        if any(cells[len(self.roles) :]):
            return True
        if any(cell and role is Role.EMPTY for cell, role in zip(cells, self.roles, strict=False)):
            return True
        # A comma in an unquoted text may have pushed an empty last cell out of the table.
        is_wider = len(cells) > max(len(self.roles), self.usual_width)
        return delimiter in ",;" and is_wider and any(cells[self.roles.index(Role.TEXT) + 1 :])

    def _fits(self, cell: str, role: Role, cells: Sequence[str]) -> bool:
        if role is Role.SPEAKER:
            return bool(cell) and is_label(cell)
        if not cell:
            return True
        if role is Role.NORMALIZED:
            text = self.cell(cells, Role.TEXT)
            return not text or is_written_out(text, cell) is not False
        if role is Role.NUMBER:
            return cell.isdecimal() or is_measurement(cell)
        return role is not Role.REMARK or is_label(cell)
