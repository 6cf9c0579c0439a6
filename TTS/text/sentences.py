"""Cutting a text into pieces that a model can speak in one go."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import regex

from TTS.text.normalization import read
from TTS.text.reading import Reading

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")

_CLOSERS = (
    r"""(?:[\p{Quotation_Mark}\p{Close_Punctuation}](?<![\p{Open_Punctuation}])| »(?!\w))*+"""
)
_SENTENCE_END = regex.compile(
    rf"(?P<marks>[\p{{Sentence_Terminal}}…]++)(?P<closers>{_CLOSERS})(?P<space> *+)"
)
# Where a sentence may be cut, the best first. The last is for scripts that have no spaces.
_BREAKS = (
    regex.compile(
        rf"[,;:.!?]{_CLOSERS} +| ?(?:—|--) ?| - |(?![,;:.!?])\p{{Terminal_Punctuation}} *"
    ),
    regex.compile(r" (?=(?:and|but|or|that|which|who|when|while|because|before|after|with) )"),
    regex.compile(r"\s+"),
    regex.compile(r"[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}](?=\p{Letter})"),
)
_LONGEST_WORD = 100  # characters: a longer run of letters is no word, and may be cut


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of a text, as they are written."""
    return [
        sentence.written
        for paragraph in PARAGRAPH_BREAK.split(text)
        for sentence in sentences_of(read(paragraph, language))
    ]


def sentences_of(paragraph: Reading) -> list[Reading]:
    """Abbreviations and ordinals have been written out, so their dots are no longer in the way."""
    ends = [0]
    for end in _SENTENCE_END.finditer(paragraph.spoken):
        needs_space = end["marks"].isascii() or end["marks"] == "…"
        if needs_space and not end["space"]:
            continue
        # A small letter begins a sentence only for a writer who uses no capitals.
        is_bare_mark = len(end["marks"]) == 1 and not end["closers"]
        uses_no_capitals = is_bare_mark and paragraph.is_small_letter(ends[-1])
        if uses_no_capitals or not paragraph.is_small_letter(end.end()):
            ends.append(end.end())
    return paragraph.cut(ends)


def lines_of(sentence: Reading, limit: int) -> list[Reading]:
    """Pieces of at most `limit` spoken characters, unless a single word is longer."""
    longest_word = max(limit, _LONGEST_WORD)
    return sentence.cut(_cuts(sentence.spoken, limit, longest_word, sentence.rewritten_ranges()))


def split_long(sentence: str, limit: int) -> list[str]:
    """Pieces of at most `limit` characters, cut at commas if possible, else between words."""
    places = [0, *_cuts(sentence, limit, limit, []), len(sentence)]
    pieces = (sentence[a:b].strip() for a, b in pairwise(places))
    return [piece for piece in pieces if piece]


def _cuts(text: str, limit: int, longest_word: int, whole: Sequence[tuple[int, int]]) -> list[int]:
    """Where to cut. A range in `whole`, such as a number, is cut only if there is no other way."""

    def is_inside(place: int) -> bool:
        index = bisect_left(whole, (place, 0)) - 1
        return index >= 0 and place < whole[index][1]

    cuts, start, length = [], 0, len(text.rstrip())
    while length - start > limit:
        ahead = text[start : min(length, start + 4 * longest_word)]
        breaks = [
            [found.end() for found in pattern.finditer(ahead, 1, limit + 12)] for pattern in _BREAKS
        ]
        breaks = [[end for end in ends if len(ahead[:end].rstrip()) <= limit] for ends in breaks]
        outside = [[end for end in ends if not is_inside(start + end)] for ends in breaks]
        # A piece of a word or two sounds clipped, so those come only after the balanced cuts.
        shortest, longest = limit // 5, len(ahead) - limit // 8
        balanced = [[end for end in ends if shortest <= end <= longest] for ends in outside]
        even = (length - start) / math.ceil((length - start) / limit)
        if ends := next(filter(None, [*balanced, *outside, *breaks]), None):
            start += min(ends, key=lambda end: abs(end - even))
        else:
            start += _end_of_word(ahead, longest_word)
        cuts.append(start)
    return cuts


def _end_of_word(text: str, longest_word: int) -> int:
    space = text.find(" ", 1, longest_word + 1)
    return space + 1 if space > 0 else min(len(text), longest_word)
