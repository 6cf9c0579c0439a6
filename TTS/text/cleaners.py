"""The named cleaners. Only those that promise ASCII take accents away."""

import re
import unicodedata
from collections.abc import Callable

from unidecode import unidecode

from TTS.config.schema import TextConfig
from TTS.text import numbers

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑–−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"—": "--", "…": "..."}
)

_ABBREVIATIONS = {
    "en": "mrs=misess mr=mister dr=doctor st=saint co=company jr=junior maj=major gen=general "
    "drs=doctors rev=reverend lt=lieutenant hon=honorable sgt=sergeant capt=captain esq=esquire "
    "ltd=limited col=colonel ft=fort",
    "fr": "m=monsieur mme=madame mlle=mademoiselle dr=docteur pr=professeur av=avenue bd=boulevard",
    "de": "dr=Doktor prof=Professor nr=Nummer hr=Herr bzw=beziehungsweise ca=circa",
    "it": "dott=dottor sig=signor prof=professor ing=ingegner avv=avvocato ecc=eccetera",
    "es": "sr=señor sra=señora srta=señorita dr=doctor dra=doctora ud=usted",
    "pt": "sr=senhor sra=senhora dr=doutor dra=doutora prof=professor av=avenida",
}
ABBREVIATIONS = {
    code: dict(pair.split("=") for pair in pairs.split()) for code, pairs in _ABBREVIATIONS.items()
}
_AND = {"en": "and", "fr": "et", "de": "und", "it": "e", "es": "y", "pt": "e"}


def _symbols(text: str, code: str) -> str:
    text = text.replace("&", f" {_AND.get(code, '&')} ")
    text = re.sub(r"\s*--+\s*", ", ", text)
    text = re.sub(r"(?<!\d):|:(?!\d)|;", ",", text)
    return re.sub(r'[<>()\[\]"]', "", text).replace("-", " ")


def _spoken(text: str, language: str, config: TextConfig) -> str:
    """Write out what is not read as it is spelt."""
    code = language.split("-")[0]
    text = numbers.tidy(text, code)
    if code == "en" or not config.use_phonemes:  # espeak-ng reads other languages' numbers well
        text = numbers.expand(text, language)
    short = ABBREVIATIONS.get(code, {})
    text = re.sub(r"\b(\w+)\.", lambda m: short.get(m[1].lower(), m[0]), text)
    return _symbols(text, code)


def _own_language(code: str, config: TextConfig) -> str:
    return config.phoneme_language if config.phoneme_language.startswith(code) else code


CLEANERS: dict[str, Callable[[str, TextConfig], str]] = {
    "basic_cleaners": lambda text, _: text.lower(),
    "basic_german_cleaners": lambda text, _: text.lower(),
    "basic_turkish_cleaners": lambda text, _: text.replace("I", "ı").replace("İ", "i").lower(),
    "transliteration_cleaners": lambda text, _: unidecode(text).lower(),
    "english_cleaners": lambda text, c: unidecode(_spoken(text.lower(), "en", c)).lower(),
    "phoneme_cleaners": lambda text, c: _spoken(text, c.phoneme_language, c),
    "french_cleaners": lambda text, c: _spoken(text, _own_language("fr", c), c).lower(),
    "portuguese_cleaners": lambda text, c: _spoken(text, _own_language("pt", c), c).lower(),
    "multilingual_cleaners": lambda text, c: _spoken(text, c.phoneme_language, c).lower(),
    "multilingual_phoneme_cleaners": lambda text, c: _spoken(text, c.phoneme_language, c),
    "no_cleaners": lambda text, _: text,
}


def clean(text: str, config: TextConfig) -> str:
    text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    text = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(CLEANERS[config.text_cleaner](text, config).split())
