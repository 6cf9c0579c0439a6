"""Transcripts as this project's first release read them, faults included.

Today's text rules correct some of these readings. A run that the first release began needs its own
to continue to the same weights, so `tasks/tacotron/readings.py` asks here. Nothing in this file may
change what it returns, and nothing else should use it.
"""

import re
import unicodedata
from contextlib import suppress

from num2words import CONVERTER_CLASSES, num2words
from unidecode import unidecode

from TTS.config.schema import TextConfig
from TTS.text import espeak

VERSION = 1  # what `TTS.text.frontend.VERSION` was then

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑–−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"—": "--", "…": "..."}
)
_SHORT_FORMS = {
    "en": "mrs=misess mr=mister dr=doctor st=saint co=company jr=junior maj=major gen=general "
    "drs=doctors rev=reverend lt=lieutenant hon=honorable sgt=sergeant capt=captain esq=esquire "
    "ltd=limited col=colonel ft=fort",
    "fr": "m=monsieur mme=madame mlle=mademoiselle dr=docteur pr=professeur av=avenue bd=boulevard",
    "de": "dr=Doktor prof=Professor nr=Nummer hr=Herr bzw=beziehungsweise ca=circa",
    "it": "dott=dottor sig=signor prof=professor ing=ingegner avv=avvocato ecc=eccetera",
    "es": "sr=señor sra=señora srta=señorita dr=doctor dra=doctora ud=usted",
    "pt": "sr=senhor sra=senhora dr=doutor dra=doutora prof=professor av=avenida",
}
_AND = {"en": "and", "fr": "et", "de": "und", "it": "e", "es": "y", "pt": "e"}
_MINUS = {"en": "minus", "de": "minus", "es": "menos", "fr": "moins", "it": "meno", "pt": "menos"}
_DECIMAL_COMMA = {"de": "Komma", "es": "coma", "fr": "virgule", "it": "virgola", "pt": "vírgula"}
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
}
_LONGEST_NUMBER = 15  # Longer runs of digits were read one by one.


def transcribe(text: str, config: TextConfig) -> str:
    """Phonemes, or in character mode the cleaned text, in which `{x y}` stays as written."""
    if config.use_phonemes:
        cleaned = _clean(text, config)
        return espeak.phonemize(cleaned, config.phoneme_language, stress=config.phoneme_stress)
    pieces = re.split(r"(\{[^{}]+\})", text)
    pieces[::2] = [
        " " * piece[:1].isspace() + _clean(piece, config) + " " * piece[-1:].isspace()
        for piece in pieces[::2]
    ]
    return " ".join("".join(pieces).split())


def _clean(text: str, config: TextConfig) -> str:
    text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    text = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    language = config.phoneme_language
    match config.text_cleaner.removesuffix("_cleaners"):
        case "basic" | "basic_german":
            text = text.lower()
        case "basic_turkish":
            text = text.replace("I", "ı").replace("İ", "i").lower()
        case "transliteration":
            text = unidecode(text).lower()
        case "english":
            text = unidecode(_write_out(text.lower(), "en", config)).lower()
        case "phoneme" | "multilingual_phoneme":
            text = _write_out(text, language, config)
        case "multilingual":
            text = _write_out(text, language, config).lower()
        case "french" | "portuguese" as name:
            code = {"french": "fr", "portuguese": "pt"}[name]
            text = _write_out(text, language if language.startswith(code) else code, config).lower()
    return " ".join(text.split())


def _write_out(text: str, language: str, config: TextConfig) -> str:
    code = language.split("-")[0]
    if code in _MINUS:
        text = re.sub(r"(?<![^\s(\[])-(?=\d)", f"{_MINUS[code]} ", text)
    if code in _DECIMAL_COMMA:
        spaced_thousands = r"(?<![\d,.])\d{1,3}(?:\s\d{3})+(?!\d)"
        text = re.sub(spaced_thousands, lambda m: "".join(m[0].split()), text)
    if code == "en":
        text = _english_numbers(text)
    elif not config.use_phonemes:
        text = _other_numbers(text, language)
    long_forms = dict(pair.split("=") for pair in _SHORT_FORMS.get(code, "").split())
    text = re.sub(r"\b(\w+)\.", lambda m: long_forms.get(m[1].lower(), m[0]), text)
    text = text.replace("&", f" {_AND.get(code, '&')} ")
    text = re.sub(r"\s*--+\s*", ", ", text)
    text = re.sub(r"(?<!\d):|:(?!\d)|;", ",", text)
    return re.sub(r'[<>()\[\]"]', "", text).replace("-", " ")


