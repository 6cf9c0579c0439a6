"""What a recogniser is given, and the timed words that it gives back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

RATE = 16000  # what the recognisers take
FRAMES_PER_SECOND = 100

# These scripts put no spaces between words, so each of their characters counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_OPENING = r"\p{Ps}\p{Pi}"
_TOKEN = regex.compile(
    rf"(?:[{_OPENING}]*[{_UNSPACED}]\p{{M}}*[^\w\s{_OPENING}]*"
    rf"|(?:(?!--)[^\s—{_UNSPACED}])+(?:—|--+)?|—|--+)\s*"
)


class Excerpt(NamedTuple):
    """A window of a recording, as a recogniser is given it."""

    wave: np.ndarray  # at `RATE`
    is_sound: np.ndarray  # one flag a frame, at `FRAMES_PER_SECOND`


class HeardWord(NamedTuple):
    """A word from a recogniser. Both times lie inside the word, so no pause is part of it."""

    text: str  # with the space that follows it
    start: float
    end: float
    confidence: float  # from 0 to 1


def split_words(text: str) -> list[str]:
    """Pieces that join to give `text` again. Punctuation stays with the word that it belongs to."""
    words: list[str] = []
    opening = ""
    for piece in _TOKEN.findall(text):
        if regex.search(r"[\p{L}\p{N}]", piece):
            words.append(opening + piece)
            opening = ""
        elif words and not opening and not regex.match(f"[{_OPENING}]", piece):
            words[-1] += piece
        else:
            opening += piece
    return words


def timed_words(characters: Sequence[HeardWord]) -> list[HeardWord]:
    """Join single characters into words, which take their times from their letters and digits."""
    words, first = [], 0
    text = "".join(character.text for character in characters)
    for word in split_words(text):
        first = text.index(word, first)
        own = characters[first : first + len(word)]
        spoken = [character for character in own if character.text.isalnum()] or own
        confidence = min(character.confidence for character in spoken)
        words.append(HeardWord(word, spoken[0].start, spoken[-1].end, confidence))
        first += len(word)
    return words
