"""What the readers are given, and what they hand over."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from TTS.files import MAX_TEXT_BYTES, read_text

log = logging.getLogger(__name__)


@dataclass
class Notes:
    """What a reader guessed or passed over. Whoever only tries a layout need not announce it."""

    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def announce(self) -> None:
        for warning in self.warnings:
            log.warning("%s", warning)
        for remark in self.remarks:
            log.info("%s", remark)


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
    notes: Notes = field(default_factory=Notes)  # the reader adds to these

    def read_text(self, path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
        warn = self.notes.warnings.append
        return read_text(path, max_bytes=max_bytes, language=self.language, warn=warn)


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
