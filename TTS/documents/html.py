"""The blocks of an HTML page, without what a reader of the page would not read aloud."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from TTS.documents.blocks import Block, heading, is_closed, paragraph, preformatted
from TTS.errors import DataError

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *_HEADINGS,
    *"address article aside blockquote body caption center dd details div dl dt figcaption figure "
    "footer header hgroup hr li main ol p pre section summary table tr ul".split(),
}
_UNSEEN = ("head", "title", "script", "style", "template", "rt", "rp")
_LEFT_OUT_TAGS = {"nav": "navigation list", "math": "formula", "svg": "picture", "img": "picture"}
# These are values of `epub:type`, or of `role` after its `doc-`.
_LEFT_OUT_ROLES = {"noteref": "note mark", "backlink": "note mark", "pagebreak": "page number"}
_NOTE_MARK = re.compile(r"\[?\(?(?:\d{1,4}|[*†‡]+)\)?\]?")
_LONGEST_PAGE_NUMBER = 12  # characters; a page break that holds more has the page's text in it
_NOT_SHOWN = re.compile(r"display\s*:\s*none")
_XML_DECLARATION = re.compile(r"<\?xml[^>]{0,200}>")


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)
    # The block that each id lies in or before.
    anchors: dict[str, int] = field(default_factory=dict)


def read_page(markup: str, name: str, left_out: Counter[str], first_line: int = 1) -> Page:
    """What is left out is counted in `left_out`."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(_XML_DECLARATION.sub("", markup).encode() + b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        line = first_line + error.line - 1
        raise DataError(f"{name}:{line}: the page cannot be read: {error.message}. Correct it.")
    reader = _PageReader(name, first_line, left_out)
    if root is not None:
        reader.read(root)
    return reader.page


class _PageReader:
    """Gathers text until an element ends the block that it belongs to."""

    def __init__(self, name: str, first_line: int, left_out: Counter[str]) -> None:
        self.page = Page()
        self._name, self._first_line, self._left_out = name, first_line, left_out
        self._parts: list[str] = []
        self._last_words = ""  # the last of the parts that is more than space
        self._separator = ""
        self._line = self._block_line = first_line
        self._heading: Any = None
        self._list_numbers: list[int] = []

    def read(self, root: Any) -> None:
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                self._leave(element)
                continue
            self._line = self._first_line + (element.sourceline or 1) - 1
            if element.tag in _BLOCKS:
                self._part_blocks()
            for anchor in filter(None, (element.get("id"), element.get("name"))):
                self.page.anchors.setdefault(anchor, len(self.page.blocks))
            if not self._enter(element):
                walk.skip_subtree()
        self._end_block()

    @property
    def _place(self) -> str:
        return f"{self._name}:{self._line}"

    def _enter(self, element: Any) -> bool:
        """Whether what lies inside the element is still to be read."""
        tag, alt = element.tag, element.get("alt", "").strip()
        if tag == "ol":
            self._list_numbers.append(_number(element.get("start"), default=1))
        if tag in _UNSEEN:
            return False
        if tag == "img" and alt and (self._heading is not None or len(alt) == 1):
            self._add(alt)  # an ornate title or first letter
        elif what := _left_out_as(element):
            self._left_out[what] += 1
            return False
        elif tag == "pre" and self._heading is None:
            self._add_preformatted(element)
            return False
        elif tag == "hr":
            self.page.blocks.append(Block("break", "", self._place))
        elif tag == "br":
            self._break_line()
        elif tag in _HEADINGS and self._heading is None:
            self._heading = element
        elif tag in ("td", "th"):
            self._separate(",")
        elif tag == "li" and element.getparent().tag == "ol":
            number = _number(element.get("value"), default=self._list_numbers[-1])
            self._list_numbers[-1] = number + 1
            self._parts = [f"{number}. "]
        self._add(element.text)
        return True

    def _leave(self, element: Any) -> None:
        if element is self._heading:
            self._end_block()
            self._heading = None
        elif element.tag in _BLOCKS:
            self._part_blocks()
        if element.tag == "ol":
            self._list_numbers.pop()
        elif element.tag == "li" and not self._last_words:
            self._parts = []
        self._add(element.tail)

    def _add(self, text: str | None) -> None:
        if not text:
            return
        if words := text.strip():
            if self._separator and self._last_words:
                while not self._parts[-1].strip():
                    self._parts.pop()
                self._parts[-1] = self._parts[-1].rstrip() + self._separator
            self._block_line = self._block_line if self._last_words else self._line
            self._last_words, self._separator = words, ""
        self._parts.append(text)

    def _add_preformatted(self, element: Any) -> None:
        for line_break in element.iter("br"):
            line_break.text = "\n"
        text = "".join(element.itertext())
        if text.strip():
            is_code = element.find(".//code") is not None
            block = Block("code", text, self._place) if is_code else preformatted(text, self._place)
            self.page.blocks.append(block)

    def _part_blocks(self) -> None:
        """A heading is one block, whatever it holds."""
        if self._heading is None:
            self._end_block()
        else:
            self._separate(":")

    def _break_line(self) -> None:
        """Some books have no paragraphs but these breaks. In verse, the sentence goes on."""
        if self._heading is not None or is_closed(self._last_words):
            self._part_blocks()
        else:
            self._parts.append(" ")

    def _separate(self, mark: str) -> None:
        """Put a mark between what has been read and any words that follow in the same block."""
        self._separator = f"{mark} " if self._last_words[-1:].isalnum() else " "

    def _end_block(self) -> None:
        if not self._last_words:
            return
        text, place = "".join(self._parts), f"{self._name}:{self._block_line}"
        if self._heading is None:
            self.page.blocks.append(paragraph(text, place))
        else:
            self.page.blocks.append(heading(text, place, int(self._heading.tag[1])))
        self._parts, self._last_words = [], ""


def _left_out_as(element: Any) -> str | None:
    roles = f"{element.get('epub:type', '')} {element.get('role', '')}".replace("doc-", "").split()
    roles += ["pagebreak"] * ("pagenum" in element.get("class", "").split())
    for role in filter(_LEFT_OUT_ROLES.__contains__, roles):
        if role != "pagebreak" or len(_text_of(element)) <= _LONGEST_PAGE_NUMBER:
            return _LEFT_OUT_ROLES[role]
    if element.tag == "a" and "#" in element.get("href", "") and _is_note_mark(element):
        return "note mark"
    if "hidden" in element.attrib or _NOT_SHOWN.search(element.get("style", "")):
        return "hidden passage"
    return _LEFT_OUT_TAGS.get(element.tag)


def _is_note_mark(link: Any) -> bool:
    """A link of a number that is raised or in brackets. A bare one may be a chapter's."""
    text = _text_of(link)
    is_raised = link.getparent().tag == "sup" or link.find("sup") is not None
    return text == "¶" or (bool(_NOTE_MARK.fullmatch(text)) and (is_raised or not text.isdecimal()))


def _text_of(element: Any) -> str:
    return "".join(element.itertext()).strip()


def _number(attribute: str | None, default: int) -> int:
    return int(attribute) if attribute and re.fullmatch(r"\d{1,9}", attribute) else default
