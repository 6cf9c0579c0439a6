"""What is known of each clip and each recording once it has been cut."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import regex

from TTS.data.writer import clip_path
from TTS.files import move

DROPPED_FOLDER = "dropped"
DIGEST_LENGTH = 10
# The recording's name and digest, and the clip's first frame and number of frames.
CLIP_ID = regex.compile(rf"[\w-]*-([0-9a-f]{{{DIGEST_LENGTH}}})-(\d+)-(\d+)")

_SAME_CUT_FRAMES = 25  # a cut that has moved by no more than this lies in the same pause


class Place(NamedTuple):
    """Where a clip's audio comes from, as its id tells."""

    recording: str
    first_frame: int
    last_frame: int

    @classmethod
    def of(cls, clip_id: str) -> "Place":
        recording, first, frames = CLIP_ID.fullmatch(clip_id).groups()
        return cls(recording, int(first), int(first) + int(frames))

    def is_near(self, other: "Place") -> bool:
        shifts = (self.first_frame - other.first_frame, self.last_frame - other.last_frame)
        return self.recording == other.recording and max(map(abs, shifts)) <= _SAME_CUT_FRAMES


@dataclass
class CutClip:
    """A candidate for the dataset, which is kept unless it has a problem or the user drops it."""

    id: str
    start: float
    end: float
    text: str
    heard: str  # what the recogniser wrote
    model_labelled: bool  # some of `text` is the recogniser's
    doubt: float  # from 0 to 1: how far the text may be from the speech
    problem: str
    flags: list[str] = field(default_factory=list)  # faults of the sound, which do not drop it
    voice: list[float] = field(default_factory=list)  # see `quality.Measures`

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass
class CutRecording:
    """The result for one recording, which later runs use again while `settings` is the same."""

    source: str
    settings: str  # a digest of everything but the audio that the result depends on
    recognizer: str
    clips: list[CutClip]
    unread: list[str]  # passages of the text that were not heard in this recording
    warnings: list[str]


def audio_path(folder: Path, clip_id: str, kept: bool) -> Path:
    """Dropped clips are stored too, so that they can be heard and taken back."""
    return clip_path(folder, clip_id) if kept else folder / DROPPED_FOLDER / f"{clip_id}.wav"


def existing_audio(folder: Path, clip_id: str) -> Path | None:
    paths = (audio_path(folder, clip_id, kept) for kept in (True, False))
    return next((path for path in paths if path.is_file()), None)


def put_audio_in_place(folder: Path, clip_id: str, kept: bool) -> None:
    found, wanted = existing_audio(folder, clip_id), audio_path(folder, clip_id, kept)
    if found and found != wanted:
        wanted.parent.mkdir(exist_ok=True)
        move(found, wanted)
