"""The named cleaners: what each writes out, and how it then tidies the words."""

import re
from typing import NamedTuple

from TTS.config.schema import TextConfig
from TTS.text.normalization import read
from TTS.text.punctuation import latin_marks, plain_typography, tidy_unicode


class Steps(NamedTuple):
    """What one cleaner does. Only those that promise ASCII take accents away."""

    writes_out: bool = False
    lower: bool = False
    ascii: bool = False
    language: str | None = None  # None follows `phoneme_language`


CLEANERS = {
    "basic_cleaners": Steps(lower=True),
    "basic_german_cleaners": Steps(lower=True),
    "basic_turkish_cleaners": Steps(lower=True, language="tr"),
    "transliteration_cleaners": Steps(lower=True, ascii=True),
    "english_cleaners": Steps(writes_out=True, lower=True, ascii=True, language="en"),
    "phoneme_cleaners": Steps(writes_out=True),
    "french_cleaners": Steps(writes_out=True, lower=True, language="fr"),
    "portuguese_cleaners": Steps(writes_out=True, lower=True, language="pt"),
    "multilingual_cleaners": Steps(writes_out=True, lower=True),
    "multilingual_phoneme_cleaners": Steps(writes_out=True),
    "no_cleaners": Steps(),
}

_AS_ASCII = str.maketrans({"—": "--", "…": "...", "«": '"', "»": '"'})
_DASH = re.compile(r"\s?--+\s*")
_COLON = re.compile(r":(?:(?<!\d:)|(?!\d))")
_BRACKETS = re.compile(r'[<>()\[\]{}"]')
# Without its hyphens, the t of "y a-t-il" would be read as the name of the letter.
_HYPHEN_BUT_FRENCH_T = re.compile(r"-(?!t-[ieo])(?<!-t-)")
_LOOSE_HYPHEN = re.compile(r"-(?:(?<![^\W\d]-)|(?![^\W\d]))")
# espeak-ng takes a lone A for the article, also among other letters and after a word.
_DIGIT = " (?:zero|one|two|three|four|five|six|seven|eight|nine)"
_LETTER_A = re.compile(
    rf"A(?:(?<=\w A)(?<!\bI A)(?![\w'-])|(?<!\wA)(?=(?:{_DIGIT}){{0,9}} [B-HJ-Z]\b(?![-'])))"
)


def language_of(config: TextConfig) -> str:
    """The language in which text is written out. A cleaner that is named for one insists on it."""
    own = CLEANERS[config.text_cleaner].language
    return own if own and not config.phoneme_language.startswith(own) else config.phoneme_language


def lower_case(text: str, language: str) -> str:
    """Turkish and Azerbaijani have a dotless and a dotted i, each with its own capital."""
    if re.match(r"(?:tr|az)\b", language):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def clean(text: str, config: TextConfig) -> str:
    """The text as the config's cleaner leaves it."""
    if CLEANERS[config.text_cleaner].writes_out:
        text = read(text, language_of(config), keep_digits=config.use_phonemes).spoken
    return tidy(text, config)


def tidy(spoken: str, config: TextConfig) -> str:
    """The cleaner's work on a text that has been written out already."""
    steps, language = CLEANERS[config.text_cleaner], language_of(config)
    text = spoken
    if not text.isascii() or not text.isprintable():
        text = plain_typography(tidy_unicode(text)).translate(_AS_ASCII)
    if config.use_phonemes:
        text = latin_marks(text)
    if steps.writes_out:
        if config.use_phonemes and language.startswith("en"):
            text = _LETTER_A.sub("eigh", text)
        text = _fewer_marks(text, config)
    if steps.ascii and not text.isascii():
        from unidecode import unidecode

        text = unidecode(text)
    return " ".join((lower_case(text, language) if steps.lower else text).split())


def _fewer_marks(text: str, config: TextConfig) -> str:
    """Rare marks become commas or go, since a model would see too few of them to learn them."""
    text = _BRACKETS.sub("", _COLON.sub(",", text.replace(";", ",")))
    if "-" not in text:
        return text
    text = _DASH.sub(", ", text)
    if not config.use_phonemes:
        return text.replace("-", " ")
    if config.phoneme_format == "piper":
        return _LOOSE_HYPHEN.sub(" ", text.replace(" - ", ", "))
    return _HYPHEN_BUT_FRENCH_T.sub(" ", text)
