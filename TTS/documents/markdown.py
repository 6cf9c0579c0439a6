"""The blocks of a Markdown file. Markup inside a paragraph is left to the voice, as in any text."""

import re
from collections.abc import Iterator
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

from TTS.documents.blocks import (
    EMOJI,
    Block,
    Document,
    heading,
    paragraph,
    preformatted,
    with_chapters_at_headings,
)
from TTS.documents.html import read_page
from TTS.errors import DataError

_DEEPEST_NESTING = 100  # the parser passes over whatever lies deeper
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n([\w-]+ ?:.{0,20000}?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL
)
_FIELD = re.compile(r"^(title|author) ?: *(\S.*)", re.MULTILINE | re.IGNORECASE)
_REFERENCE_LINK = re.compile(r"\[([^\[\]^]{1,999})\](?:\[([^\[\]]{0,999})\]|(?![(\[]))")
# With its colon, a footnote of one word would pass for a link's address, and be lost.
_FOOTNOTE = re.compile(r"^(\[\^[\w-]{1,20}\]):", re.MULTILINE)
# There an emoji stands for a bullet or a full stop.
_BREAK_AT_EMOJI = regex.compile(rf"\n(?= *{EMOJI})|(?<={EMOJI} *)\n")


def read_markdown(text: str, name: str) -> Document:
    document = Document(name)
    if front := _FRONT_MATTER.match(text):
        fields = {key.lower(): value.strip("\"' ") for key, value in _FIELD.findall(front[1])}
        document.title, document.author = fields.get("title", ""), fields.get("author", "")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_NESTING})
    environment: dict[str, Any] = {"references": {}}
    parser.enable("table").disable("inline")
    tokens = parser.parse(_FOOTNOTE.sub(r"\1 ", text), environment)
    for token in tokens:
        if token.type == "inline":
            token.content = _with_plain_links(token.content, environment["references"])
    document.blocks = with_chapters_at_headings(list(_blocks(tokens, name, document)))
    return document


def _with_plain_links(text: str, references: dict[str, Any]) -> str:
    """`[words][label]` is a link only to a reader of the whole file, which the voice is not."""

    def inline(link: re.Match[str]) -> str:
        is_defined = normalizeReference(link[2] or link[1]) in references
        return f"[{link[1]}](#)" if is_defined and not link[1].isdecimal() else link[0]

    return _REFERENCE_LINK.sub(inline, text)


def _blocks(tokens: list[Token], name: str, document: Document) -> Iterator[Block]:
    cells: list[str] = []
    line, number = 1, ""
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else line
        place = f"{name}:{line}"
        if token.level >= _DEEPEST_NESTING - 1:
            raise DataError(f"{place}: lists and quotations are nested too deeply. Flatten them.")
        if token.type == "list_item_open":
            number = f"{token.info}. " if token.info else "- "
        elif token.type == "paragraph_open":
            text = tokens[index + 1].content.replace("\\\n", "\n")
            for part in _BREAK_AT_EMOJI.split(number + text):
                yield paragraph(part, place)
            number = ""
        elif token.type == "heading_open":
            yield heading(tokens[index + 1].content or "#", place, int(token.tag[1]))
        elif token.type in ("th_open", "td_open"):
            cells.append(tokens[index + 1].content)
        elif token.type == "tr_close":
            if any(cells):
                yield paragraph(", ".join(filter(None, cells)), place)
            cells = []
        elif token.type == "list_item_close":
            number = ""
        elif token.type == "hr":
            yield Block("break", "", place)
        elif token.type == "fence":
            yield Block("code", token.content, place)
        elif token.type == "code_block":
            yield preformatted(token.content, place)
        elif token.type == "html_block":
            yield from read_page(token.content, name, document.left_out, first_line=line).blocks
