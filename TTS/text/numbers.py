"""Numbers as words, in the language of the text."""

import re
from contextlib import suppress

from num2words import CONVERTER_CLASSES, num2words

_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
}
_DECIMAL_COMMA = {"de": "Komma", "es": "coma", "fr": "virgule", "it": "virgola", "pt": "vírgula"}
_MINUS = {"en": "minus", "de": "minus", "es": "menos", "fr": "moins", "it": "meno", "pt": "menos"}
_LONGEST = 15  # longer runs of digits are codes, and are read one by one


def _digits(digits: str, language: str = "en") -> str:
    return " ".join(num2words(int(digit), lang=language) for digit in digits)


def _english(digits: str, kind: str = "cardinal") -> str:
    if len(digits) > _LONGEST or (digits.startswith("0") and kind == "cardinal"):
        return _digits(digits)
    return re.sub(r",| and\b", "", num2words(int(digits), to=kind))


def _money(match: re.Match[str]) -> str:
    sign, whole, fraction, scale = match.groups()
    one, many, small_one, small_many = _CURRENCIES[sign]
    if scale or len(fraction or "") > 2 or len(whole) > _LONGEST:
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


def _spaced(match: re.Match[str], words: str) -> str:
    """Keep the words apart from letters that touched the digits, as in `B52`."""
    before = match.string[match.start() - 1 : match.start()].isalpha()
    after = match.string[match.end() : match.end() + 1].isalpha()
    return " " * before + words + " " * after


def _integer(match: re.Match[str]) -> str:
    digits, decade = match[1], match[2]
    is_year = len(digits) == 4 and 1100 <= int(digits) < 2100
    words = _english(digits.replace(",", ""), "year" if is_year else "cardinal")
    return _spaced(match, re.sub("y$", "ie", words) + "s" if decade else words)


def expand_english(text: str) -> str:
    text = re.sub(r"(?<=[$£€])(?=\.\d)", "0", text)
    grouped = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+"
    text = re.sub(rf"(?<=[$£€])(?:{grouped})", lambda m: m[0].replace(",", ""), text)
    text = re.sub(r"([$£€])(\d+)(?:\.(\d+))?( (?:thousand|[mb]illion|trillion)\b)?", _money, text)
    text = re.sub(r"\b([01]?\d|2[0-3]):([0-5]\d)(?!\d)", _clock, text)
    text = re.sub(r"(?<=\d) ?%", " percent", text)
    text = re.sub(r"(?<=\d)\.(\d+)", lambda m: f" point {_digits(m[1])}", text)
    text = re.sub(
        rf"({grouped})(?i:st|nd|rd|th)\b",
        lambda m: _english(m[1].replace(",", ""), "ordinal"),
        text,
    )
    return re.sub(rf"({grouped})((?<=0)s\b)?", _integer, text)


def tidy(text: str, code: str) -> str:
    """What a later step would lose or misread: a minus sign, and spaces between thousands."""
    if code in _MINUS:
        text = re.sub(r"(?<![^\s(\[])-(?=\d)", f"{_MINUS[code]} ", text)
    if code in _DECIMAL_COMMA:
        text = re.sub(
            r"(?<![\d,.])\d{1,3}(?:\s\d{3})+(?!\d)", lambda m: "".join(m[0].split()), text
        )
    return text


def expand(text: str, language: str) -> str:
    """Digits stay as they are in a language that num2words does not know."""
    code = language.split("-")[0]
    if code == "en":
        return expand_english(text)
    name = "pt_BR" if language == "pt-br" else code
    if name not in CONVERTER_CLASSES:
        return text

    def words(match: re.Match[str]) -> str:
        with suppress(OverflowError, NotImplementedError):
            if len(match[0]) <= _LONGEST:
                return _spaced(match, num2words(int(match[0]), lang=name).replace(",", ""))
        return _spaced(match, _digits(match[0], name))

    if code in _DECIMAL_COMMA:
        text = re.sub(r"(?<=\d)\.(?=\d{3}(?!\d))", "", text)
        comma = _DECIMAL_COMMA[code]
        text = re.sub(r"(?<=\d),(\d+)", lambda m: f" {comma} {_digits(m[1], name)}", text)
    return re.sub(r"\d+", words, text)
