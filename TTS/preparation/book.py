"""The text that goes with a recording: plain, Markdown or subtitles, as a list of words."""

import hashlib
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby
from pathlib import Path

import regex

from TTS.documents.plain_text import compounds_in, mend_broken_words
from TTS.errors import DataError
from TTS.files import read_text
from TTS.preparation.sources import MARKDOWN_EXTENSIONS, SUBTITLE_EXTENSIONS
from TTS.preparation.subtitles import Cue, read_cues
from TTS.preparation.words import ends_clause, letters, spoken_groups, with_final_space
from TTS.recognition.words import split_words
from TTS.text.markup import strip_markdown
from TTS.text.sentences import split_sentences

MAX_TEXT_BYTES = 16 * 2**20  # five times "War and Peace"
SEED_LETTERS = 10

_MAX_PLACES = 12  # a commoner run of letters says little about where the reader is
_SHORT_LINE_SHARE = 0.6
_FOOTNOTE_MARK = regex.compile(
    r"\[\^[^\]\s]{1,20}\]:?|\[\d{1,4}\]|(?<=[\p{L}]{3}|\p{P})[⁰¹²³⁴-⁹†‡]+"
)
_EMPHASIS = regex.compile(r"(?<![\p{L}\p{N}])[_*]+|[_*]+(?![\p{L}\p{N}])")
_ASIDE = regex.compile(r"(\[[^\[\]]{1,1000}\]\p{P}*)")
_MOST_WORDS_BETWEEN_MARKS = 40  # on average; with more, a text has no punctuation to cut by


class Book:
    """The words of a text file, and an index that finds a place by a few of its letters.

    Places are counted in words. An edge is a place where a sentence or heading begins or ends.
    A break is an edge, or a place after other punctuation.
    """

    def __init__(self, path: Path, language: str) -> None:
        self.path, self.language = path, language
        self.words: list[str] = []  # as written, each with the space that follows it
        self._edges = [0]
        self._cues: list[tuple[float, int]] = []  # the time and the first word of each
        self.speakers: list[str | None] = []  # of each word, where subtitles have labels
        text = read_text(path, max_bytes=MAX_TEXT_BYTES, language=language)
        text = unicodedata.normalize("NFC", text).replace("\u00ad", "")
        if path.suffix.lower() in SUBTITLE_EXTENSIONS:
            for speaker, turn in groupby(read_cues(text), key=lambda cue: cue.speaker):
                self._add_turn(list(turn))
                self.speakers += [speaker] * (len(self.words) - len(self.speakers))
            self._cues.sort()
        else:
            for passage in _passages(text, is_markdown=path.suffix.lower() in MARKDOWN_EXTENSIONS):
                self._add(passage)
        if not self.words:
            raise DataError(f"{path} has no words to align. Is it the right file?")
        spellings = [letters(word, language) for word in self.words]
        self.letters = "".join(spellings)
        self.offsets = list(accumulate(map(len, spellings), initial=0))  # of each word's letters
        clauses = (word for word, text in enumerate(self.words, 1) if ends_clause(text))
        self._breaks = sorted({*self._edges, *clauses})
        self._places: dict[str, list[int]] = {}
        for offset in self.offsets:
            places = self._places.setdefault(self.letters[offset : offset + SEED_LETTERS], [])
            if len(places) < _MAX_PLACES:
                places.append(offset)

    def _add(self, passage: str) -> None:
        for sentence in split_sentences(passage, self.language):
            words = split_words(with_final_space(sentence))
            self.words += ["".join(words[group]) for group in spoken_groups(words, self.language)]
            if len(self.words) > self._edges[-1]:
                self._edges.append(len(self.words))

    def _add_turn(self, cues: list[Cue]) -> None:
        """Cues break in the middle of sentences, so they are joined and split again."""
        first = len(self.words)
        self._add("".join(with_final_space(cue.text) for cue in cues))
        word_ends = list(accumulate(map(len, self.words[first:])))
        cue_starts = accumulate((len(with_final_space(cue.text)) for cue in cues), initial=0)
        starts = (first + bisect_right(word_ends, character) for character in cue_starts)
        self._cues += zip((cue.seconds for cue in cues), starts, strict=False)

    @property
    def labels(self) -> list[str]:
        """The speakers, from the one with the most words down."""
        return [label for label, _ in Counter(filter(None, self.speakers)).most_common()]

    @property
    def is_punctuated(self) -> bool:
        return sum(map(ends_clause, self.words)) >= len(self.words) // _MOST_WORDS_BETWEEN_MARKS

    def places(self, seed: str) -> list[int]:
        """The offsets at which these `SEED_LETTERS` letters follow the start of a word."""
        return self._places.get(seed, [])

    def cued_between(self, start: float, end: float) -> list[int]:
        """The first words of the cues that begin between these times."""
        first, last = (bisect_left(self._cues, (time, 0)) for time in (start, end))
        return [word for _, word in self._cues[first : min(last, first + _MAX_PLACES)]]

    def word_at(self, offset: int) -> int:
        return min(bisect_left(self.offsets, offset), len(self.words))

    def text(self, words: range) -> str:
        return "".join(self.words[words.start : words.stop])

    def spelling(self, first: int, stop: int) -> str:
        return self.letters[self.offsets[first] : self.offsets[stop]]

    def is_edge(self, word: int) -> bool:
        return self._edges[bisect_left(self._edges, word)] == word

    def is_break(self, word: int) -> bool:
        return self._breaks[bisect_left(self._breaks, word)] == word

    def next_breaks(self, word: int, count: int) -> list[int]:
        first = bisect_right(self._breaks, word)
        return self._breaks[first : first + count]

    def last_breaks(self, word: int, count: int) -> list[int]:
        stop = bisect_left(self._breaks, word)
        return self._breaks[max(0, stop - count) : stop]


def text_digest(path: Path, language: str) -> str:
    """Changes whenever the words of a `Book` would."""
    text = read_text(path, max_bytes=MAX_TEXT_BYTES, language=language)
    if path.suffix.lower() in SUBTITLE_EXTENSIONS:
        text += "".join(cue.speaker or "" for cue in read_cues(text))
    return hashlib.sha256(f"{path.suffix}\n{text}".encode()).hexdigest()


def _passages(text: str, *, is_markdown: bool) -> Iterator[str]:
    """Paragraphs, headings and asides in square brackets, any of which a reader may pass over."""
    text = _FOOTNOTE_MARK.sub("", text)
    if is_markdown:
        text = strip_markdown(text)
    else:
        text = _EMPHASIS.sub("", mend_broken_words(text, compounds_in(text)))
    for paragraph in regex.split(r"\n\s*\n", text):
        for block in _blocks(paragraph.split("\n")):
            yield from filter(str.strip, _ASIDE.split(block))


def _blocks(lines: list[str]) -> Iterator[str]:
    """Join wrapped lines. A short one, such as a heading or a page number, ends its block."""
    width = max(map(len, lines))
    block: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        block += line.split()
        is_short = len(line) < _SHORT_LINE_SHARE * width
        if not following or (is_short and not following.lstrip()[:1].islower()):
            yield " ".join(block)
            block = []
