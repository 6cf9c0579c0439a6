"""The table of dataset layouts. A reader turns a folder into transcripts and audio files."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from TTS.config.schema import DatasetConfig
from TTS.data.clips import DatasetSource, Entry, Notes, Problem
from TTS.data.folder_layouts import folder_speaker, read_sidecar, read_vctk
from TTS.data.kaldi import read_kaldi
from TTS.data.transcripts.formats import parse_festvox, parse_id_then_text
from TTS.data.transcripts.lists import Layout
from TTS.errors import ConfigError

Reader = Callable[[DatasetSource], Iterator[Entry | Problem]]
ListNames = str | tuple[str, ...] | None

_CORPUS_PREFIX = re.compile(r"^(MCV|LTTS|MLS|VCTK_old|VCTK)_")  # which a config may leave out


def _speaker_of_folder(path: Path, source: DatasetSource, _id: str) -> str | None:
    return folder_speaker(path, source.root)


def _speaker_of_book(path: Path, _source: DatasetSource, _id: str) -> str | None:
    found = re.search(r"by_book/(?:male|female)/([^/]+)/", path.as_posix())
    return found[1] if found else None


def _speaker_of_id(_list: Path, _source: DatasetSource, name: str) -> str:
    return re.split("[_-]", name)[0]


def _chapter_folder(name: str) -> str:
    return "/".join(name.split("_")[:2])


_LJSPEECH = Layout(("metadata.csv", "metadata.txt", "metadata.tsv"))
_ID_THEN_TEXT = Layout(parse=parse_id_then_text, fixed="audio text", folder=lambda _: "wav")
_FESTVOX = Layout(parse=parse_festvox, fixed="audio text", folder=lambda _: "wav")

READERS: dict[str, Reader] = {
    "ljspeech": _LJSPEECH,
    "thorsten": _LJSPEECH,
    "custom_turkish": _LJSPEECH,
    "ruslan": replace(_LJSPEECH, folder=lambda _: "RUSLAN"),
    "piper": replace(_LJSPEECH, folder=lambda _: "wav"),
    "coqui": Layout(("metadata.csv", "metadata_train.csv")),
    "cml_tts": Layout(("train.csv",)),
    "nvidia": Layout(("train.txt", "filelist.txt"), usual="audio text speaker"),
    "nemo": Layout(("train_manifest.json", "manifest.json", "manifest.jsonl")),
    "css10": Layout(("transcript.txt",), usual="audio text ignore ignore"),
    "kss": Layout(
        tuple(f"transcript.v.1.{minor}.txt" for minor in (4, 3, 2, 1)),
        usual="audio text ignore ignore ignore ignore",
        folder=lambda _: "kss",
    ),
    "audiofolder": Layout(
        ("metadata.csv", "metadata.jsonl"), everywhere=True, speaker=_speaker_of_folder
    ),
    "tweb": Layout(("transcript.txt",), fixed="audio text ignore"),
    "mozilla": Layout(("metadata.txt", "metadata.csv"), fixed="text audio"),
    "mozilla_de": Layout(
        ("metadata.txt", "metadata.csv"),
        folder=lambda name: f"BATCH_{name.split('_')[0]}_FINAL",
        language="de",
    ),
    "brspeech": Layout(fixed="audio ignore text speaker"),
    "mailabs": Layout(everywhere=True, fixed="audio text normalized", speaker=_speaker_of_book),
    "common_voice": Layout(
        ("validated.tsv", "train.tsv"),
        fixed="speaker audio text" + " ignore" * 13,
        folder=lambda _: "clips",
        prefix="MCV_",
    ),
    "libri_tts": Layout(
        (".trans.tsv",),
        everywhere=True,
        fixed="audio text normalized",
        folder=_chapter_folder,
        speaker=_speaker_of_id,
        prefix="LTTS_",
    ),
    "mls": Layout(
        ("train/transcripts.txt",),
        fixed="audio text",
        folder=lambda name: f"audio/{_chapter_folder(name)}",
        speaker=_speaker_of_id,
        prefix="MLS_",
    ),
    "plain": replace(_ID_THEN_TEXT, lists=("transcripts.txt", "metadata.txt")),
    "jsut": replace(_ID_THEN_TEXT, lists=("transcript_utf8.txt",), everywhere=True),
    "jvs": replace(
        _ID_THEN_TEXT,
        lists=("transcripts_utf8.txt",),
        everywhere=True,
        folder=lambda _: "wav24kHz16bit",
        speaker=_speaker_of_folder,
    ),
    "librispeech": replace(
        _ID_THEN_TEXT, lists=(".trans.txt",), everywhere=True, speaker=_speaker_of_id
    ),
    "festvox": replace(
        _FESTVOX, lists=("txt.done.data",), everywhere=True, speaker=_speaker_of_folder
    ),
    "nancy": replace(_FESTVOX, lists=("prompts.data",), folder=lambda _: "wavn"),
    "kaldi": read_kaldi,
    "sidecar": read_sidecar,
    "vctk": read_vctk,
    "vctk_old": partial(read_vctk, prefix="VCTK_old_"),
}


class DatasetRows(NamedTuple):
    rows: list[Entry | Problem]
    notes: Notes

    @property
    def entries(self) -> list[Entry]:
        return [row for row in self.rows if isinstance(row, Entry)]

    @property
    def problems(self) -> list[Problem]:
        return [row for row in self.rows if isinstance(row, Problem)]


def list_names(lists: ListNames) -> tuple[str, ...]:
    return (lists,) if isinstance(lists, str) else lists or ()


def read_dataset(
    dataset: DatasetConfig,
    index: int,
    lists: ListNames,
    language: str | None,
    *,
    max_rows: int | None = None,
) -> DatasetRows:
    """Read `lists`, which is the dataset's `meta_file_train` or its `meta_file_val`."""
    key = f"datasets.{index}"
    reader = _reader(dataset, key)
    if dataset.path is None or not os.path.isdir(dataset.path):
        raise ConfigError(
            f"{key}.path: {dataset.path} is not a folder. Correct it in the config, or pass "
            f"--set {key}.path=FOLDER."
        )
    is_held_out = bool(lists) and lists == dataset.meta_file_val
    held_out = list_names(dataset.meta_file_val) or None
    source = DatasetSource(
        Path(dataset.path),
        list_names(lists),
        dataset.speaker or f"speaker{index}",
        language,
        other_lists=list_names(dataset.meta_file_train) if is_held_out else held_out,
        columns=dataset.columns,
        audio_folder=dataset.audio_folder,
        key=key,
        max_rows=max_rows,
    )
    ignored, met = set(dataset.ignored_speakers or ()), set()
    read = DatasetRows([], source.notes)
    for row in reader(source):
        if len(read.rows) == max_rows:
            break
        if isinstance(row, Problem):
            read.rows.append(row)
        elif names := ignored & {row.speaker, _CORPUS_PREFIX.sub("", row.speaker)}:
            met |= names
        else:
            read.rows.append(replace(row, speaker=dataset.speaker) if dataset.speaker else row)
    if ignored - met and not is_held_out:
        unknown = ", ".join(sorted(ignored - met))
        read.notes.warnings.append(f"{key}.ignored_speakers: no clip is by {unknown}.")
    return read


def _reader(dataset: DatasetConfig, key: str) -> Reader:
    reader = READERS.get(dataset.name.lower())
    if reader is None:
        raise ConfigError(
            f"{key}.name: no reader for {dataset.name!r}. Use {', '.join(READERS)}, or let "
            "`tts init` find the layout."
        )
    if dataset.columns and not isinstance(reader, Layout):
        raise ConfigError(f"{key}.columns: the {dataset.name} layout has no columns. Remove it.")
    if dataset.audio_folder and reader is read_sidecar:
        raise ConfigError(f"{key}.audio_folder: for sidecar, name the folders in meta_file_train.")
    return reader
