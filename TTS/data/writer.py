"""Writing a dataset in the `ljspeech` layout: `wavs/<id>.wav`, and `metadata.csv` of `id|text`."""

from collections.abc import Mapping
from pathlib import Path

from TTS.files import write_text

METADATA = "metadata.csv"
# `tts prepare` adds these: its record of every cut, which is no list to train on, and its state.
CLIP_DETAILS, PREPARATION_FOLDER = "clips.jsonl", ".prepare"


def clip_path(folder: Path, clip_id: str) -> Path:
    return folder / "wavs" / f"{clip_id}.wav"


def one_field(text: str) -> str:
    """`text` without what would end a field or a row."""
    return " ".join(text.replace("|", " ").split())


def metadata_text(texts: Mapping[str, str]) -> str:
    """The list for these clip ids and their texts."""
    return "".join(f"{clip_id}|{one_field(text)}\n" for clip_id, text in texts.items())


def write_metadata(folder: Path, texts: Mapping[str, str]) -> None:
    """Write the list after the audio, so that a folder that has one is complete."""
    write_text(folder / METADATA, metadata_text(texts))
