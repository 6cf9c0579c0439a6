"""Speech recognisers from Hugging Face, by name or from a folder. Decoding is greedy."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from TTS.audio.io import peak_normalized, resample
from TTS.errors import SetupError, missing_extra
from TTS.languages import whisper_code
from TTS.recognition.ctc import CtcRecognizer
from TTS.recognition.whisper import WhisperRecognizer
from TTS.recognition.words import RATE
from TTS.system.device import choose_device

ENGLISH = "facebook/wav2vec2-base-960h"
MULTILINGUAL = "openai/whisper-small"
_SHORTEST_SECONDS = 0.05  # a CTC model's convolutions fail on much less


def default_recognizer(language: str, has_text: bool = True) -> str:
    """A CTC model spells what it hears, which suits checking a text. Whisper punctuates."""
    return ENGLISH if has_text and whisper_code(language) == "en" else MULTILINGUAL


def load_recognizer(
    name: str, device: torch.device, dtype: torch.dtype = torch.float32
) -> CtcRecognizer | WhisperRecognizer:
    try:
        import transformers
    except ImportError:
        raise missing_extra("Scoring with a recogniser", "evaluate") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        is_whisper = transformers.AutoConfig.from_pretrained(name).model_type == "whisper"
        kind: Any = transformers.AutoModelForCTC
        if is_whisper:
            kind = transformers.WhisperForConditionalGeneration
        # A whole processor may hold a language model, which needs other packages and would hide
        # mistakes.
        features = transformers.AutoFeatureExtractor.from_pretrained(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = kind.from_pretrained(name).eval()
    except (ImportError, OSError, ValueError) as error:
        raise SetupError(
            f"Cannot load the recogniser {name!r}: {str(error).strip().splitlines()[0]} "
            "Give the name of a CTC or Whisper model on huggingface.co, or its folder."
        ) from None
    decoder = WhisperRecognizer if is_whisper else CtcRecognizer
    return decoder(features, tokenizer, model.to(device, dtype))


class Recognizer:
    """Writes down a clip to be scored. It adds no silence, so it hears what a user would."""

    def __init__(self, language: str, name: str | None = None, device: str = "cpu") -> None:
        if not find_spec("jiwer"):  # error rates need it, and are worked out much later
            raise missing_extra("Scoring with a recogniser", "evaluate")
        self.language, self.name = whisper_code(language), name or default_recognizer(language)
        self._decoder = load_recognizer(self.name, choose_device(device))
        if isinstance(self._decoder, WhisperRecognizer) and not self._decoder.knows(language):
            raise SetupError(
                f"The recogniser {self.name} does not know the language {language!r}. Name a CTC "
                "model that was trained on it in --recognizer or the config's `recognizer`, or "
                "give `tts evaluate` --no_recognizer."
            )

    def __call__(self, wave: np.ndarray, sample_rate: int) -> str:
        if len(wave) < _SHORTEST_SECONDS * sample_rate:
            return ""
        wave = resample(peak_normalized(wave), sample_rate, RATE)
        return self._decoder.transcribe(wave, self.language)
