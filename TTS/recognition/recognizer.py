"""Speech recognisers from Hugging Face, by name or from a folder. Decoding is greedy."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from TTS.audio.io import peak_normalized, resample
from TTS.errors import SetupError, missing_extra
from TTS.languages import whisper_code
from TTS.recognition.ctc import CtcRecognizer
from TTS.recognition.packing import transcribe_packed
from TTS.recognition.whisper import WhisperRecognizer
from TTS.recognition.words import RATE
from TTS.system.device import choose_device
from TTS.system.precision import native_precisions

ENGLISH = "facebook/wav2vec2-base-960h"
MULTILINGUAL = "openai/whisper-small"
_SHORTEST_SECONDS = 0.05  # a CTC model's convolutions fail on much less
_WHISPER_CLIPS = 20  # about a batch of windows


def default_recognizer(language: str, has_text: bool = True) -> str:
    """A CTC model spells what it hears, which suits checking a text. Whisper punctuates."""
    return ENGLISH if has_text and whisper_code(language) == "en" else MULTILINGUAL


def load_recognizer(
    name: str, device: torch.device, *, exact_ctc: bool = False
) -> CtcRecognizer | WhisperRecognizer:
    """It runs in bf16 where the device has that, which more than halves the time.

    With `exact_ctc`, a CTC model stays in fp32, so that its scores are the same on any machine.
    """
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
    is_halved = "bf16" in native_precisions(device) and (is_whisper or not exact_ctc)
    dtype = torch.bfloat16 if is_halved else torch.float32
    decoder = WhisperRecognizer if is_whisper else CtcRecognizer
    return decoder(features, tokenizer, model.to(device, dtype))


class Recognizer:
    """Writes down a clip to be scored. No silence is put before it, so it is heard as by a user."""

    def __init__(self, language: str, name: str | None = None, device: str = "cpu") -> None:
        if not find_spec("jiwer"):  # error rates need it, and are worked out much later
            raise missing_extra("Scoring with a recogniser", "evaluate")
        self.language, self.name = whisper_code(language), name or default_recognizer(language)
        self._decoder = load_recognizer(self.name, choose_device(device), exact_ctc=True)
        if isinstance(self._decoder, WhisperRecognizer) and not self._decoder.knows(language):
            raise SetupError(
                f"The recogniser {self.name} does not know the language {language!r}. Name a CTC "
                "model that was trained on it in --recognizer or the config's `recognizer`, or "
                "give `tts evaluate` --no_recognizer."
            )
        self.clips_at_once = _WHISPER_CLIPS if isinstance(self._decoder, WhisperRecognizer) else 1

    def __call__(self, wave: np.ndarray, sample_rate: int) -> str:
        return self.transcribe_each([wave], sample_rate)[0]

    def transcribe_each(self, waves: Sequence[np.ndarray], sample_rate: int) -> list[str]:
        """Whisper is several times as fast when it is given `clips_at_once` together."""
        audible = {
            index: resample(peak_normalized(wave), sample_rate, RATE)
            for index, wave in enumerate(waves)
            if len(wave) >= _SHORTEST_SECONDS * sample_rate
        }
        if isinstance(self._decoder, WhisperRecognizer):
            texts = transcribe_packed(self._decoder, list(audible.values()), self.language)
        else:
            texts = [self._decoder.transcribe(wave, self.language) for wave in audible.values()]
        heard = dict(zip(audible, texts, strict=True))
        return [heard.get(index, "") for index in range(len(waves))]
