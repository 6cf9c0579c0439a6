"""Speech recognisers from Hugging Face, by name or from a folder. Decoding is greedy."""

from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import torch

from TTS.audio.io import peak_normalized, resample
from TTS.errors import SetupError, missing_extra
from TTS.languages import whisper_code
from TTS.system.device import choose_device

ENGLISH = "facebook/wav2vec2-base-960h"
MULTILINGUAL = "openai/whisper-small"
_RATE = 16000
_SHORTEST_SECONDS = 0.05  # a CTC model's convolutions fail on much less
_WHISPER_WINDOW_SECONDS = 30
_WHISPER_MOST_TOKENS = 440  # its decoder holds 448, with the prompt
# Scripts that Whisper spells byte by byte need up to about 30 tokens for a second of speech.
_WHISPER_TOKENS_PER_SECOND = 40


class Processor(NamedTuple):
    """The two parts of a model's processor that greedy decoding needs.

    The whole may also hold a language model, which needs other packages and would hide mistakes.
    """

    feature_extractor: Any
    tokenizer: Any


def load_model(name: str) -> tuple[Processor, Any]:
    """The processor and the model, which is Whisper or CTC, ready for inference on the CPU."""
    try:
        import transformers
    except ImportError:
        raise missing_extra("Scoring with a recogniser", "evaluate") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        kind: Any = transformers.AutoModelForCTC
        if transformers.AutoConfig.from_pretrained(name).model_type == "whisper":
            kind = transformers.WhisperForConditionalGeneration
        processor = Processor(
            transformers.AutoFeatureExtractor.from_pretrained(name),
            transformers.AutoTokenizer.from_pretrained(name),
        )
        return processor, kind.from_pretrained(name).float().eval()
    except (ImportError, OSError, ValueError) as error:
        raise SetupError(
            f"Cannot load the recogniser {name!r}: {str(error).strip().splitlines()[0]} "
            "Give the name of a CTC or Whisper model on huggingface.co, or its folder."
        ) from None


class Recognizer:
    """Writes down what it hears in a wave. It adds no silence, so it hears what a user would."""

    def __init__(self, language: str, name: str | None = None, device: str = "cpu") -> None:
        if not find_spec("jiwer"):  # error rates need it, and are worked out much later
            raise missing_extra("Scoring with a recogniser", "evaluate")
        self.language = whisper_code(language)
        self.name = name or (ENGLISH if self.language == "en" else MULTILINGUAL)
        (self._features, self._tokenizer), self._model = load_model(self.name)
        self._device = choose_device(device)
        self._model.to(self._device)
        self._is_whisper = self._model.config.model_type == "whisper"
        self._whisper_task = self._task_for(language) if self._is_whisper else {}

    def _task_for(self, language: str) -> dict[str, str]:
        settings = self._model.generation_config
        is_multilingual = getattr(settings, "is_multilingual", False)
        known = settings.lang_to_id if is_multilingual else ["<|en|>"]
        if f"<|{self.language}|>" not in known:
            raise SetupError(
                f"The recogniser {self.name} does not know the language {language!r}. Name a CTC "
                "model that was trained on it in --recognizer or the config's `recognizer`, or "
                "give `tts evaluate` --no_recognizer."
            )
        return {"language": self.language, "task": "transcribe"} if is_multilingual else {}

    @torch.inference_mode()
    def __call__(self, wave: np.ndarray, sample_rate: int) -> str:
        if len(wave) < _SHORTEST_SECONDS * sample_rate:
            return ""
        wave = resample(peak_normalized(wave), sample_rate, _RATE)
        return self._hear_with_whisper(wave) if self._is_whisper else self._hear_with_ctc(wave)

    def _hear_with_ctc(self, wave: np.ndarray) -> str:
        inputs = self._features(wave, sampling_rate=_RATE, return_tensors="pt").to(self._device)
        return self._tokenizer.batch_decode(self._model(**inputs).logits.argmax(-1))[0]

    def _hear_with_whisper(self, wave: np.ndarray) -> str:
        seconds = len(wave) / _RATE
        is_long = seconds > _WHISPER_WINDOW_SECONDS
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self._features(
            wave, sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True, **whole
        ).to(self._device)
        # On unclear speech Whisper can repeat one word until it is stopped.
        most_tokens = min(int(_WHISPER_TOKENS_PER_SECOND * (seconds + 0.5)), _WHISPER_MOST_TOKENS)
        ids = self._model.generate(
            **inputs, **self._whisper_task, return_timestamps=is_long, max_new_tokens=most_tokens
        )
        return self._tokenizer.batch_decode(ids, skip_special_tokens=True)[0].strip()
