"""Respellings that show the stressed syllable in capitals, as `shiv-AWN` does."""

import re

from TTS.config.schema import TextConfig
from TTS.text import espeak

_HYPHENATED = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+")
_CONSONANTS = re.compile("(?i)[b-df-hj-np-tv-xz]+")


def marks_stress(respelling: str) -> bool:
    """Capitals that are no syllable, as in `my-SQL` and `U-S-A`, are letters to be spelt."""
    words = [word.split("-") for word in respelling.split() if _HYPHENATED.fullmatch(word)]
    return any(
        any(map(_is_stressed, syllables)) and max(map(len, syllables)) > 1 for syllables in words
    )


def stressed_phonemes(respelling: str, config: TextConfig) -> str:
    """espeak-ng reads each syllable alone, and only those in capitals keep their stress."""
    return " ".join(_word(word, config.phoneme_language) for word in respelling.split())


def _is_stressed(syllable: str) -> bool:
    return syllable.isupper() and not _CONSONANTS.fullmatch(syllable)


def _word(word: str, language: str) -> str:
    syllables = word.split("-")
    if not any(map(_is_stressed, syllables)):
        return espeak.phonemize(word, language, stress=True)
    phonemes = []
    for syllable in syllables:
        sounds = espeak.phonemize(syllable.lower(), language, stress=True)
        if _is_stressed(syllable):
            phonemes.append(sounds if "ˈ" in sounds else sounds.replace("ˌ", "ˈ", 1))
        else:
            sounds = re.sub("[ˈˌ]", "", sounds)
            is_weak = language.startswith("en") and syllable.endswith("uh")
            phonemes.append(sounds.replace("ʌ", "ə") if is_weak else sounds)
    return "".join(phonemes)
