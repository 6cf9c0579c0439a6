"""Finding the sentences of a text."""

import re

import regex

from TTS.text.normalization import read
from TTS.text.reading import Reading

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")

CLOSERS = r"""(?:[\p{Quotation_Mark}\p{Close_Punctuation}](?<![\p{Open_Punctuation}])| »(?!\w))*+"""
_SENTENCE_END = regex.compile(
    rf"(?P<marks>[\p{{Sentence_Terminal}}…]++)(?P<closers>{CLOSERS})(?P<space> *+)"
)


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
