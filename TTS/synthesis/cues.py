"""Cutting speech into subtitle cues that can be read: not too wide, too tall or too brief."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import regex

LINE_LENGTH = 42  # characters; a cue has at most two lines
SHORTEST_SECONDS = 0.7

_SPARE_SECONDS = 0.002  # so that rounding to milliseconds leaves no cue under the shortest
_UNSPACED = r"[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}]"
# What stays on one line, with the space after it: a sign of a script that has no spaces, or a word.
_UNBROKEN = regex.compile(
    rf"(?:{_UNSPACED}[\p{{M}}\p{{P}}]{{0,4}}"
    rf"|(?:(?!{_UNSPACED})\S){{1,{LINE_LENGTH - 2}}}(?!\p{{M}})(?: [!?:;»](?!\S))?|\S) ?"
)
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}\p{Dash}…]\p{P}* ?$")
_SHORT_WORD = regex.compile(r"(?<!\S)\p{L}{1,3} $")  # most belong to the word that follows

# The costs of a way to cut are in characters by which its parts are uneven.
_MID_CLAUSE_COST, _SHORT_WORD_COST, _CUE_COST, _BRIEF_CUE_COST = 20, 15, 40, 1000


class Caption(NamedTuple):
    text: str
    start: float  # seconds
    end: float


def in_lines(text: str) -> list[str] | None:
    """One line, or two that are about even and part at a clause. None if two do not hold it."""
    if len(text) <= LINE_LENGTH:
        return [text]
    ways = [
        (abs(len(text) - 2 * place) + _cost_of_cut(text, place), place)
        for place in _places_to_cut(text)
        if max(len(text[:place].rstrip()), len(text) - place) <= LINE_LENGTH
    ]
    if not ways:
        return None
    _, place = min(ways)
    return [text[:place].rstrip(), text[place:]]


def cut_to_fit(piece: Caption, words: Callable[[], Iterable[Caption]]) -> list[Caption]:
    """Captions of at most two lines each. The words are timed only if the piece must be cut."""
    text = " ".join(piece.text.split())
    if in_lines(text):
        return [piece._replace(text=text)]
    places = [0, *_places_to_cut(text)]
    times = [piece.start, *_times_of(places[1:-1], text, list(words())), piece.end]
    costs, previous = [0.0], [0]  # of the best way to reach each place
    for last in range(1, len(places)):
        best = (math.inf, 0)
        for first in reversed(range(last)):
            part = text[places[first] : places[last]].rstrip()
            if not in_lines(part):
                break
            # A square, so that even parts cost least.
            cost = costs[first] + _CUE_COST + len(part) ** 2 / (2 * LINE_LENGTH)
            cost += _BRIEF_CUE_COST * (times[last] - times[first] < SHORTEST_SECONDS)
            best = min(best, (cost, first))
        costs.append(best[0] + _cost_of_cut(text, places[last]))
        previous.append(best[1])
    chosen = [len(places) - 1]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    return [
        Caption(text[places[first] : places[last]].rstrip(), times[first], times[last])
        for first, last in pairwise(reversed(chosen))
    ]


def _places_to_cut(text: str) -> list[int]:
    return [found.end() for found in _UNBROKEN.finditer(text)]


def _cost_of_cut(text: str, place: int) -> int:
    ending = text[max(0, place - 6) : place]
    if _CLAUSE_END.search(ending):
        return 0
    return _MID_CLAUSE_COST + _SHORT_WORD_COST * bool(_SHORT_WORD.search(ending))


def _times_of(places: list[int], text: str, words: list[Caption]) -> list[float]:
    """When the speech reaches each place. Spaces do not count, since the words have none."""
    signs_before = list(accumulate((sign != " " for sign in text), initial=0))
    word_places = list(accumulate((len(word.text) for word in words), initial=0))
    word_times = [*(word.start for word in words), words[-1].end]
    return np.interp([signs_before[place] for place in places], word_places, word_times).tolist()


class Pacer:
    """Keeps each cue in sight for `SHORTEST_SECONDS`, holding back only the last two.

    A brief cue stays on through the pause after it. Where that is not enough, it joins a
    neighbour, or else begins early in the pause before it.
    """

    def __init__(self) -> None:
        self._held: list[Caption] = []

    def add(self, captions: Iterable[Caption]) -> Iterator[Caption]:
        """Yields the cues that can no longer change."""
        for caption in captions:
            is_brief = self._held and caption.start < _earliest_end(self._held[-1])
            if is_brief and (both := _joined(self._held[-1], caption)):
                self._held[-1] = both
                continue
            self._lengthen_last(until=caption.start)
            yield from self._held[:-1]
            self._held = [*self._held[-1:], caption]

    def finish(self, audio_seconds: float) -> list[Caption]:
        self._lengthen_last(until=audio_seconds)
        return self._held

    def _lengthen_last(self, until: float) -> None:
        if not self._held:
            return
        *earlier, last = self._held
        lacking = _earliest_end(last) - until
        last = last._replace(end=max(last.end, min(until, _earliest_end(last))))
        if lacking <= 0:
            self._held = [*earlier, last]
        elif earlier and (both := _joined(earlier[0], last)):
            self._held = [both]
        else:
            start = max(last.start - lacking, earlier[0].end if earlier else 0)
            self._held = [*earlier, last._replace(start=start)]


def _earliest_end(caption: Caption) -> float:
    return caption.start + SHORTEST_SECONDS + _SPARE_SECONDS


def _joined(first: Caption, second: Caption) -> Caption | None:
    text = f"{first.text} {second.text}"
    is_near = second.start - first.end < SHORTEST_SECONDS
    return Caption(text, first.start, second.end) if is_near and in_lines(text) else None
