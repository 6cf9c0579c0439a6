"""Cutting a sentence that is too long for a model, at the places where a reader would breathe."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

import regex

from TTS.text.function_words import WORD, FunctionWords, function_words
from TTS.text.reading import Reading
from TTS.text.sentences import CLOSERS

_AFTER_A_MARK = regex.compile(
    rf"[,;:.!?]{CLOSERS} +| ?(?:—|--) ?| - |(?![,;:.!?])\p{{Terminal_Punctuation}} *"
    r"|\) +(?=\w)| (?=\()"
)
_SPACE = regex.compile(r"\s+")
_IN_A_SCRIPT_WITHOUT_SPACES = regex.compile(
    r"[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}](?=\p{Letter})"
)
_LONGEST_WORD = 100  # characters: a longer run of letters is no word, and may be cut
_LOOK_AHEAD = 12  # characters past the limit, for the closing marks and spaces of a cut
# Where a language's function words are not listed, a word this short is taken for one.
_LONGEST_UNLISTED_FUNCTION_WORD = 3


class _Break(IntEnum):
    """The kinds of place where a sentence can be cut, the best first."""

    PUNCTUATION = 0
    BEFORE_A_CLAUSE = 1
    BEFORE_A_PHRASE = 2
    BEFORE_A_FUNCTION_WORD = 3
    BETWEEN_WORDS = 4
    AFTER_A_FUNCTION_WORD = 5
    BETWEEN_LETTERS = 6


def lines_of(sentence: Reading, limit: int, language: str = "en") -> list[Reading]:
    """Pieces of at most `limit` spoken characters, unless a single word is longer."""
    longest_word, whole = max(limit, _LONGEST_WORD), sentence.rewritten_ranges()
    words = function_words(language)
    return sentence.cut(_cuts(sentence.spoken, limit, longest_word, whole, words))


def split_long(sentence: str, limit: int, language: str = "en") -> list[str]:
    """Pieces of at most `limit` characters, cut at commas if possible, else between words."""
    places = [0, *_cuts(sentence, limit, limit, [], function_words(language)), len(sentence)]
    pieces = (sentence[a:b].strip() for a, b in pairwise(places))
    return [piece for piece in pieces if piece]


def _cuts(
    text: str,
    limit: int,
    longest_word: int,
    whole: Sequence[tuple[int, int]],
    words: FunctionWords,
) -> Iterator[int]:
    """Where to cut. A range in `whole`, such as a number, is cut only if there is no other way."""

    def is_inside(place: int) -> bool:
        index = bisect_left(whole, (place, 0)) - 1
        return index >= 0 and place < whole[index][1]

    start, length = 0, len(text.rstrip())
    while (left := length - start) > limit:
        ahead = text[start : min(length, start + 4 * longest_word)]
        even = left / math.ceil(left / limit)
        choices = []
        for end, kind in _breaks(ahead, limit, words):
            # A piece of a word or two sounds clipped.
            is_clipped = not limit // 5 <= end <= left - limit // 8
            is_wrong = kind >= _Break.AFTER_A_FUNCTION_WORD
            choices.append(
                (is_inside(start + end), is_wrong, is_clipped, kind, abs(end - even), end)
            )
        start += min(choices)[-1] if choices else _end_of_word(ahead, longest_word)
        yield start


def _breaks(text: str, limit: int, words: FunctionWords) -> Iterator[tuple[int, _Break]]:
    """Each place that would leave a first piece within the limit, and its kind."""

    def places(pattern: regex.Pattern[str]) -> Iterator[int]:
        ends = (found.end() for found in pattern.finditer(text, 1, limit + _LOOK_AHEAD))
        return (end for end in ends if len(text[:end].rstrip()) <= limit)

    yield from ((end, _Break.PUNCTUATION) for end in places(_AFTER_A_MARK))
    yield from ((end, _Break.BETWEEN_LETTERS) for end in places(_IN_A_SCRIPT_WITHOUT_SPACES))
    for end in places(_SPACE):
        before = "".join(text[:end].rsplit(maxsplit=1)[-1:]).lstrip("\"'(«¿¡").lower()
        after = WORD.match(text, end)
        yield end, _break_between(before, after[0].lower() if after else "", words)


def _break_between(before: str, after: str, words: FunctionWords) -> _Break:
    is_unlisted = not any(words) and len(before) <= _LONGEST_UNLISTED_FUNCTION_WORD
    if is_unlisted or words.leans_on_the_next(before):
        return _Break.AFTER_A_FUNCTION_WORD
    if after in words.conjunctions or after in words.subordinators:
        return _Break.BEFORE_A_CLAUSE
    if after in words.prepositions:
        return _Break.BEFORE_A_PHRASE
    return _Break.BEFORE_A_FUNCTION_WORD if after in words.leaning else _Break.BETWEEN_WORDS


def _end_of_word(text: str, longest_word: int) -> int:
    space = text.find(" ", 1, longest_word + 1)
    return space + 1 if space > 0 else min(len(text), longest_word)
