"""A text that arrives in pieces, as a chat model writes it, cut into sentences when they end."""

import re
from bisect import bisect_left

import regex

from TTS.text.aside_blocks import BlockFilter
from TTS.text.asides import blanked
from TTS.text.left_out import LeftOut
from TTS.text.punctuation import tidy_unicode
from TTS.text.sentences import PARAGRAPH_BREAK, split_sentences

_GROWTH = 64  # the text is split again once it has grown by one part in this many: linear time
_MAY_END = regex.compile(r"[\p{Sentence_Terminal}…;\n]")  # the semicolon asks, in Greek
_PAIRS = (("<!--", "-->"), ("[", "]"), ("【", "】"), ("\\(", "\\)"), ("\\begin{", "\\end{"))
_EMPHASIS_OPENER = re.compile(r"(?<![\w*])(?:\*+|_+)(?=[^\s*_])")
_EMPHASIS_CLOSER = re.compile(r"(?<=[^\s*_])(?:\*+|_+)(?![\w*])")


class ArrivingText:
    """Reasoning and code are dropped as they come, so they never count as waiting text.

    The sentences keep their shorter asides and their Markdown, each of them whole. For such markup
    to close, at most `patience` characters are kept waiting.
    """

    def __init__(self, language: str, patience: int, *, verbatim: bool) -> None:
        self._language, self._patience = language, patience
        self.left_out = LeftOut()
        self._blocks = None if verbatim else BlockFilter(self.left_out)
        self.waiting = ""
        self._length_when_split = 0

    def add(self, piece: str, *, is_last: bool = False) -> None:
        self.waiting += self._blocks.feed(piece, is_last=is_last) if self._blocks else piece

    def take_finished(self) -> str:
        """A sentence is finished once the next has begun: until then, "Dr." or "3." may go on."""
        text = self.waiting
        if len(text) - self._length_when_split <= len(text) // _GROWTH:
            return ""
        end = _end_of_finished(text, self._language) if _MAY_END.search(text) else 0
        if len(text) < self._patience and _ends_inside_markup(text[:end]):
            end = 0
        self.waiting = text[end:]
        self._length_when_split = len(self.waiting)
        return text[:end]


def _end_of_finished(text: str, language: str) -> int:
    words = re.sub(r"\n[-*+•] ", "\n\n ", blanked(text)).replace("*", " ")
    sentences = split_sentences(words, language)
    if len(sentences) < 2:
        return 0
    # Splitting tidies the text. Its line breaks matter to Markdown, so the original is cut, at
    # the place that has as many visible characters after it as the last sentence has.
    length = _visible_length(sentences[-1])
    end = bisect_left(range(len(words)), True, key=lambda i: _visible_length(words[i:]) <= length)
    line_start = text.rfind("\n", 0, end) + 1
    if not any(map(str.isalpha, words[line_start:end])):  # a list's "2." stays with its item
        return line_start
    return len(text) - len(text[end:].lstrip("*"))


def _visible_length(text: str) -> int:
    return len(tidy_unicode(text).replace(" ", ""))


def _ends_inside_markup(text: str) -> bool:
    paragraph = PARAGRAPH_BREAK.split(text)[-1]
    return (
        any(paragraph.rfind(opener) > paragraph.rfind(closer) for opener, closer in _PAIRS)
        or any(paragraph.count(mark) % 2 for mark in ("`", "$$", "~~~"))
        or len(_EMPHASIS_OPENER.findall(paragraph)) > len(_EMPHASIS_CLOSER.findall(paragraph))
        or re.search(r"<[A-Za-z][^<>]*$", paragraph) is not None
    )
