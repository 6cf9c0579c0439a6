"""Cutting a text into pieces that a model can speak in one go."""

import re
from bisect import bisect_right
from collections.abc import Callable

from TTS.text.cleaners import ABBREVIATIONS

_SENTENCE_END = re.compile(r"""[.!?…]+["'”’»)\]]*\s+|[。！？]+|\n\s*\n""")
_BREAKS = (
    re.compile(r"""[,;:]["'”’»)]*\s+|\s*(?:—|--)\s*|[，、；]"""),
    re.compile(r"\s+(?=(?:and|but|or|that|which|who|when|while|because|before|after|with)\s)"),
    re.compile(r"\s+"),
)
_TITLES = ("ms", "prof", "vs", "mt", "messrs")  # which espeak-ng reads by itself


def split_sentences(text: str, language: str) -> list[str]:
    short = ABBREVIATIONS.get(language.split("-")[0], {})
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        word = re.split(r"\W", text[max(start, end.start() - 12) : end.start()])[-1]
        is_initial = len(word) == 1 and word.isalpha() and word != "I"
        goes_on = text[end.end() : end.end() + 1].islower() and (is_initial or end[0][1:2] != " ")
        abbreviated = word.lower() in (*short, *_TITLES) or (is_initial and word.isupper())
        abbreviated |= word == "No" and text[end.end() : end.end() + 1].isdigit()
        abbreviated |= language.startswith("de") and word.isdecimal() and len(word) < 3  # 3. Mai
        if not (end[0].startswith(".") and (abbreviated or goes_on)):
            sentences.append(text[start : end.end()])
            start = end.end()
    sentences.append(text[start:])
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]


def split_long(sentence: str, limit: int, length: Callable[[str], int] = len) -> list[str]:
    """Pieces of at most `limit` in `length`, cut at commas if possible, else between words."""
    pieces, start = [], 0
    while length(ahead := sentence[start : start + 4 * limit]) > limit:
        room = bisect_right(range(1, limit + 1), limit, key=lambda end: length(ahead[:end]))
        cut = _cut(ahead, max(1, room))
        pieces.append(ahead[:cut].strip())
        start += len(ahead) - len(ahead[cut:].lstrip())
    return [piece for piece in (*pieces, ahead) if piece]


def _cut(text: str, limit: int) -> int:
    """The best break near the place that would make the pieces even."""
    even = len(text) / -(-len(text) // limit)
    for pattern in _BREAKS:
        ends = [m.end() for m in pattern.finditer(text, limit // 5, limit + 12)]
        if ends := [end for end in ends if end <= min(limit + 1, len(text) - limit // 8)]:
            return min(ends, key=lambda end: abs(end - even))
    return limit
