"""What every kind of document is read into: a flat list of blocks, some of which open a chapter."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from TTS.text.markup import strip_markdown

EMOJI = r"(?:\p{Emoji_Presentation}|\p{Emoji}\ufe0f)"

_ORNAMENT = regex.compile(r"(?:(?!\p{Emoji_Presentation})[\p{P}\p{S}\s])++|[-~ ]*+o[0O]o[-~ ]*+")
_CLOSED = regex.compile(r"[\p{Sentence_Terminal}…:][\p{Quotation_Mark}\p{Close_Punctuation}_*]*$")
_SIGN_OF_CODE = regex.compile(r"[{}()\[\]<>=$/\\|#]|(?<=\w)_(?=\w)|(?<!\S)--?(?=\w)")
_MOST_SIGNS_OF_CODE = 0.015  # of the characters of prose
_LONGEST_CHAPTER = 60_000  # characters, or about an hour; what is longer on average is a part


class Block(NamedTuple):
    """A paragraph, a heading, a listing or a scene break. Its text may hold inline Markdown."""

    kind: Literal["paragraph", "heading", "code", "break"]
    text: str
    place: str  # such as `book.txt:12`
    level: int = 0  # of a heading; 1 is the highest
    chapter: str = ""  # the title of the chapter that begins here


@dataclass
class Document:
    name: str  # of its file, for messages
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    author: str = ""
    left_out: Counter[str] = field(default_factory=Counter)  # how many of each, as of "picture"

    @property
    def characters(self) -> int:
        return sum(len(block.text) for block in self.blocks)


def is_ornament(text: str) -> bool:
    """Whether it is a row of signs, such as `* * *`, that stands for a scene break."""
    return bool(_ORNAMENT.fullmatch(text))


def is_closed(text: str) -> bool:
    """Whether it ends as a sentence does."""
    return bool(_CLOSED.search(text.rstrip()[-8:]))


def paragraph(text: str, place: str) -> Block:
    text = " ".join(text.split())
    return Block("break", "", place) if is_ornament(text) else Block("paragraph", text, place)


def heading(text: str, place: str, level: int) -> Block:
    block = paragraph(text, place)
    return block._replace(kind="heading", level=level) if block.text else block


def preformatted(text: str, place: str) -> Block:
    """Writers also indent letters, verse and whole paragraphs, and those are to be read."""
    words = " ".join(text.split())
    if is_ornament(words) or len(_SIGN_OF_CODE.findall(words)) <= _MOST_SIGNS_OF_CODE * len(words):
        return paragraph(text, place)
    return Block("code", text, place)


def with_chapters_at_headings(blocks: list[Block]) -> list[Block]:
    """Chapters begin at the headings down to the first level that is not a title's or a part's."""
    levels = sorted({block.level for block in blocks if block.kind == "heading"})
    deepest = next((level for level in levels if _are_chapters(blocks, level)), max([0, *levels]))
    return [
        block._replace(chapter=" ".join(strip_markdown(block.text).split()))
        if block.kind == "heading" and block.level <= deepest
        else block
        for block in blocks
    ]


def _are_chapters(blocks: list[Block], level: int) -> bool:
    followers = [after for block, after in pairwise(blocks) if block.level == level]
    return (
        len(followers) > 1
        and any(block.kind != "heading" for block in followers)
        and sum(len(block.text) for block in blocks) / len(followers) <= _LONGEST_CHAPTER
    )
