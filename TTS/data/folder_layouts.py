"""Readers for the layouts that have a small text file for each clip, in place of a list."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from TTS.audio.decoding import EXTENSIONS
from TTS.data.audio_files import AudioFinder, Wanted, files_under, one_of_each
from TTS.data.clips import DatasetSource, Entry, Problem
from TTS.errors import DataError

_MAX_TRANSCRIPT_BYTES = 2**20
_TRANSCRIPT_ENDINGS = (".txt", ".lab", ".normalized.txt", ".TXT")
_TRANSCRIPT_FOLDERS = ("txt", "text", "texts", "transcripts", "transcriptions", "lab")
# Folders that are named for a split, a kind of file or a sitting, such as `train-clean-100`.
_NOT_A_SPEAKER = re.compile(
    r"(train(ing)?|test(ing)?|dev(el(opment)?)?|val(id(ation|ated)?)?|eval(uation)?|held_?out"
    r"|wav(e?s|e)?|flac|mp3|ogg|audios?|clips?|etc|data(set)?|recordings?|samples?|segments?"
    r"|session|batch|chapter|part|day|take|shard)"
    r"([ _.-]?(\d+|k|khz|hz|bit|set|split|data|files|clean|other))*"
    r"|0_0_\w+"  # a group of prompts in piper-recording-studio, with its numbers reduced to 0
)
_LOCALE = re.compile(r"[a-z]{2,3}-[A-Z]{2}")


def folder_speaker(path: Path, root: Path) -> str | None:
    """The first folder between `root` and a file that could be named for a person."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    if path.suffix == ".webm" and len(folders) == 1 and _LOCALE.fullmatch(root.name):
        return None  # piper-recording-studio keeps one person's clips as en-US/GROUP/N.webm
    plain = ((name, re.sub(r"\d+", "0", name.lower())) for name in folders)
    return next((name for name, lowered in plain if not _NOT_A_SPEAKER.fullmatch(lowered)), None)


def _whole_file(path: Path, audio: str, speaker: str, source: DatasetSource) -> Entry | Problem:
    try:
        text = source.read_text(path, _MAX_TRANSCRIPT_BYTES)
    except DataError as error:
        return Problem(str(path), 1, str(error))
    return Entry(audio, unicodedata.normalize("NFC", " ".join(text.split())), speaker, str(path), 1)


def read_vctk(source: DatasetSource, prefix: str = "VCTK_") -> Iterator[Entry | Problem]:
    """Its "lists" are the speakers to leave out, as in Mozilla TTS."""
    finder = AudioFinder(source.root)
    homes = [source.audio_folder] if source.audio_folder else ["wav48", "wav48_silence_trimmed"]
    for path in files_under(source.root / "txt", (".txt",)):
        if (speaker := path.parent.name) in source.lists:
            continue
        folders = tuple(f"{source.root}/{home}/{speaker}" for home in homes)
        takes = (finder.find(Wanted(name, folders)) for name in (path.stem, f"{path.stem}_mic1"))
        if audio := next(filter(None, takes), None):
            yield _whole_file(path, audio, prefix + speaker, source)
        else:
            message = f"no audio for {path.stem!r} in {' or '.join(folders)}. Copy it there."
            yield Problem(str(path), 1, message)


def _transcript_places(audio: Path, root: Path) -> Iterator[Path]:
    """Beside the clip, or in a folder such as `txt/` that mirrors the audio's."""
    yield from (audio.with_suffix(ending) for ending in _TRANSCRIPT_ENDINGS)
    yield Path(f"{audio}.txt")
    *folders, name = audio.with_suffix(".txt").relative_to(root).parts
    for depth in range(len(folders)):
        for mirror in _TRANSCRIPT_FOLDERS:
            yield root.joinpath(*folders[:depth], mirror, *folders[depth + 1 :], name)


def read_sidecar(source: DatasetSource) -> Iterator[Entry | Problem]:
    """Its "lists" are folders. Those directly below the dataset's name the speakers."""
    for root in (source.root / folder for folder in source.lists or ("",)):
        for audio in one_of_each(files_under(root, EXTENSIONS)):
            if path := next(filter(Path.is_file, _transcript_places(audio, root)), None):
                speaker = folder_speaker(audio, root) or source.speaker
                yield _whole_file(path, str(audio), speaker, source)
            else:
                yield Problem(str(audio), None, f"it has no transcript. Write {audio.stem}.txt.")
