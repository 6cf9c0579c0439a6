"""Writing out a text whose kind the writer has stated, as SSML's `say-as` does."""

import re
import unicodedata

from TTS.errors import ConfigError, DataError
from TTS.text.languages import get_language
from TTS.text.languages.base import ALONE, LONGEST_NUMBER, Language
from TTS.text.normalization import write_out
from TTS.text.punctuation import plain_typography, tidy_unicode

KINDS = ("characters", "digits", "cardinal", "ordinal", "date", "time", "telephone")


def say_as(text: str, kind: str, language: str, date_order: str | None = None) -> str:
    """The words for `text`. `date_order` is such as `dmy` or `md`; the default is the locale's."""
    if kind not in KINDS:
        raise ConfigError(f"A text cannot be said as {kind!r}. Use one of {', '.join(KINDS)}.")
    text, rules = plain_typography(tidy_unicode(text)).strip(), get_language(language)
    words = _date(text, rules, date_order) if kind == "date" else _READERS[kind](text, rules)
    if not words:
        raise DataError(f"{text[:80]!r} cannot be said as {kind} in {language}. Write it in words.")
    return words


def _characters(text: str, language: Language) -> str:
    """The commas keep espeak-ng from taking a letter for a word, such as "a" or "y"."""
    names = []
    for character in text.replace(" ", ""):
        if character.isdecimal():
            names.append(language.digits(character))
        elif unicodedata.category(character).startswith("M") and names:
            names[-1] += character
        elif character != "-":
            capital = character.upper() if len(character.upper()) == 1 else character
            names.append(language.signs.get(character, capital))
    return ", ".join(names)


def _digits(text: str, language: Language) -> str | None:
    if not re.fullmatch(r"[\d ,.-]+", text):
        return None
    return ", ".join(map(language.digits, re.findall(r"\d+", text)))


def _cardinal(text: str, language: Language) -> str | None:
    from TTS.text.rules.quantities import number_pattern, parse_number

    if re.fullmatch("[IVXL]{1,8}", text):
        from TTS.text.rules.words import roman_value

        return language.cardinal(roman_value(text))
    match = re.fullmatch(f"(?P<sign>[-+])?{number_pattern(language)}", text)
    if not match:
        return None
    number = parse_number(match)
    words = language.number(number._replace(whole=number.whole.lstrip("0") or number.whole[:1]))
    return f"{language.signs.get(match['sign'], match['sign'])} {words}" if match["sign"] else words


def _ordinal(text: str, language: Language) -> str | None:
    match = re.fullmatch(r"(\d[\d,. ]*)[^\W\d_]{0,3}", text)
    digits = re.sub(r"[,. ](?=\d{3})|\.$", "", match[1]) if match else ""
    if not digits.isdecimal() or len(digits) > LONGEST_NUMBER or not int(digits):
        return None
    return language.ordinal(int(digits))


def _date(text: str, language: Language, order: str | None) -> str | None:
    from TTS.text.rules.dates import numeric_date

    if re.search(r"[^\W\d_]", text):
        return write_out(text, language.name)
    parts = re.findall(r"\d+", text)
    if not parts or any(len(part) > 4 for part in parts):
        return None
    if order is None and len(parts) == 1 and len(parts[0]) == 4:
        order = "y"
    if order not in ("y", "m", "d", "my", "ym"):
        return numeric_date(language, text, ALONE, order)
    fields = dict(zip(order, map(int, parts), strict=False))
    if len(parts) != len(order) or not 1 <= fields.get("m", 1) <= 12:
        return None
    readers = {"d": language.ordinal, "m": language.cldr.month, "y": language.year}
    return " ".join(read(fields[key]) for key, read in readers.items() if key in fields)


def _time(text: str, language: Language) -> str | None:
    match = re.fullmatch(r"([01]?\d|2[0-4])(?:[:.h]([0-5]\d))?(\D.*)?", text)
    if not match:
        return None
    return write_out(f"{match[1]}:{match[2] or '00'}{match[3] or ''}", language.name)


def _telephone(text: str, language: Language) -> str | None:
    from TTS.text.rules.codes import telephone

    return telephone(language, text) if re.fullmatch(r"\+?[\d ()./-]+", text) else None


_READERS = {
    "characters": _characters,
    "digits": _digits,
    "cardinal": _cardinal,
    "ordinal": _ordinal,
    "time": _time,
    "telephone": _telephone,
}