def _english_numbers(text: str) -> str:
    number = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+"
    text = re.sub(r"(?<=[$£€])(?=\.\d)", "0", text)
    text = re.sub(rf"(?<=[$£€])(?:{number})", lambda m: m[0].replace(",", ""), text)
    text = re.sub(r"([$£€])(\d+)(?:\.(\d+))?( (?:thousand|[mb]illion|trillion)\b)?", _money, text)
    text = re.sub(r"\b([01]?\d|2[0-3]):([0-5]\d)(?!\d)", _clock, text)
    text = re.sub(r"(?<=\d) ?%", " percent", text)
    text = re.sub(r"(?<=\d)\.(\d+)", lambda m: f" point {_one_by_one(m[1])}", text)
    ordinal = rf"({number})(?i:st|nd|rd|th)\b"
    text = re.sub(ordinal, lambda m: _english(m[1].replace(",", ""), "ordinal"), text)
    return re.sub(rf"({number})((?<=0)s\b)?", _integer, text)


def _other_numbers(text: str, language: str) -> str:
    code = language.split("-")[0]
    converter = "pt_BR" if language == "pt-br" else code
    if converter not in CONVERTER_CLASSES:
        return text

    def words(match: re.Match[str]) -> str:
        with suppress(OverflowError, NotImplementedError):
            if len(match[0]) <= _LONGEST_NUMBER:
                return _spaced(match, num2words(int(match[0]), lang=converter).replace(",", ""))
        return _spaced(match, _one_by_one(match[0], converter))

    if comma := _DECIMAL_COMMA.get(code):
        text = re.sub(r"(?<=\d)\.(?=\d{3}(?!\d))", "", text)
        text = re.sub(r"(?<=\d),(\d+)", lambda m: f" {comma} {_one_by_one(m[1], converter)}", text)
    return re.sub(r"\d+", words, text)


def _one_by_one(digits: str, language: str = "en") -> str:
    return " ".join(num2words(int(digit), lang=language) for digit in digits)


def _english(digits: str, kind: str = "cardinal") -> str:
    if len(digits) > _LONGEST_NUMBER or (digits.startswith("0") and kind == "cardinal"):
        return _one_by_one(digits)
    return re.sub(r",| and\b", "", num2words(int(digits), to=kind))


def _money(match: re.Match[str]) -> str:
    sign, whole, fraction, scale = match.groups()
    one, many, small_one, small_many = _CURRENCIES[sign]
    if scale or len(fraction or "") > 2 or len(whole) > _LONGEST_NUMBER:
        return f"{whole}{f'.{fraction}' if fraction else ''}{scale or ''} {many}"
    units, cents = int(whole), int((fraction or "0").ljust(2, "0"))
    parts = []
    if units or not cents:
        parts.append(f"{_english(str(units))} {one if units == 1 else many}")
    if cents:
        parts.append(f"{_english(str(cents))} {small_one if cents == 1 else small_many}")
    return ", ".join(parts)


def _clock(match: re.Match[str]) -> str:
    hour, minute = int(match[1]), int(match[2])
    return f"{hour} " + ("o'clock" if minute == 0 else f"oh {minute}" if minute < 10 else match[2])


def _integer(match: re.Match[str]) -> str:
    digits, is_decade = match[1], bool(match[2])
    is_year = len(digits) == 4 and 1100 <= int(digits) < 2100
    words = _english(digits.replace(",", ""), "year" if is_year else "cardinal")
    return _spaced(match, re.sub("y$", "ie", words) + "s" if is_decade else words)


def _spaced(match: re.Match[str], words: str) -> str:
    """Keep the words apart from letters that touched the digits, as in `B52`."""
    before = match.string[match.start() - 1 : match.start()].isalpha()
    after = match.string[match.end() : match.end() + 1].isalpha()
    return " " * before + words + " " * after
