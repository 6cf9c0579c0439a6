"""A text as it is written, side by side with how it is spoken."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

# `plain` is spoken as written, letter for letter. `rule` was written out by the language's rules.
# `words` and `phonemes` were given by the user, in a lexicon or in markup.
Kind = Literal["plain", "rule", "words", "phonemes"]


class Span(NamedTuple):
    """A stretch of text, and what is said for it."""

    written: str
    spoken: str
    kind: Kind

    @classmethod
    def of_words(cls, written: str, spoken: str) -> "Span":
        return cls(written, spoken, "words")

    @classmethod
    def of_phonemes(cls, written: str, ipa: str) -> "Span":
        return cls(written, ipa, "phonemes")


class Reading:
    """The spans of a text. It is cut by places in the spoken text, and the written one follows."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = list(spans)

    @cached_property
    def _starts(self) -> list[int]:
        """Where each span starts in the spoken text, and where the last one ends."""
        return [0, *accumulate(len(span.spoken) for span in self.spans)]

    @property
    def written(self) -> str:
        return " ".join("".join(span.written for span in self.spans).split())

    @property
    def spoken(self) -> str:
        return "".join(span.spoken for span in self.spans)

    def cut(self, ends: Iterable[int]) -> list["Reading"]:
        """The pieces before, between and after these places, but for empty ones."""
        places = [0, *ends, self._starts[-1]]
        pieces = (self._between(a, b) for a, b in pairwise(places) if a < b)
        return [piece for piece in pieces if piece.written or piece.spoken.strip()]

    def words(self) -> list["Reading"]:
        """Cut at the written spaces. What was read as a whole, such as `10 km`, stays whole."""
        return self.cut(
            start + space.end()
            for span, start in zip(self.spans, self._starts, strict=False)
            if span.kind == "plain"
            for space in re.finditer(r"\s+", span.spoken)
        )

    def is_small_letter(self, place: int) -> bool:
        """Whether what is spoken from here on was written with one. `Mr.` and `5` were not."""
        index = bisect_right(self._starts, place) - 1
        if index >= len(self.spans):
            return False
        span, offset = self.spans[index], place - self._starts[index]
        text = span.spoken[offset : offset + 2] if offset else span.written[:2]
        return text.lstrip()[:1].islower()

    def rewritten_ranges(self) -> list[tuple[int, int]]:
        """Where the spoken text holds something that was read as a whole."""
        ranges = zip(self.spans, self._starts, self._starts[1:], strict=False)
        return [(start, end) for span, start, end in ranges if span.kind != "plain"]

    def _between(self, start: int, end: int) -> "Reading":
        spans = []
        for index in range(bisect_right(self._starts, start) - 1, len(self.spans)):
            span, offset = self.spans[index], self._starts[index]
            if offset >= end:
                break
            part = slice(max(0, start - offset), end - offset)
            spoken = span.spoken[part]
            if span.kind == "plain":
                span = Span(span.written[part], spoken, "plain")
            elif spoken != span.spoken:
                # Half of a number cannot be written in digits, so it is shown as it is spoken.
                span = Span(spoken, spoken, span.kind)
            spans.append(span)
        return Reading(spans)
