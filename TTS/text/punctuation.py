"""Typography, and the punctuation of every script, by Unicode's properties."""

import re
import unicodedata
from functools import cache

import regex

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufe0f]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚ʼ", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑‒–−", "-")
)
_OTHER_PUNCTUATION = regex.compile(r"[\p{Punctuation}--[\x00-\x7f¿¡]]", regex.VERSION1)


def tidy_unicode(text: str) -> str:
    """Compose accents, drop what cannot be seen, and make every run of white space one space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    if text.isprintable() and "  " not in text:
        return text
    return re.sub(r"\s+", " ", _CONTROL.sub(" ", text))


def plain_typography(text: str) -> str:
    """Straight quotes and plain hyphens. The text keeps its length.

    Guillemets stay, since with a space on each side only their shape tells which one closes.
    """
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


@cache
def _latin_mark(mark: str) -> str:
    if regex.match(r"\p{Sentence_Terminal}", mark):
        name = unicodedata.name(mark, "")
        return "? " if "QUESTION" in name else "! " if "EXCLAMATION" in name else ". "
    if regex.match(r"\p{Terminal_Punctuation}", mark):
        return ", "
    if regex.match(r"[\p{Quotation_Mark}\p{Open_Punctuation}\p{Close_Punctuation}]", mark):
        return " "
    return mark


def latin_marks(text: str) -> str:
    """Each script's marks as `.`, `?`, `!` or `,`, which every table of phonemes has."""
    if text.isascii():
        return text
    return _OTHER_PUNCTUATION.sub(lambda mark: _latin_mark(mark[0]), text)


def is_closed(text: str) -> bool:
    """Whether a mark follows the last word."""
    return bool(regex.search(r"(?r)[\p{Terminal_Punctuation}…]\W*$", text[-20:]))
