"""Leaving out what a text shows to the eye only: reasoning, code, formulas, emoji and citations.

Chat models write most of these. Transcripts keep them, since a speaker may have read them aloud.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex

from TTS.text import formulas
from TTS.text.aside_blocks import BlockFilter
from TTS.text.languages import get_language
from TTS.text.left_out import LeftOut
from TTS.text.punctuation import tidy_unicode
from TTS.text.rules.rule import words
from TTS.text.tags import CODE_SPAN, find_tags, strip_tags

_MAY_HAVE_ASIDE = re.compile(r"[$\\\[<~¹²³\u2070-\U0010ffff]")
_PICTURE = r"[[\p{Emoji}\p{Block=Dingbats}\u2500-\u25ff★☆☐☒]--[\x00-\xff‼⁉™\p{N}\p{P}]]"
_EMOJI = (
    r"\p{Regional_Indicator}{2}|\ufe0f?\u20e3"  # a flag, or the frame of a key with a digit on it
    rf"|{_PICTURE}(?:[\p{{Emoji_Modifier}}\ufe0e\ufe0f\U000e0020-\U000e007f]|\u200d{_PICTURE})*"
)
_NUMBERS = r"[1-9]\d{0,2}(?: ?[-–,;] ?[1-9]\d{0,2}){0,20}"
_LINK = r"(?:\((?:https?:|#)[^\s()]{0,500}\))"
_CITATION = (
    rf"\[\[{_NUMBERS}\]\]{_LINK}|\[{_NUMBERS}\]{_LINK}|(?<![^\n])\[\w{{1,20}}\]: https?://\S+"
    r"|\[\^[\w-]{1,20}\^?\]:?"
    r"|\[(?:citation needed|cite_start|(?i:cite|source|doc|note):? ?\d[\d, ]{0,40})\]"
    r"|【\d[\d:]{0,9}(?:†[^【】]{0,200})?】|\ue200[^\ue200\ue201]{0,200}\ue201"
    rf"|<sup>\[{_NUMBERS}\]</sup>|(?<![^.,;:!?\"”])(?:<sup>{_NUMBERS}</sup>|[¹²³⁴-⁹][⁰¹²³⁴-⁹]*)"
    rf"|(?P<numbers>\[{_NUMBERS}\](?:(?:, ?|[-–])?\[{_NUMBERS}\]){{0,20}})"
)
_TILDE_FENCE = r"(?<![^\n])~~~\r?\n(?:(?!~~~)[^\r\n]{1,200}\r?\n){1,100}~~~"
_BEFORE_LABELS = words("see in by from of reference option step press")  # the number is a word then
_VARIABLES = words("args argv arr array items list lst nums")
_BEFORE_LISTS = words(
    "is are be was to as and or like get gives returns prints list array vector interval "
    "range set input output"
)


class Spoken(NamedTuple):
    text: str
    warnings: list[str]  # of what was left out


def without_asides(
    text: str, language: str, is_known: Callable[[str], bool], *, verbatim: bool
) -> Spoken:
    """Tags go even from a `verbatim` text. What `is_known`, as to a lexicon, always stays."""
    left_out = LeftOut()
    if not verbatim:
        text = BlockFilter(left_out).feed(text, is_last=True)
        text = _without_short_asides(text, language, is_known, left_out)
    for tag, _ in find_tags(text):
        left_out.add("tags", tag[0])
    return Spoken(strip_tags(text), left_out.warnings())


def blanked(text: str) -> str:
    """A text of the same length, with spaces for its tags, emoji and citation marks."""
    spans = [found.span() for found in _find(text) if not found["formula"]]
    characters = list(text)
    for start, end in [*spans, *(tag.span() for tag, _ in find_tags(text))]:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


@cache
def _short_aside() -> "regex.Pattern[str]":
    return regex.compile(
        rf"{CODE_SPAN}|(?P<code>{_TILDE_FENCE})|(?P<formula>{formulas.FORMULA})"
        rf"|(?P<emoji>{_EMOJI})|(?P<citation>{_CITATION})",
        regex.VERSION1,
    )


def _find(text: str) -> Iterator["regex.Match[str]"]:
    if not _MAY_HAVE_ASIDE.search(text):
        return
    place = 0
    while found := _short_aside().search(text, place):
        if found["formula"] and not formulas.is_formula(found[0]):
            place = found.start() + 1
            continue
        place = found.end()
        if not found["ticks"] and (not found["numbers"] or _is_citation(found)):
            yield found


def _is_citation(found: "regex.Match[str]") -> bool:
    """Numbers in brackets may also be an index, as in `x[1]`, or a list."""
    before = found.string[max(0, found.start() - 40) : found.start()]
    after = found.string[found.end() : found.end() + 3]
    if re.match(r" ?[=+] |[(\[\]]|\.[a-z]", after) or re.search(r"[=\[] ?$", before):
        return False
    if re.search(r"(?:(?<![\w'’])[a-z]{1,2}|[_(]\w+|\])$", before):
        return before.split()[-1] in ("it", "us", "up", "so", "on")
    previous = "".join(before.lower().split()[-1:])
    if previous in (_BEFORE_LABELS if before.endswith(" ") else _VARIABLES):
        return False
    if "," not in found[0]:
        return True
    numbers = [int(number) for number in re.findall(r"\d+", found[0])]
    is_announced = previous in _BEFORE_LISTS or previous.endswith(":")
    return numbers == sorted(set(numbers)) and not is_announced


def _without_short_asides(
    text: str, language: str, is_known: Callable[[str], bool], left_out: LeftOut
) -> str:
    pieces, done = [], 0
    for found in _find(text):
        if is_known(tidy_unicode(found[0])):
            continue
        start, end = found.span()
        if found["formula"] and (plain := formulas.as_plain_text(found[0], language)):
            pieces += [text[done:start], plain]
        else:
            kind = next(kind for kind in ("code", "formula", "emoji", "citation") if found[kind])
            left_out.add(kind, found[0])
            start, end, gap = _extent(found, done, language)
            pieces += [text[done:start], gap]
        done = end
    return "".join([*pieces, text[done:]])


def _extent(found: "regex.Match[str]", earliest: int, language: str) -> tuple[int, int, str]:
    """What goes with an aside, and what takes its place, so that the words around it stay whole."""
    text, (start, end) = found.string, found.span()
    while start > earliest and text[start - 1] == text[end : end + 1] == "*":
        start, end = start - 1, end + 1  # an emphasis with nothing else in it
    while start > earliest and text[start - 1] == " ":
        start -= 1
    before, after = text[max(0, start - 5) : start], text[end : end + 5]
    if found["emoji"] and (before.endswith("\n") or re.match(r" *\r?\n", after)):
        return start, end, "\n\n"  # It stands for a bullet or a full stop.
    if found["emoji"] and _parts_two_sentences(text, start, end, language):
        return start, end, "."
    if re.search(r"""(?:^|\s)[*_("]+$""", before) and start == found.start():
        return start, end + after.startswith(" "), ""
    return start, end, " " * after[:1].isalnum()


def _parts_two_sentences(text: str, start: int, end: int, language: str) -> bool:
    """As in "Well done 🎉 You won", but not in "I 💙 New York"."""
    following = re.match(r" (\w+)", text[end : end + 12])
    opens = following and following[1].istitle() and following[1].lower()
    is_open = re.search(r"\w[^\w.!?,:;…\n]*\Z", text[max(0, start - 20) : start])
    return bool(is_open) and opens in get_language(language).openers
