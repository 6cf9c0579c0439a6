"""What the readers are given, and what they hand over."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DatasetSource:
    """What a reader is asked to read."""

    root: Path
    lists: tuple[str, ...] = ()  # none means the layout's usual ones
    speaker: str = "speaker0"  # for clips that name none
    language: str | None = None
    # The dataset's training lists when its held-out ones are read, and the reverse. They take
    # part in every decision, so that both are read alike. None means that there are none.
    other_lists: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None  # as the config gives them
    audio_folder: str | None = None
    key: str = "datasets.0"  # the dataset's place in the config, for messages
    max_rows: int | None = None  # of each list, when a sample is enough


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
    """Something wrong with a clip, and the place to correct it."""

    file: str
    line: int | None
    message: str

    @classmethod
    def at(cls, entry: Entry, message: str) -> "Problem":
        return cls(entry.file, entry.line, message)

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.message}"
