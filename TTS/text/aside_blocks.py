"""Leaving out the asides that may be of any length: a chat model's reasoning, and code."""

import re
from collections.abc import Iterator

from TTS.text.left_out import LeftOut

_REASONING = "think|thinking|thought|reasoning|scratchpad"
_MARKER = re.compile(
    rf"<(?P<reasoning>{_REASONING})(?: [^<>]{{0,200}})?>"
    r'|<(?P<details>details) type="reasoning"[^<>]{0,200}>'
    r"|(?P<bracketed>\[THINK\])"
    r"|<(?P<code>script|style|tool_call)(?: [^<>]{0,200})?(?<!/)>"
    r"|(?P<fence>`{3,}|(?<![^\n])~{3,20}(?= ?[a-z]))"  # a line of tildes alone may part two scenes
    rf"|(?P<unopened></(?:{_REASONING})>)",
    re.IGNORECASE,
)
_UNFINISHED_MARKER = re.compile(r"(?:<(?:[/a-z][^<>]*)?|\[/?[a-z]*|`+|~+ ?)\Z", re.IGNORECASE)
_LONGEST_MARKER = 240
_CONTEXT = 2  # characters on each side of a marker, which show whether it is only mentioned


class BlockFilter:
    """Takes a text whole or in pieces, and gives back what lies outside the blocks.

    It keeps nothing of a block, and looks at each character a bounded number of times. A block
    that is never closed lasts to the end, as when an answer is cut off.
    """

    def __init__(self, left_out: LeftOut) -> None:
        self._left_out = left_out
        self._before = self._held = ""  # the last of what was decided, and what may be a marker
        self._closer: re.Pattern[str] | None = None  # of the open block
        self._has_met_reasoning = False

    def feed(self, piece: str, *, is_last: bool = False) -> str:
        text, place = self._before + self._held + piece, len(self._before)
        kept: list[str] = []
        while True:
            marker = (self._closer or _MARKER).search(text, place)
            end = marker.start() if marker else _decided_end(text, place, is_last=is_last)
            if self._closer is None:
                kept.append(text[place:end])
            if not marker or (marker.end() + _CONTEXT > len(text) and not is_last):
                self._before, self._held = text[max(0, end - _CONTEXT) : end], text[end:]
                return "".join(kept)
            self._pass(marker, kept)
            place = marker.end()

    def _pass(self, marker: re.Match[str], kept: list[str]) -> None:
        if self._closer is not None:
            self._closer = None
            return
        is_code = bool(marker["code"] or marker["fence"])
        if _is_mentioned(marker) or (marker["unopened"] and self._has_met_reasoning):
            kept.append(marker[0])
        elif marker["unopened"]:  # Some servers put the opening tag into the prompt.
            self._left_out.add("reasoning", marker[0])
            kept.clear()
        else:
            self._left_out.add("code" if is_code else "reasoning", marker[0])
            self._closer = _closer_of(marker)
            kept.append(" ")
        self._has_met_reasoning |= not is_code


def reasoning_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each stretch of reasoning that `BlockFilter` would leave out begins and ends."""
    place, has_met_reasoning = 0, False
    while marker := _MARKER.search(text, place):
        place = marker.end()
        if _is_mentioned(marker) or (marker["unopened"] and has_met_reasoning):
            continue
        if not marker["unopened"]:
            closer = _closer_of(marker).search(text, place)
            place = closer.end() if closer else len(text)
        if not (marker["code"] or marker["fence"]):
            has_met_reasoning = True
            yield 0 if marker["unopened"] else marker.start(), place


def _decided_end(text: str, start: int, *, is_last: bool) -> int:
    """Where the beginning of a marker may stand, which the next piece would complete."""
    unfinished = _UNFINISHED_MARKER.search(text, max(start, len(text) - _LONGEST_MARKER))
    return unfinished.start() if unfinished and not is_last else len(text)


def _is_mentioned(marker: re.Match[str]) -> bool:
    """As in "the <think> tag", or between backticks."""
    before = marker.string[max(0, marker.start() - _CONTEXT) : marker.start()]
    after = marker.string[marker.end() : marker.end() + _CONTEXT]
    is_quoted = before[-1:] == after[:1] and after[:1] in ("`", '"', "'")
    return is_quoted or bool(re.fullmatch(r"\w ", before) and re.match(r" [a-z]|[.,]", after))


def _closer_of(opener: re.Match[str]) -> re.Pattern[str]:
    if fence := opener["fence"]:  # One that a quote follows is in a string of the code.
        mark, length = fence[0], min(len(fence), _LONGEST_MARKER)
        return re.compile(f"(?<!{mark}){mark}{{{length},}}(?![{mark}\"'])")
    name = opener["reasoning"] or opener["details"] or opener["code"]
    return re.compile(f"</{name} ?>" if name else r"\[/THINK\]", re.IGNORECASE)
