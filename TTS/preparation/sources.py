"""Finding the recordings that a user named, and the text that belongs to each."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from TTS.audio.io import EXTENSIONS, BadAudio, probe
from TTS.data.audio_files import files_under
from TTS.data.detect import detect_layout
from TTS.data.writer import PREPARATION_FOLDER
from TTS.errors import DataError

log = logging.getLogger(__name__)

MARKDOWN_EXTENSIONS = (".md", ".markdown")
SUBTITLE_EXTENSIONS = (".srt", ".vtt")
TEXT_EXTENSIONS = (".txt", *MARKDOWN_EXTENSIONS, *SUBTITLE_EXTENSIONS)  # the first is preferred

_DOCUMENT_EXTENSIONS = (".pdf", ".epub", ".mobi", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm")
_LIST_EXTENSIONS = (".csv", ".tsv", ".jsonl")
_DATA_EXTENSIONS = (*_LIST_EXTENSIONS, ".json", ".json3", ".xml", ".ttml", ".ass", ".ssa", ".aud")
_LANGUAGE_TAG = regex.compile(r"\.[a-z]{2,3}(?:-\w+)?$")  # as in talk.en.vtt
_LONGEST_CLIP_SECONDS = 30
_PROBED_FILES = 50


class SourceFiles(NamedTuple):
    """A recording, and its text if it has one."""

    audio: Path
    text: Path | None


def is_raw(path: Path) -> bool:
    """Whether `path` holds recordings that must be prepared, and is not a dataset of clips."""
    if not path.is_dir():
        return path.is_file() and path.suffix.lower() not in _LIST_EXTENSIONS + TEXT_EXTENSIONS
    if (path / PREPARATION_FOLDER).is_dir() or not (recordings := _recordings_under(path)):
        return False
    if _mostly_long(recordings):
        return True
    try:
        detect_layout(path, None)
    except DataError:
        # A list that cannot be read is a dataset's fault, which its reader explains best.
        return not any(file.suffix.lower() in _LIST_EXTENSIONS for file in path.iterdir())
    return False


def _mostly_long(recordings: list[Path]) -> bool:
    lengths = []
    for recording in recordings[:: len(recordings) // _PROBED_FILES + 1]:
        try:
            lengths.append(probe(recording).seconds)
        except BadAudio:
            continue
    return sum(seconds > _LONGEST_CLIP_SECONDS for seconds in lengths) > len(lengths) / 2


def _recordings_under(folder: Path) -> list[Path]:
    """Without the clips that an earlier run wrote somewhere inside `folder`."""
    files = files_under(folder, tuple(EXTENSIONS))
    ours = {
        home for home in {f.parent for f in files} if (home.parent / PREPARATION_FOLDER).is_dir()
    }
    return [file for file in files if file.parent not in ours]


def find_sources(paths: Sequence[Path], text_file: Path | None) -> list[SourceFiles]:
    """`text_file` is one text for all recordings, or a folder of texts named like them."""
    if text_file is not None:
        _check_text_file(text_file)
    recordings = list(dict.fromkeys(file for path in paths for file in recordings_in(path)))
    if text_file is not None and not text_file.is_dir():
        return [SourceFiles(audio, text_file) for audio in recordings]
    folders = {text_file or audio.parent for audio in recordings}
    texts = {folder: _texts_by_name(folder) for folder in folders}
    sources = [SourceFiles(a, texts[text_file or a.parent].get(a.stem.lower())) for a in recordings]
    textless = [source.audio for source in sources if source.text is None]
    if text_file is not None and len(textless) == len(sources):
        raise DataError(
            f"{text_file} has no text named like a recording, such as {textless[0].stem}.txt. "
            "Rename the texts, or give one file that holds them all."
        )
    near = {text for audio in textless for text in texts[text_file or audio.parent].values()}
    if unused := sorted(text.name for text in near - {source.text for source in sources}):
        log.warning(
            "No text is named like %s, so it is transcribed. If it was read from %s, give that "
            "file with --text_file.",
            *(textless[0].name, " or ".join(unused[:3])),
        )
    return sources


def _check_text_file(path: Path) -> None:
    if not path.exists():
        raise DataError(f"--text_file: {path} does not exist. Check the path.")
    if path.suffix.lower() in _DATA_EXTENSIONS:
        raise DataError(
            f"--text_file: {path} holds data, which is not read as a text. Give the same "
            "transcript as SRT or WebVTT, which Whisper and WhisperX write too."
        )
    if path.suffix.lower() in (*_DOCUMENT_EXTENSIONS, *EXTENSIONS):
        raise DataError(
            f"--text_file: {path} is not plain text, Markdown, SRT or WebVTT. Save it as one."
        )


def recordings_in(path: Path) -> list[Path]:
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        if path.suffix.lower() in TEXT_EXTENSIONS + _DOCUMENT_EXTENSIONS:
            raise DataError(f"{path} is a text, not a recording. Give it with --text_file.")
        return [path]
    if not (found := _recordings_under(path)):
        raise DataError(
            f"{path} has no recordings. Give audio or video files, or the folder that holds them."
        )
    return found


def _texts_by_name(folder: Path) -> dict[str, Path]:
    """A folder's texts, under the lower-case name of the recording that each would belong to."""
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in TEXT_EXTENSIONS)
    files.sort(key=lambda file: TEXT_EXTENSIONS.index(file.suffix.lower()))
    texts: dict[str, Path] = {}
    for file in files:
        texts.setdefault(file.stem.lower(), file)
    for file in files:
        texts.setdefault(_LANGUAGE_TAG.sub("", file.stem.lower()), file)
    return texts
