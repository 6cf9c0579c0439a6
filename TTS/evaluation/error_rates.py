"""Character and word error rates, on text with only its spoken words left."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from TTS.config.schema import TextConfig
from TTS.text.cleaners import clean

# Marks stay, because they are the vowels of Hindi, Thai and other scripts.
_NOT_IN_A_WORD = regex.compile(r"[^\p{Letter}\p{Mark}\p{Number}']|\B'|'\B")


class ErrorRates(NamedTuple):
    """The shares of characters and of words that a recogniser got wrong."""

    cer: float
    wer: float


def spoken_form(text: str, language: str) -> str:
    """Lower case, numbers and abbreviations written out, and no punctuation but apostrophes."""
    text = clean(text, TextConfig(use_phonemes=False, phoneme_language=language)).lower()
    text = regex.sub(r"\bmisess\b", "missus", text)  # the cleaner's spelling is for espeak-ng
    return " ".join(_NOT_IN_A_WORD.sub(" ", unicodedata.normalize("NFC", text)).split())


def error_rates(texts: Sequence[str], heard: Sequence[str], language: str) -> ErrorRates:
    """All edits over all reference characters (spaces included) or words.

    A sentence counts as wholly wrong at worst, so that a recogniser which repeats itself on one
    sentence cannot outweigh all the others.
    """
    import jiwer  # it comes with the `evaluate` extra, which the other scores do not need

    references = [spoken_form(text, language) for text in texts]
    hypotheses = [spoken_form(text, language) for text in heard]
    pairs = [pair for pair in zip(references, hypotheses, strict=True) if pair[0]]
    return ErrorRates(
        cer=_weighted_mean([jiwer.cer(*pair) for pair in pairs], [len(text) for text, _ in pairs]),
        wer=_weighted_mean(
            [jiwer.wer(*pair) for pair in pairs], [len(text.split()) for text, _ in pairs]
        ),
    )


def _weighted_mean(rates: Sequence[float], lengths: Sequence[int]) -> float:
    errors = sum(min(rate, 1.0) * length for rate, length in zip(rates, lengths, strict=True))
    return errors / max(1, sum(lengths))
