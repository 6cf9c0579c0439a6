"""Speech recognisers from Hugging Face, by name or from a folder. Decoding is greedy."""

from typing import Any

import numpy as np
import torch

from TTS.audio.io import peak_normalized, resample
from TTS.errors import SetupError, missing_extra

ENGLISH = "facebook/wav2vec2-base-960h"
MULTILINGUAL = "openai/whisper-small"
_RATE = 16000


class Recognizer:
    """A CTC model or Whisper."""

    def __init__(self, language: str, name: str | None = None) -> None:
        try:
            import transformers
        except ImportError:
            raise missing_extra("Scoring with a recogniser", "evaluate") from None
        self.language = {"cmn": "zh", "nb": "no"}.get(code := language.split("-")[0], code)
        self.name = name or (ENGLISH if self.language == "en" else MULTILINGUAL)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._whisper = (
                transformers.AutoConfig.from_pretrained(self.name).model_type == "whisper"
            )
            kind: Any = transformers.AutoModelForCTC
            if self._whisper:
                kind = transformers.WhisperForConditionalGeneration
            self._processor = transformers.AutoProcessor.from_pretrained(self.name)
            self._model = kind.from_pretrained(self.name).eval()
        except (OSError, ValueError) as error:
            raise SetupError(
                f"Cannot load the recogniser {self.name!r}: {str(error).splitlines()[0]} "
                "Give the name of a CTC or Whisper model on huggingface.co, or its folder."
            ) from None

    @torch.inference_mode()
    def __call__(self, wave: np.ndarray, sample_rate: int) -> str:
        wave = resample(peak_normalized(wave), sample_rate, _RATE)
        wave = np.pad(wave, _RATE // 10)  # words at the very edge are often misheard
        if not self._whisper:
            inputs = self._processor(wave, sampling_rate=_RATE, return_tensors="pt")
            return self._processor.batch_decode(self._model(**inputs).logits.argmax(-1))[0]
        long = {"truncation": False, "padding": "longest"} if len(wave) > 30 * _RATE else {}
        inputs = self._processor(
            wave, sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True, **long
        )
        multilingual = getattr(self._model.generation_config, "is_multilingual", False)
        task = {"language": self.language, "task": "transcribe"} if multilingual else {}
        ids = self._model.generate(**inputs, **task, return_timestamps=bool(long))
        return self._processor.batch_decode(ids, skip_special_tokens=True)[0].strip()
