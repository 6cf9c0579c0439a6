"""Text and timed words from a CTC model, which names a letter or none in each frame."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch

from TTS.recognition.words import RATE, Excerpt, HeardWord, timed_words


class CtcRecognizer:
    """Takes the likeliest symbol of each frame. The model knows its language by itself."""

    window_seconds = 16.0
    batch_size = 1  # padding changes what most of these models hear

    def __init__(self, features: Any, tokenizer: Any, model: Any) -> None:
        self._features, self._tokenizer, self._model = features, tokenizer, model
        # Blanks and other special symbols spell nothing. Word boundaries are spelt as a space.
        self._spelling = {
            index: symbol.lower().replace("▁", " ")
            for symbol, index in tokenizer.get_vocab().items()
            if symbol not in tokenizer.all_special_tokens
        }
        if (delimiter := getattr(tokenizer, "word_delimiter_token_id", None)) is not None:
            self._spelling[delimiter] = " "

    def hear(self, excerpts: Sequence[Excerpt], language: str) -> list[list[HeardWord]]:
        return [self._words(excerpt.wave) for excerpt in excerpts]

    def transcribe(self, wave: np.ndarray, language: str) -> str:
        return self._tokenizer.batch_decode(self._logits(wave).argmax(-1))[0]

    @torch.inference_mode()
    def _logits(self, wave: np.ndarray) -> torch.Tensor:
        inputs = self._features(wave, sampling_rate=RATE, return_tensors="pt")
        return self._model(**inputs.to(self._model.device, self._model.dtype)).logits

    def _words(self, wave: np.ndarray) -> list[HeardWord]:
        # Lengths are whole seconds, because oneDNN keeps a kernel for each one that it meets.
        wave = np.pad(wave, (0, -len(wave) % RATE))
        probabilities, symbols = self._logits(wave)[0].float().softmax(dim=-1).cpu().max(dim=-1)
        frame_seconds = len(wave) / RATE / (len(symbols) + 1)  # the last frame is incomplete
        characters, first = [], 0
        for symbol, run in groupby(symbols.tolist()):
            last = first + len(list(run))
            confidence = float(probabilities[first:last].max())
            characters += [
                HeardWord(character, first * frame_seconds, last * frame_seconds, confidence)
                for character in self._spelling.get(symbol, "")
            ]
            first = last
        return [word._replace(text=word.text.strip() + " ") for word in timed_words(characters)]
