"""A finished voice in the studio: its judgement, its speech and its exports."""

import io
import tempfile
import threading
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from TTS import api

if TYPE_CHECKING:
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

ExportFormat = Literal["piper", "onnx", "safetensors"]

_EXPORT_NAMES = {"piper": "voice.onnx", "onnx": "voice", "safetensors": "voice.safetensors"}
_one_at_a_time = threading.Lock()  # Neither a voice nor torch's exporter may serve two threads.


@lru_cache(maxsize=1)
def judgement_of(voice: Path) -> dict[str, Any]:
    judgement = api.Run(voice).judgement()
    return {
        "path": str(voice),
        "summary": judgement.summary if judgement else "The voice's scores are missing.",
        "held_back_by": judgement.held_back_by if judgement else (),
    }


@lru_cache(maxsize=1)
def _loaded(voice: Path) -> "Voice":
    return api.Run(voice).voice()


def spoken(voice: Path, text: str) -> "Speech":
    with _one_at_a_time:
        return _loaded(voice).speak(text, ssml=False)


def exported(voice: Path, format: ExportFormat) -> bytes:
    """A ZIP archive of the export's files."""
    content = io.BytesIO()
    with _one_at_a_time, tempfile.TemporaryDirectory() as folder:
        api.export(voice, Path(folder, _EXPORT_NAMES[format]), format=format)
        with zipfile.ZipFile(content, "w") as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))
    return content.getvalue()
