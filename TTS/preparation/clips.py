"""What is known of each clip and each recording once it has been cut."""

from dataclasses import dataclass, field
from pathlib import Path

from TTS.data.writer import clip_path

DROPPED_FOLDER = "dropped"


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
