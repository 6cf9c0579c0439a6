"""Character and word error rates, on text with only its spoken words left."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import jiwer

from TTS.config.schema import TextConfig
from TTS.text.cleaners import clean


class ErrorRates(NamedTuple):
    cer: float
    wer: float


def spoken_form(text: str, language: str) -> str:
    """Lower case, numbers and abbreviations written out, and no punctuation but apostrophes."""
    text = clean(text, TextConfig(use_phonemes=False, phoneme_language=language)).lower()
    text = re.sub(r"\bmisess\b", "missus", text)  # the cleaner's spelling is for espeak-ng
    return " ".join(re.sub(r"[^\w']|_|(?<!\w)'|'(?!\w)", " ", text).split())


def error_rates(texts: Sequence[str], heard: Sequence[str], language: str) -> ErrorRates:
    """All edits over all reference characters (spaces included) or words."""
    reference = [spoken_form(text, language) for text in texts]
    hypothesis = [spoken_form(text, language) for text in heard]
    return ErrorRates(jiwer.cer(reference, hypothesis), jiwer.wer(reference, hypothesis))
