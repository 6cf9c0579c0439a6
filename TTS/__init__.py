"""Train a Tacotron2 voice, and speak with it.

The names below are the public API. They load on first use, so importing the package costs
nothing, and synthesis never imports the trainer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from TTS.errors import require_trainer as _require_trainer

if TYPE_CHECKING:
    from TTS.api import Run, build, evaluate, export, prepare, resynthesize, train
    from TTS.errors import TTSError
    from TTS.evaluation.judgement import Judgement
    from TTS.evaluation.result import Evaluation
    from TTS.exporting.run import Exported
    from TTS.preparation.run import Prepared
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

__all__ = [
    "Evaluation",
    "Exported",
    "Judgement",
    "Prepared",
    "Run",
    "Speech",
    "TTSError",
    "Voice",
    "build",
    "evaluate",
    "export",
    "prepare",
    "resynthesize",
    "train",
]

# No subpackage may have one of these names, since importing it would take the name's place.
_FOR_SPEAKING = {
    "Speech": "TTS.synthesis.speech",
    "TTSError": "TTS.errors",
    "Voice": "TTS.synthesis.voice",
}
_HOMES = {
    **_FOR_SPEAKING,
    **dict.fromkeys("Run build evaluate export prepare resynthesize train".split(), "TTS.api"),
    "Evaluation": "TTS.evaluation.result",
    "Exported": "TTS.exporting.run",
    "Judgement": "TTS.evaluation.judgement",
    "Prepared": "TTS.preparation.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'TTS' has no attribute {name!r}")
    if name not in _FOR_SPEAKING:
        _require_trainer(f"TTS.{name}")
    return getattr(import_module(_HOMES[name]), name)
