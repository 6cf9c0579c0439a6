"""Choosing and loading a recogniser that gives timed words."""

from collections.abc import Sequence
from typing import Protocol

import torch

from TTS.evaluation.recognizer import ENGLISH, MULTILINGUAL, load_model
from TTS.preparation.ctc import CtcRecognizer
from TTS.preparation.whisper import WhisperRecognizer
from TTS.preparation.words import Excerpt, HeardWord
from TTS.system.device import choose_device, warn_of_an_unusable_gpu
from TTS.system.precision import native_precisions


class TimedRecognizer(Protocol):
    """A model that hears several excerpts at once, and times words from each excerpt's start."""

    window_seconds: float
    batch_size: int

    def hear(self, excerpts: Sequence[Excerpt], language: str) -> list[list[HeardWord]]: ...


def default_recognizer(language: str, has_text: bool) -> str:
    """A CTC model spells what it hears, which suits checking a text. Whisper punctuates."""
    return ENGLISH if has_text and language.split("-")[0] == "en" else MULTILINGUAL


def load_recognizer(name: str, device_name: str) -> TimedRecognizer:
    warn_of_an_unusable_gpu(device_name)
    device = choose_device(device_name)
    processor, model = load_model(name)
    # Where the processor has bf16 instructions, this more than halves the time.
    dtype = torch.bfloat16 if "bf16" in native_precisions(device) else torch.float32
    model = model.to(device, dtype)
    if model.config.model_type == "whisper":
        return WhisperRecognizer(processor, model)
    return CtcRecognizer(processor, model)
