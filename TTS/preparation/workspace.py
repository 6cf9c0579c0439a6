"""What a run keeps in `.prepare/`, so that a killed or repeated run does no work twice.

Each recording has a folder that is named by a digest of its bytes, so it may be moved or renamed.
"""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from TTS.data.writer import PREPARATION_FOLDER
from TTS.files import atomic_write, claimed_folder, delete, write_text
from TTS.preparation.clips import DIGEST_LENGTH, CutClip, CutRecording, existing_audio
from TTS.preparation.pauses import Loudness, measure_levels

log = logging.getLogger(__name__)

VERSION = 1  # raise it when a change would give other words, times or clips for the same input
_SAME_LENGTH_FRAMES = 25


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
        if not self.state.recordings:  # If the state is lost, the results still name their sources.
            results = {path.parent.name: load(path) for path in self.work.glob("*/clips.json")}
            self.state.recordings = {
                name: values["source"]
                for name, values in sorted(results.items())
                if values and any(existing_audio(folder, clip["id"]) for clip in values["clips"])
            }

    def save_state(self) -> None:
        store(self.work / "state.json", asdict(self.state))

    def result(self, recording: str, *, only_if_whole: bool = False) -> CutRecording | None:
        """The last result for the recording with this digest, less clips whose audio is gone."""
        if (values := load(self.work / recording / "clips.json")) is None:
            return None
        clips = [CutClip(**c) for c in values["clips"] if existing_audio(self.folder, c["id"])]
        if missing := len(values["clips"]) - len(clips):
            if only_if_whole or not clips:
                return None
            values["warnings"].append(
                f"the audio of {missing} of its clips is gone. Name it again to have them back."
            )
        return CutRecording(**values | {"clips": clips})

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
        path = self.folder / f"whole-levels-{VERSION}.npy"
        if (levels := _stored_levels(path)) is None:
            levels = measure_levels(self.path, log.warning)
            self._forget_work_on_a_part(len(levels))
            with atomic_write(path) as file:
                np.save(file, levels)
        return Loudness(levels)

    def _forget_work_on_a_part(self, frames: int) -> None:
        """An earlier release may have read only the beginning of an MP3."""
        earlier = _stored_levels(self.folder / f"levels-{VERSION}.npy")
        if earlier is not None and abs(len(earlier) - frames) > _SAME_LENGTH_FRAMES:
            for path in list(self.folder.iterdir()):
                delete(path)


def _stored_levels(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except (FileNotFoundError, ValueError, EOFError):
        return None
