"""Telling a folder's layout, by trying the readers on a sample of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from TTS.audio.decoding import EXTENSIONS
from TTS.config.schema import DatasetConfig
from TTS.data.clips import Problem
from TTS.data.kaldi import SegmentedRecordings
from TTS.data.readers import READERS, DatasetRows, list_names, read_dataset
from TTS.data.transcripts.inference import AmbiguousColumn
from TTS.data.transcripts.lists import Layout
from TTS.data.writer import CLIP_DETAILS, PREPARATION_FOLDER
from TTS.errors import DataError, listing
from TTS.files import EncodingError

_SAMPLE_ROWS = 200
_MAX_LISTS = 12
_LIST_ENDINGS = (".csv", ".txt", ".tsv", ".psv", ".list", ".json", ".jsonl", ".data")
_LIST_FOLDERS = ("", "filelists", "etc")
_NO_LIST = re.compile(r"\.|readme|licen[cs]e|notes", re.IGNORECASE)
_HELD_OUT_WORDS = ("val", "dev", "valid", "validation", "eval")
_HELD_OUT_NAME = re.compile(r"(?<![a-z])(val|valid|validation|dev|eval|test)(?![a-z])")
# Corpora that are known by a file or folder of theirs. They are tried before any other list.
_LANDMARKS = {
    "vctk": "wav48*",
    "common_voice": "clips",
    "mailabs": "**/by_book",
    "mozilla_de": "BATCH_*_FINAL",
    "kss": "transcript.v.*",
    "mls": "train/audio",
    "nancy": "prompts.data",
}
_IN_ANY_FOLDER = ("libri_tts", "librispeech", "festvox", "jsut", "jvs", "audiofolder", "sidecar")
# These faults mean that the layout was found, so no other reader may quietly take its place.
_DECISIVE = (AmbiguousColumn, SegmentedRecordings)


def is_named_as_held_out(name: str) -> bool:
    return bool(_HELD_OUT_NAME.search(name.lower()))


def _list_files(root: Path) -> list[str]:
    """The files that could be lists, the likeliest first and held-out ones last."""
    paths = [path for folder in _LIST_FOLDERS for path in sorted((root / folder).glob("*"))]
    clips = {path.with_suffix("") for path in paths if path.suffix.lower() in EXTENSIONS}
    names = [
        path.relative_to(root).as_posix()
        for path in paths
        if path.suffix.lower() in _LIST_ENDINGS
        and not _NO_LIST.match(path.name)
        and path.with_suffix("") not in clips  # that is one clip's own transcript
    ]

    def unlikeliness(name: str) -> tuple[bool, bool]:
        return is_named_as_held_out(name), not re.search("train|meta|trans|manifest", name.lower())

    return sorted(names, key=unlikeliness)[:_MAX_LISTS]


def _with_held_out(layout: str, name: str, root: Path) -> DatasetConfig:
    """A list with `train` in its name may have a twin for evaluation."""
    twins = (name.replace("train", word) for word in _HELD_OUT_WORDS)
    twin = next((twin for twin in twins if twin != name and (root / twin).is_file()), None)
    return DatasetConfig(name=layout, meta_file_train=name, meta_file_val=twin)


def _layouts_for(name: str) -> tuple[str, ...]:
    if name.endswith((".json", ".jsonl")):
        return ("nemo",)
    if name == "transcript.txt":
        return ("css10", "plain")
    return ("ljspeech", "festvox", "plain")


def _candidates(root: Path) -> Iterator[DatasetConfig]:
    """The ways in which the folder might be read, the likeliest first."""
    for layout, landmark in _LANDMARKS.items():
        if any(root.glob(landmark)) or (layout == "mailabs" and "by_book" in root.parts):
            yield DatasetConfig(name=layout)
    yield DatasetConfig(name="ljspeech")
    scripts = [
        path for depth in ("", "*/", "*/*/") for path in sorted(root.glob(f"{depth}wav.scp"))
    ]
    for script in sorted(scripts, key=lambda path: "train" not in path.parent.name):
        yield _with_held_out("kaldi", script.with_name("text").relative_to(root).as_posix(), root)
    for name in _list_files(root):
        yield from (_with_held_out(layout, name, root) for layout in _layouts_for(name))
    yield from (DatasetConfig(name=layout) for layout in _IN_ANY_FOLDER)


class _Trial:
    """A sample of a folder, as one candidate reads it."""

    def __init__(self, dataset: DatasetConfig, language: str | None) -> None:
        self.dataset = dataset
        self.error: DataError | None = None
        self.problems: list[Problem] = []
        self.clips = 0
        try:
            sample = _sample(dataset, language)
        except DataError as error:
            self.error = error
        else:
            self.problems = sample.problems
            self.clips = sum(any(map(str.isalpha, entry.text)) for entry in sample.entries)

    @property
    def is_convincing(self) -> bool:
        return self.clips > len(self.problems)


def _sample(dataset: DatasetConfig, language: str | None) -> DatasetRows:
    try:
        return read_dataset(dataset, 0, dataset.meta_file_train, language, max_rows=_SAMPLE_ROWS)
    except AmbiguousColumn:  # the whole list may settle what its start leaves open
        return read_dataset(dataset, 0, dataset.meta_file_train, language)


def detect_layout(
    root: Path, language: str | None, given: Mapping[str, Any] | None = None
) -> DatasetConfig:
    """The first candidate that reads most of its rows. `given` are dataset keys to keep."""
    if not root.is_dir():
        raise DataError(f"{root} is not a folder. Give the one that holds the recordings.")
    keys, trials = {"path": str(root), **(given or {})}, []
    for dataset in dict.fromkeys(replace(candidate, **keys) for candidate in _candidates(root)):
        if not _takes_its_keys(dataset):
            continue
        trials.append(trial := _Trial(dataset, language))
        if isinstance(trial.error, _DECISIVE):
            raise trial.error
        if isinstance(trial.error, EncodingError) and _is_usual_list(dataset):
            raise trial.error
        if trial.is_convincing:
            break
    else:
        trial = max(trials, key=lambda trial: trial.clips)
    if trial.clips == 0:
        raise _nothing_found(root, trials)
    return trial.dataset


def _takes_its_keys(dataset: DatasetConfig) -> bool:
    has_list_keys = dataset.columns or dataset.audio_folder
    return not has_list_keys or dataset.name not in ("sidecar", "vctk")


def _is_usual_list(dataset: DatasetConfig) -> bool:
    return dataset.name == "ljspeech" and not dataset.meta_file_train


def _nothing_found(root: Path, trials: list[_Trial]) -> DataError:
    for trial in trials:
        if isinstance(trial.error, EncodingError):
            return trial.error
    advice = (
        f"{root} has no transcripts whose audio can be found. Write metadata.csv with rows of "
        "id|text and put the audio in wavs/<id>.wav, or put a .txt beside each clip. "
        "`tts prepare` cuts and transcribes raw recordings."
    )
    telling = (t for t in trials if _is_usual_list(t.dataset) or t.dataset.name == "kaldi")
    if problems := next((trial.problems for trial in telling if trial.problems), None):
        return DataError(listing(f"{advice} Its list has these problems:", problems[:3]))
    return DataError(advice)


def unused_lists(dataset: DatasetConfig, root: Path, language: str | None) -> list[str]:
    """The folder's other lists of clips, which the user may have meant too."""
    layout = READERS[dataset.name.lower()]
    if not isinstance(layout, Layout) or dataset.name == "common_voice":
        return []
    used = layout.paths(root, list_names(dataset.meta_file_train))
    used += [root / name for name in list_names(dataset.meta_file_val)]
    if (root / PREPARATION_FOLDER).is_dir():
        used.append(root / CLIP_DETAILS)
    return sorted(
        name
        for name in _list_files(root)
        if root / name not in used
        and (
            is_named_as_held_out(name)  # a list for testing is not even opened
            or _Trial(replace(dataset, meta_file_train=name, meta_file_val=None), language).clips
        )
    )
