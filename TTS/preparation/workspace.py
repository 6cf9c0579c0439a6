"""What a run keeps in `.prepare/`, so that a killed or repeated run does no work twice.

Each recording has a folder that is named by a digest of its bytes, so it may be moved or renamed.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from TTS.data.writer import PREPARATION_FOLDER
from TTS.files import atomic_write, claimed_folder, write_text
from TTS.preparation.clips import CutClip, CutRecording, existing_audio
from TTS.preparation.pauses import Loudness, measure_levels

VERSION = 1  # raise it when a change would give other words, times or clips for the same input
DIGEST_LENGTH = 10


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([VERSION, *parts]).encode()).hexdigest()[:DIGEST_LENGTH]


def load(path: Path) -> Any:
    """What `store` wrote. Work that is missing or damaged gives None, and is done again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def store(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value))


@dataclass
class State:
    """What holds for the whole dataset."""

    language: str | None = None
    recordings: dict[str, str] = field(default_factory=dict)  # from digest to absolute path
    written_lists: list[str] = field(default_factory=list)  # digests of our last metadata.csv


class Workspace:
    """The output folder, for the one run that holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.work = folder, folder / PREPARATION_FOLDER
        self.state = State(**(load(self.work / "state.json") or {}))

    def save_state(self) -> None:
        store(self.work / "state.json", asdict(self.state))

    def result(self, recording: str) -> CutRecording | None:
        """The last result for the recording with this digest, if all its audio is still there."""
        if (values := load(self.work / recording / "clips.json")) is None:
            return None
        clips = [CutClip(**clip) for clip in values["clips"]]
        is_whole = all(existing_audio(self.folder, clip.id) for clip in clips)
        return CutRecording(**values | {"clips": clips}) if is_whole else None

    def save_result(self, recording: str, result: CutRecording) -> None:
        store(self.work / recording / "clips.json", asdict(result))


@contextmanager
def open_workspace(folder: Path) -> Iterator[Workspace]:
    with claimed_folder(folder, PREPARATION_FOLDER, "tts prepare"):
        yield Workspace(folder)


class Recording:
    """A source file, and the folder for what has been learnt about it."""

    def __init__(self, path: Path, text: Path | None, workspace: Workspace) -> None:
        self.path, self.text = path, text
        content = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(2**20):
                content.update(block)
        self.digest = content.hexdigest()[:DIGEST_LENGTH]
        self.folder = workspace.work / self.digest

    def loudness(self) -> Loudness:
        """Decodes the file only the first time. Nothing is held, so many files cost no memory."""
        path = self.folder / f"levels-{VERSION}.npy"
        try:
            levels = np.load(path)
        except (FileNotFoundError, ValueError, EOFError):
            levels = measure_levels(self.path)
            with atomic_write(path) as file:
                np.save(file, levels)
        return Loudness(levels)
