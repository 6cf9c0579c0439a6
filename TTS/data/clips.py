"""What the readers hand over."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """A transcript and its audio file, with the place that named them."""

    audio: str
    text: str
    speaker: str
    file: str
    line: int | None


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    message: str

    @classmethod
    def at(cls, entry: Entry, message: str) -> "Problem":
        return cls(entry.file, entry.line, message)

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.message}"
