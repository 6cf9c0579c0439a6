"""Dataset layouts: from a folder to transcripts and audio files."""

import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from TTS.config.schema import DatasetConfig
from TTS.data.clips import Entry, Problem
from TTS.data.table import DELIMITERS, Row, read_table
from TTS.errors import ConfigError

log = logging.getLogger(__name__)

EXTENSIONS = (".wav", ".flac", ".mp3", ".ogg", ".opus")
_HEADINGS = re.compile(
    r"(audio|wav|clip|file|utterance)?[ _-]?(id|name|path|file|filename)|audio|wav|clip"
    r"|(\w+[ _-])?(text|transcript|transcription|sentence)",
    re.IGNORECASE,
)

Reader = Callable[[Path, str | None, str], Iterator[Entry | Problem]]


def _candidates(root: Path, name: str) -> Iterator[str]:
    """An id may have its folder, its extension, both or neither, and may contain dots."""
    name = name.replace("\\", "/")
    has_extension = name.lower().endswith(EXTENSIONS)
    for spelling in dict.fromkeys((name, unicodedata.normalize("NFD", name))):
        for folder in (os.path.join(root, "wavs"), root):
            for extension in ("",) if has_extension else (*EXTENSIONS, ".WAV"):
                yield os.path.join(folder, spelling + extension)


def find_audio(root: Path, name: str) -> str | None:
    return next((path for path in _candidates(root, name) if os.path.isfile(path)), None)


def _heading_rows(rows: list[Row], root: Path) -> int:
    """How many rows at the top are a title or column names."""
    count = 0
    for index, row in enumerate(rows[:5]):
        if find_audio(root, row.cells[0]):
            break
        if len(row.cells) > 1 and _HEADINGS.fullmatch(row.cells[0]):
            return index + 1
        if index == count and not any(row.cells[1:]) and " " in row.cells[0]:
            count += 1
    return count


def read_ljspeech(root: Path, meta: str | None, speaker: str) -> Iterator[Entry | Problem]:
    """`id|text` or `id|text|normalised text`."""
    path = root / (meta or "metadata.csv")
    rows, delimiter = read_table(path)
    skipped = _heading_rows(rows, root)
    if skipped:
        log.info("%s: skipped the heading, down to line %d.", path, rows[skipped - 1].line)
    rows = rows[skipped:]
    # Commas and semicolons also occur in speech: a third column may be half of the second.
    for line, cells, fault in rows:
        split_text = delimiter in ",;" and len(cells) == 3 and not _same_sentence(*cells[1:])
        if not fault and (len(cells) > 3 or split_text):
            fault = (
                f"{len(cells)} columns separated by {DELIMITERS[delimiter]}, where an id and one "
                "or two texts were expected. Write the row as id|text."
            )
        elif not fault and len(cells) == 3 and cells[2].isdecimal() and cells[1] != cells[2]:
            fault = f"the third column, {cells[2]!r}, is no transcript. Write the row as id|text."
        if fault:
            yield Problem(str(path), line, fault)
        elif audio := find_audio(root, cells[0]):
            yield Entry(audio, cells[-1], speaker, str(path), line)
        else:
            tried = ", ".join(p for p in _candidates(root, cells[0]) if p.endswith(".wav"))
            message = f"no audio for {cells[0]!r}; tried {tried or cells[0]} and other formats."
            yield Problem(str(path), line, f"{message} Correct the id or the dataset's path.")


def _same_sentence(first: str, second: str) -> bool:
    a, b = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return 2 * len(a & b) >= min(len(a), len(b))


READERS: dict[str, Reader] = {"ljspeech": read_ljspeech}


def read_dataset(dataset: DatasetConfig, index: int, meta: str | None) -> Iterator[Entry | Problem]:
    reader = READERS.get(dataset.name.lower())
    if reader is None:
        raise ConfigError(
            f"datasets.{index}.name: no reader for {dataset.name!r}. Use {', '.join(READERS)}."
        )
    if dataset.path is None or not os.path.isdir(dataset.path):
        raise ConfigError(
            f"datasets.{index}.path: {dataset.path} is not a folder. Correct it in the config, "
            f"or pass --set datasets.{index}.path=FOLDER."
        )
    return reader(Path(dataset.path), meta, dataset.speaker or f"speaker{index}")
