"""Words with times, and the spelling in which a written word is compared with a heard one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex
from unidecode import unidecode

from TTS.recognition.words import HeardWord
from TTS.text.normalization import write_out

_PLAIN_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}'’]+[,;:!?]?\s*")
_MAX_GROUP_WORDS = 4
_UNSPACED_END = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、][」』”）]*$")
_CLAUSE_END = regex.compile(r"(?:[\p{Terminal_Punctuation}…—–)]|--|\s-)\p{P}*\s*$")
_NOT_A_LETTER = regex.compile(r"[^a-z0-9]")


@dataclass
class TranscriptWord:
    """The smallest piece of a clip: a word, or several that the recogniser ran together."""

    text: str  # for the transcript, with the space that follows it
    heard: str
    start: float
    end: float
    letter_count: int  # of what was heard, as it is spoken
    doubt: float = 0.0  # from 0 to 1
    ends_sentence: bool = False
    problem: str = ""  # why no clip with this word can be kept

    @classmethod
    def as_heard(cls, word: HeardWord, language: str, problem: str = "") -> "TranscriptWord":
        count, doubt = len(letters(word.text, language)), 1 - word.confidence
        return cls(word.text, word.text, word.start, word.end, count, doubt, problem=problem)


def with_final_space(text: str) -> str:
    """`text` as it is written when more follows: with a space, unless its script has none."""
    return text if _UNSPACED_END.search(text[-4:]) else text + " "


def ends_clause(word: str) -> bool:
    return bool(_CLAUSE_END.search(word))


@lru_cache(maxsize=2**16)
def letters(text: str, language: str) -> str:
    """`text` as it is spoken, in lower-case ASCII letters with no spaces or punctuation."""
    spoken = text if _PLAIN_WORD.fullmatch(text) else write_out(text, language)
    return _NOT_A_LETTER.sub("", unidecode(spoken).lower())


def spoken_groups(words: Sequence[str], language: str) -> list[slice]:
    """Slices of one word each, but for words that are read together, as `$5 million` is."""
    groups: list[slice] = []
    for index, word in enumerate(words):
        first = groups[-1].start if groups else index
        can_grow = 0 < index - first < _MAX_GROUP_WORDS
        if can_grow and _read_together("".join(words[first:index]), word, language):
            groups[-1] = slice(first, index + 1)
        else:
            groups.append(slice(index, index + 1))
    return groups


def _read_together(before: str, after: str, language: str) -> bool:
    if _PLAIN_WORD.fullmatch(before) and _PLAIN_WORD.fullmatch(after):
        return False
    return letters(before + after, language) != letters(before, language) + letters(after, language)


def joined(words: Sequence[HeardWord]) -> HeardWord:
    """Several words in a row as one."""
    confidence = sum(word.confidence for word in words) / len(words)
    return HeardWord("".join(w.text for w in words), words[0].start, words[-1].end, confidence)
