"""What a rule for writing out is, and what it can see."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

Match = re.Match[str]
LETTER = r"[^\W\d_]"
HIDDEN = "\ufffc"  # what a pattern sees in place of each character that an earlier rule has read

_NEXT_WORD = re.compile(rf" ?({LETTER}+)")


class Place(NamedTuple):
    """The written text on each side of a match, from which a language tells case and gender."""

    before: str = ""
    after: str = ""

    def word_before(self, distance: int = 1) -> str:
        """In lower case, with any mark that follows it. A sign before a number is passed over."""
        words = self.before.rstrip("-+~$€£ ").split()
        return words[-distance].lstrip("(\"'«»").lower() if len(words) >= distance else ""

    @property
    def previous(self) -> str:
        return self.word_before(1)

    @property
    def next_as_written(self) -> str:
        """Empty if a mark or a number comes first."""
        word = _NEXT_WORD.match(self.after)
        return word[1] if word else ""

    @property
    def next(self) -> str:
        return self.next_as_written.lower()

    @property
    def is_last(self) -> bool:
        return not self.after.strip(" \"'«»)]")

    def without_noun(self) -> "Place":
        """For a match that holds its own noun: hides the next word, unless it is a preposition."""
        return self if len(self.next) <= 2 else Place(self.before)

    def followed_by(self, noun: str) -> "Place":
        return Place(self.before, f" {noun}")


class Rule:
    """A pattern, and a function that gives the words for a match, or None to leave it alone."""

    def __init__(self, pattern: str, read: Callable[[Match, Place], str | None]) -> None:
        self.pattern, self.read = re.compile(pattern), read


def any_of(choices: Iterable[str]) -> str:
    """A pattern for these strings, which tries the longest first."""
    ordered = sorted(set(choices), key=lambda choice: (-len(choice), choice))
    return f"(?:{'|'.join(map(re.escape, ordered)) or '(?!)'})"


def table(pairs: str) -> dict[str, str]:
    """`"a=b, c=d"` as a dictionary, which keeps a language's lists short enough to read."""
    return dict(pair.strip().split("=") for pair in pairs.split(","))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def join(*parts: str | None) -> str:
    return " ".join(part for part in parts if part)
