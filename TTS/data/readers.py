"""Dataset layouts: from a folder to transcripts and audio files."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from TTS.config.schema import DatasetConfig
from TTS.data.audio_files import EXTENSIONS, files_under, find_audio, not_found
from TTS.data.clips import Entry, Problem, Source
from TTS.data.transcripts.columns import Columns
from TTS.data.transcripts.lists import Layout
from TTS.errors import ConfigError, DataError
from TTS.files import numbered_lines, read_text

Reader = Callable[[Source], Iterator[Entry | Problem]]

_NOT_SPEAKERS = {
    "wav",
    "wavs",
    "audio",
    "clips",
    "data",
    "train",
    "test",
    "dev",
    "val",
    "validation",
}


def read_nancy(source: Source) -> Iterator[Entry | Problem]:
    folders = [f"{source.root}/wavn", f"{source.root}/wav"]
    for path in (source.root / name for name in source.lists or ("prompts.data",)):
        for line, content in numbered_lines(read_text(path, language=source.language)):
            if not (row := re.fullmatch(r'\(\s*(\S+)\s+"(.*)"\s*\)', content)):
                yield Problem(str(path), line, 'expected ( id "text" ). Correct the row.')
            elif audio := find_audio(folders, row[1]):
                text = unicodedata.normalize("NFC", row[2].replace('\\"', '"').strip())
                yield Entry(audio, text, source.speaker, str(path), line)
            else:
                yield Problem(str(path), line, not_found(folders, row[1]))


def _whole_file(path: Path, audio: str, speaker: str, source: Source) -> Entry | Problem:
    try:
        text = " ".join(read_text(path, max_bytes=2**20, language=source.language).split())
    except DataError as error:
        return Problem(str(path), 1, str(error))
    return Entry(audio, unicodedata.normalize("NFC", text), speaker, str(path), 1)


def read_vctk(source: Source) -> Iterator[Entry | Problem]:
    """Its "lists" are the speakers to leave out, as in Mozilla TTS."""
    for path in files_under(source.root / "txt", (".txt",)):
        if (speaker := path.parent.name) not in source.lists:
            folders = [f"{source.root}/{f}/{speaker}" for f in ("wav48", "wav48_silence_trimmed")]
            if audio := find_audio(folders, path.stem) or find_audio(folders, f"{path.stem}_mic1"):
                yield _whole_file(path, audio, f"VCTK_{speaker}", source)
            else:
                yield Problem(str(path), 1, not_found(folders, path.stem))


def _folder_speaker(path: Path, root: Path) -> str | None:
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    return next((name for name in folders if name.lower() not in _NOT_SPEAKERS), None)


def read_sidecar(source: Source) -> Iterator[Entry | Problem]:
    """Its "lists" are folders. Those directly below the dataset's name the speakers."""
    for folder in source.lists or ("",):
        for audio in files_under(source.root / folder, EXTENSIONS):
            names = [audio.with_suffix(end) for end in (".txt", ".lab", ".normalized.txt", ".TXT")]
            path = next(filter(Path.is_file, [*names, Path(f"{audio}.txt")]), None)
            speaker = _folder_speaker(audio, source.root / folder) or source.speaker
            if path:
                yield _whole_file(path, str(audio), speaker, source)
            else:
                yield Problem(str(audio), None, f"it has no transcript. Write {names[0].name}.")


def _mailabs_speaker(path: Path, _source: Source, _name: str) -> str | None:
    found = re.search(r"by_book/(?:male|female)/([^/]+)/", path.as_posix())
    return found[1] if found else None


READERS: dict[str, Reader] = {
    "ljspeech": Layout(("metadata.csv", "metadata.txt", "metadata.tsv")),
    "nvidia": Layout(("train.txt", "filelist.txt"), columns=Columns(0, (1,), 2)),
    "audiofolder": Layout(
        ("metadata.csv", "metadata.jsonl"),
        everywhere=True,
        speaker=lambda path, source, _: _folder_speaker(path, source.root),
    ),
    "sidecar": read_sidecar,
    "custom_turkish": Layout(),
    "tweb": Layout(("transcript.txt",), columns=Columns(0, (1,))),
    "mozilla": Layout(("metadata.txt", "metadata.csv"), columns=Columns(1, (0,), width=2)),
    "mozilla_de": Layout(
        ("metadata.txt", "metadata.csv"),
        folder=lambda name: f"BATCH_{name.split('_')[0]}_FINAL",
        language="de",
    ),
    "nancy": read_nancy,
    "mailabs": Layout(everywhere=True, speaker=_mailabs_speaker),
    "common_voice": Layout(
        ("validated.tsv", "train.tsv"),
        columns=Columns(1, (2,), 0, width=16),
        folder=lambda _: "clips",
        prefix="MCV_",
    ),
    "libri_tts": Layout(
        (".trans.tsv",),
        everywhere=True,
        folder=lambda name: "/".join(name.split("_")[:2]),
        speaker=lambda _list, _source, name: name.split("_")[0],
        prefix="LTTS_",
    ),
    "brspeech": Layout(columns=Columns(0, (2,), 3, width=4)),
    "vctk": read_vctk,
}


def read_dataset(
    dataset: DatasetConfig, index: int, lists: str | tuple[str, ...] | None, language: str
) -> Iterator[Entry | Problem]:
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
    names = (lists,) if isinstance(lists, str) else lists or ()
    source = Source(Path(dataset.path), names, dataset.speaker or f"speaker{index}", language)
    for row in reader(source):
        if dataset.speaker and isinstance(row, Entry) and row.speaker != dataset.speaker:
            row = replace(row, speaker=dataset.speaker)
        yield row
