"""Taking Markdown and tags out of a text, and leaving its words."""

import re
from functools import cache
from typing import TYPE_CHECKING

from TTS.text.tags import strip_tags

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ANY_MARKUP = re.compile(r"[*_`~<>#|•\n\\]|\]\(|&\w+;|^\s*[-+]\s")
_INLINE_MARKUP = re.compile(r"[*_`<\\]|~~|\]\(|&#?\w+;")
_NOTHING_TO_SAY = re.compile(r"(?:```+|~~~+) ?[\w+-]*|[-=*_|: ]{3,}")  # a fence, or a line
_QUOTE = re.compile(r"(?:>+ |>+$|>(?=[^\W\d]))+")
_HEADING = re.compile(r"#{1,6} ")
_BULLET = re.compile(r"[-*+•] (?:\[[ xX]\] )?")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_LONGEST_BLOCK = 5000  # characters given to the parser at once, since it can take quadratic time


def strip_markdown(text: str) -> str:
    """Headings, list items and table rows become paragraphs, with a blank line between them.

    Blocks are found here and not by the parser, which would drop a list's numbers. They are to be
    spoken, and `4. Versuch` is no list at all.
    """
    if not _ANY_MARKUP.search(text):
        return text
    blocks: list[list[str]] = [[]]
    in_list = False
    for raw in strip_tags(text).splitlines():
        line = " ".join(raw.split())
        if quote := _QUOTE.match(line):
            line = line[quote.end() :]
        if not line or _NOTHING_TO_SAY.fullmatch(line):
            blocks.append([])
            in_list = False
        elif heading := _HEADING.match(line):
            blocks += [
                [line[heading.end() :].rstrip(" #") if " #" in line else line[heading.end() :]],
                [],
            ]
        elif line.startswith("|") and line.endswith("|"):
            cells = filter(None, map(str.strip, line.split("|")))
            blocks += [[", ".join(cells)], []]
        elif bullet := _BULLET.match(line):
            blocks.append([line[bullet.end() :]])
        elif _NUMBERED.match(line) and (in_list or line.startswith(("1.", "1)"))):
            blocks.append([line])
            in_list = True
        else:
            blocks[-1].append(line)
    return "\n\n".join(_strip_inline(" ".join(lines)) for lines in blocks if lines)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


def _strip_inline(block: str) -> str:
    if not _INLINE_MARKUP.search(block):
        return block
    # CommonMark would take the stars of `2*3*4` for emphasis, and leave another number.
    block = re.sub(r"(?<=[^\W_])\*\*?(?=\d)", lambda stars: "\\*" * len(stars[0]), block)
    words, start = [], 0
    while start < len(block):
        end = start + _LONGEST_BLOCK
        if end < len(block) and (stop := block.rfind(". ", start + _LONGEST_BLOCK // 2, end)) > 0:
            end = stop + 1
        (inline,) = _parser().parseInline(block[start:end])
        words += [token.content for token in inline.children or []]
        start = end
    return "".join(words)
