"""How text becomes the model's tokens."""

from dataclasses import dataclass
from typing import Literal

from TTS.config.option import option

Cleaner = Literal[
    "phoneme_cleaners",
    "english_cleaners",
    "basic_cleaners",
    "basic_german_cleaners",
    "basic_turkish_cleaners",
    "transliteration_cleaners",
    "french_cleaners",
    "portuguese_cleaners",
    "multilingual_cleaners",
    "multilingual_phoneme_cleaners",
    "no_cleaners",
]


@dataclass(frozen=True, kw_only=True)
class Characters:
    """Custom symbols"""

    pad: str = option("_", "Padding symbol.")
    eos: str = option("~", "End mark.")
    bos: str = option("^", "Start mark.")
    characters: str | None = option(None, "Symbols of character mode, punctuation included.")
    punctuations: str = option("!'(),-.:;? ", "Punctuation of phoneme mode.")
    phonemes: str | None = option(None, "Phonemes of phoneme mode.")


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    """Text"""

    use_phonemes: bool = option(True, "Read phonemes from espeak-ng, not characters.")
    phoneme_language: str = option("en-us", "espeak-ng language; the cleaners follow it too.")
    text_cleaner: Cleaner = option("phoneme_cleaners", "How text is tidied first.")
    phoneme_stress: bool = option(True, "Keep stress marks in phonemes.")
    phoneme_format: Literal["plain", "piper"] = option(
        "plain", "`piper` writes phonemes, hyphenated words and punctuation as Piper does."
    )
    phoneme_input: bool = option(False, "Texts are written in IPA already; espeak-ng is not used.")
    enable_eos_bos_chars: bool = option(False, "Put a start and an end mark around each text.")
    add_blank: bool = option(False, "Put a blank token before, between and after the tokens.")
    text_rules: Literal["mozilla_2020", "mozilla_2021", "coqui", "coqui_0.27"] | None = option(
        None, "Clean text as that trainer did, faults included. Set by importing its checkpoint."
    )
    characters: Characters | None = option(
        None, "Your own symbol table. Either table grows by whatever the transcripts need."
    )

    @property
    def is_imported(self) -> bool:
        """Whether another trainer's rules apply, all of which `text/legacy_cleaners.py` holds."""
        return self.text_rules is not None

    @property
    def has_coqui_rules(self) -> bool:
        return (self.text_rules or "").startswith("coqui")

    @property
    def mark_count(self) -> int:
        """How many of padding, end and start the table begins with. An empty one has no row."""
        given = self.characters or Characters()
        return sum(map(bool, (given.pad, given.eos, given.bos)))

    @property
    def add_marks(self) -> bool:
        """Mozilla TTS put the marks around phonemes only."""
        never = not self.use_phonemes and self.is_imported and not self.has_coqui_rules
        return self.enable_eos_bos_chars and not never
