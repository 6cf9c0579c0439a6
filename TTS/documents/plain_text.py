"""Finding the paragraphs and headings of plain text, whose lines may or may not be wrapped."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from TTS.documents.blocks import (
    EMOJI,
    Block,
    Document,
    heading,
    is_closed,
    is_ornament,
    paragraph,
    with_chapters_at_headings,
)

_NARROWEST_WRAP, _WIDEST_WRAP = 30, 135  # characters in a line
_FULL_LINE = 0.75  # of the width; type that is not monospaced leaves lines as uneven as that
_LONGEST_HEADING, _MOST_HEADING_WORDS = 80, 10
_CHAPTER_LEVEL, _SECTION_LEVEL = 1, 2
_SHORTEST_CONTENTS = 3  # chapter headings in a row

_DIVISIONS = (
    "chapter part book act letter stave canto kapitel teil buch chapitre partie livre capítulo "
    "capitulo parte libro livro capitolo hoofdstuk deel boek rozdział część księga "
    "глава часть книга"
)
_UNNUMBERED = (
    "prologue epilogue preface foreword afterword introduction prolog epilog vorwort nachwort "
    "préface épilogue prólogo epílogo prologo epilogo proloog epiloog пролог эпилог предисловие"
)
_DIVISION, _NUMBER = f"(?i:{'|'.join(_DIVISIONS.split())})", r"(?:\d{1,4}|[IVXLC]{1,8})"
# "Chapter 3", "Part the First", "Erstes Kapitel", "XII." or "Prologue", with nothing after it.
_CHAPTER_NAME = regex.compile(
    rf"(?:(?=\p{{Lu}}){_DIVISION} (?:(?i:the) )?[\w-]+|[\p{{Lu}}\d][\w.]* (?=\p{{Lu}}){_DIVISION}"
    rf"|{_NUMBER}|(?=\p{{Lu}})(?i:{'|'.join(_UNNUMBERED.split())})|第\w{{1,8}}[章回部])[.:]?"
)
_TITLED_CHAPTER = regex.compile(
    rf"(?=\p{{Lu}}){_DIVISION} (?:[\w-]+ ?[.:—–]|[\w-]+ -|{_NUMBER}(?= \P{{Ll}})) ?\S"
    r"|[IVXLC]{1,8}\. \p{Lu}{2}|第\w{1,8}[章回部] "
)
_HASHES = regex.compile(r"(#{1,6}) +(?=[^#\s])")
_UNDERLINE = regex.compile(r"={3,}|-{3,}")
_LIST_ITEM = regex.compile(rf"(?:[-*+•–—]|\d{{1,3}}[.)]|\p{{Ll}}\)|{EMOJI}) ")
_UNSPACED_BREAK = regex.compile(
    r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}，。、])\n(?=[\p{Han}\p{Hiragana}\p{Katakana}，。、])"
)
_BROKEN_WORD = regex.compile(r"\b(\p{L}+)-\n[ \t]*(\p{Ll}+)")


class _Line(NamedTuple):
    number: int
    indent: int
    text: str


def read_plain_text(text: str, name: str) -> Document:
    compounds, blocks = compounds_in(text), []
    paragraphs = list(_paragraphs(text))
    underline = -1
    for lines, following in pairwise([*paragraphs, [_Line(0, 0, "")]]):
        if lines[0].number == underline:
            continue
        words = "\n".join(line.text for line in lines).replace("\u00ad\n", "")
        words = _UNSPACED_BREAK.sub("", mend_broken_words(words, compounds))
        place = f"{name}:{lines[0].number}"
        if len(lines) == 1 and _underlines(following[0], lines[0]):
            underline = following[0].number
            level = _CHAPTER_LEVEL if following[0].text[0] == "=" else _SECTION_LEVEL
            blocks.append(heading(words, place, level))
        else:
            blocks.append(_block(words.replace("\n", " "), place))
    return Document(name, with_chapters_at_headings(_without_false_headings(_with_titles(blocks))))


def compounds_in(text: str) -> set[str]:
    return set(regex.findall(r"\b\p{L}+-\p{Ll}+", text.lower()))


def mend_broken_words(text: str, compounds: set[str]) -> str:
    """A hyphen at the end of a line stays only if the word is known to be written with it."""

    def mended(broken: regex.Match[str]) -> str:
        compound = f"{broken[1]}-{broken[2]}"
        return compound if compound.lower() in compounds else broken[1] + broken[2]

    return _BROKEN_WORD.sub(mended, text)


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    """A sentence goes on over a blank line, as in a double-spaced file or at the end of a page."""
    lines = (
        _Line(number, len(line) - len(line.lstrip()), " ".join(line.split()))
        for number, line in enumerate(text.split("\n"), 1)
    )
    runs = [list(run) for has_text, run in groupby(lines, lambda line: bool(line.text)) if has_text]
    if _is_double_spaced(runs):
        runs = _single_spaced(runs)
    held: list[_Line] = []
    for run in runs:
        width = _width(run)
        for index, line in enumerate(run):
            if held and not _goes_on(held, line, width if index else None):
                yield held
                held = []
            held.append(line)
    if held:
        yield held


def _is_double_spaced(runs: list[list[_Line]]) -> bool:
    cut_short = sum(not is_closed(a[-1].text) and b[0].text[0].islower() for a, b in pairwise(runs))
    return all(len(run) == 1 for run in runs) and cut_short > len(runs) / 4


def _single_spaced(runs: list[list[_Line]]) -> list[list[_Line]]:
    joined = [runs[0]]
    for (line,) in runs[1:]:
        if line.number > joined[-1][-1].number + 2:
            joined.append([])
        joined[-1].append(line)
    return joined


def _width(run: list[_Line]) -> int:
    """The width at which the lines are wrapped. A few may be longer, as for an address."""
    lengths = sorted(len(line.text) for line in run)
    return max(_NARROWEST_WRAP, lengths[len(lengths) * 9 // 10])


def _goes_on(lines: list[_Line], following: _Line, width: int | None) -> bool:
    """Whether a line belongs to the paragraph so far. After a blank line there is no width."""
    last, text = lines[-1].text, following.text
    is_alone, has_ended = len(lines) == 1, is_closed(last)
    if is_ornament(last) or is_ornament(text) or _HASHES.match(last) or _HASHES.match(text):
        return False
    runs_on = text[0].islower() and not _LIST_ITEM.match(text)
    if width is None:
        return runs_on and len(last) >= _NARROWEST_WRAP and not has_ended
    if runs_on and not has_ended:
        return True
    is_full = len(last) + 1 + len(text.split(" ", 1)[0]) > _FULL_LINE * width
    if is_alone and (_CHAPTER_NAME.fullmatch(last) or _TITLED_CHAPTER.match(last)):
        return False
    if _LIST_ITEM.match(text) and (has_ended or not is_full or _LIST_ITEM.match(lines[0].text)):
        return False
    if has_ended:
        opens = following.indent > lines[-1].indent or _is_chapter(text)
        return is_full and width <= _WIDEST_WRAP and not opens
    return is_full or not is_alone or last.endswith((",", ";"))


def _is_chapter(text: str) -> bool:
    is_named = _CHAPTER_NAME.fullmatch(text) or _TITLED_CHAPTER.match(text)
    return bool(is_named) and len(text) <= _LONGEST_HEADING


def _underlines(rule: _Line, line: _Line) -> bool:
    is_below = rule.number == line.number + 1 and _UNDERLINE.fullmatch(rule.text)
    return bool(is_below) and len(line.text) <= _LONGEST_HEADING and not is_closed(line.text)


def _block(text: str, place: str) -> Block:
    if hashes := _HASHES.match(text):
        return heading(text[hashes.end() :].rstrip("# "), place, len(hashes[1]))
    if _is_chapter(text):
        return heading(text, place, _CHAPTER_LEVEL)
    if _looks_like_a_heading(text):
        return heading(text, place, _SECTION_LEVEL)
    return paragraph(text, place)


def _looks_like_a_heading(text: str) -> bool:
    """Short, and neither a sentence nor a line of dialogue."""
    is_short = len(text) <= _LONGEST_HEADING and text.count(" ") < _MOST_HEADING_WORDS
    is_open = text[-1].isalnum() or (text.isupper() and text.endswith(".") and " " in text)
    return is_short and is_open and text[0].isalnum() and not text[0].islower()


def _with_titles(blocks: list[Block]) -> list[Block]:
    """Join `CHAPTER I.` with the title on the next line."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else block
        is_untitled = last.level == _CHAPTER_LEVEL and _CHAPTER_NAME.fullmatch(last.text)
        if is_untitled and block.level == _SECTION_LEVEL and not _is_chapter(block.text):
            joined[-1] = last._replace(text=f"{last.text.rstrip('.:')}: {block.text}")
        else:
            joined.append(block)
    return joined


def _without_false_headings(blocks: list[Block]) -> list[Block]:
    """Of many headings in a row, as in a list or a table of contents, only the last has a text."""
    kept = []
    for level, group in groupby(blocks, lambda block: block.level):
        *early, last = group
        if level and len(early) >= _SHORTEST_CONTENTS - 1:
            early = [paragraph(block.text, block.place) for block in early]
        kept += [*early, last]
    if kept and kept[-1].kind == "heading":
        kept[-1] = paragraph(kept[-1].text, kept[-1].place)
    return kept
