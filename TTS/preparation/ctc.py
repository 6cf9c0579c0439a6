"""Timed words from a CTC model, such as wav2vec 2.0, which names a letter or none in each frame."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch

from TTS.preparation.pauses import RATE
from TTS.preparation.words import Excerpt, HeardWord, timed_words


class CtcRecognizer:
    """Takes the likeliest symbol of each frame. The model knows its language by itself."""

    window_seconds = 16.0
    batch_size = 1  # padding changes what most of these models hear

    def __init__(self, processor: Any, model: Any) -> None:
        self._features, self._model = processor.feature_extractor, model
        tokenizer = processor.tokenizer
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

    @torch.inference_mode()
    def _words(self, wave: np.ndarray) -> list[HeardWord]:
        # Lengths are whole seconds, because oneDNN keeps a kernel for each one that it meets.
        wave = np.pad(wave, (0, -len(wave) % RATE))
        inputs = self._features(wave, sampling_rate=RATE, return_tensors="pt")
        logits = self._model(**inputs.to(self._model.device, self._model.dtype)).logits[0]
        probabilities, symbols = logits.float().softmax(dim=-1).cpu().max(dim=-1)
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
