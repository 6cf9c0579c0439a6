"""Finding the tags of HTML and SSML in plain text, where `3 < 5` and `List<String>` are none."""

import re
from collections.abc import Iterator

from TTS.text.rules.rule import words

CODE_SPAN = r"(?<!`)(?P<ticks>``?)(?!`)[^\n]{1,200}?(?<!`)(?P=ticks)(?!`)"  # its text is literal

_PARAGRAPHS = words(
    "address article aside blockquote body caption dd details div dl dt figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre section speak summary table tbody "
    "tfoot thead title tr ul"
)
_INSIDE_WORDS = words("a b big del em font i ins mark s small span strong sub sup u wbr")
_KNOWN = (
    _PARAGRAPHS
    | _INSIDE_WORDS
    | words("abbr audio br button center cite code img kbd label q script style td th video")
    | words("break emphasis lang phoneme prosody say-as voice")
    | words("answer final_answer output reasoning response think thinking thought tool_call")
)
_FLAGS = words("async autoplay checked controls defer disabled hidden loop open required selected")

# No part matches another `<`, so that a text is scanned once however many are left open.
_ATTRIBUTE = r"""([\w:.-]+)(\s*=\s*(?:\\?"[^"<]*"|'[^'<]*'|[^\s"'<>]+))?"""
_TAG = re.compile(
    rf"{CODE_SPAN}|<!--(?:(?!<!--).)*?-->|<(?:!(?i:doctype)|\?xml)[^<>]*>|<\|\w+\|>|"
    rf"<(?P<closing>/)?(?P<name>[A-Za-z][\w:-]*)(?P<attributes>(?:\s+{_ATTRIBUTE})*)\s*/?>",
    re.DOTALL,
)


def find_tags(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each tag or comment, and what takes its place."""
    if "<" not in text:
        return
    closed = set(re.findall(r"</([\w:-]+)\s*>", text))
    for match in _TAG.finditer(text):
        if not match["ticks"] and (not match["name"] or _is_tag(match, closed)):
            yield match, _gap(match)


def strip_tags(text: str) -> str:
    pieces, done = [], 0
    for match, gap in find_tags(text):
        pieces += [text[done : match.start()], gap]
        done = match.end()
    return "".join([*pieces, text[done:]])


def _is_tag(match: re.Match[str], closed: set[str]) -> bool:
    name, attributes = match["name"], re.findall(_ATTRIBUTE, match["attributes"])
    if any(value.endswith(('"', "'")) for _, value in attributes):
        return True
    if not all(value or key in _FLAGS for key, value in attributes):
        return False  # as in "a<b and c>d"
    is_known = name.lower() in _KNOWN and (name.islower() or name.isupper())
    return is_known or name in closed or match[0].endswith("/>")


def _gap(match: re.Match[str]) -> str:
    name = (match["name"] or "").lower()
    if name in _PARAGRAPHS:
        return "\n\n"
    if name in ("td", "th") and match["closing"]:
        return "" if re.match(r"\s*</tr", match.string[match.end() : match.end() + 40]) else ", "
    start, end = match.span()
    # An exponent or a sentence's first word is no part of the word before it.
    is_apart = name == "sup" and match.string[start - 1 : start].isdigit()
    is_apart |= match.string[start - 1 : start] in ".!?" and match.string[end : end + 1].isupper()
    if name in _INSIDE_WORDS and not is_apart and not match[0].endswith("/>"):
        return ""
    return "" if match.string[end : end + 1] in ".,;:!?)" else " "
