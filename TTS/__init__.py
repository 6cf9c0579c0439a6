"""Train a Tacotron2 voice, and speak with it.

The names below are the public API. They load on first use, so importing the package costs
nothing, and synthesis never imports the trainer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from TTS.errors import require_trainer as _require_trainer

if TYPE_CHECKING:
    from TTS.api import Run, train
    from TTS.errors import TTSError
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

__all__ = ["Run", "Speech", "TTSError", "Voice", "train"]

_HOMES = {
    "Run": "TTS.api",
    "Speech": "TTS.synthesis.speech",
    "TTSError": "TTS.errors",
    "Voice": "TTS.synthesis.voice",
    "train": "TTS.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'TTS' has no attribute {name!r}")
    if _HOMES[name] == "TTS.api":
        _require_trainer(f"TTS.{name}")
    return getattr(import_module(_HOMES[name]), name)
