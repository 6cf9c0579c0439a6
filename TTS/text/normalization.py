"""Text normalisation: writing out numbers, dates, abbreviations and signs as words.

Rules run in a fixed order, and each claims the stretches that it reads. Claimed text is hidden
from the patterns of later rules, but stays in the context that they see.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from TTS.text.languages import get_language
from TTS.text.languages.base import Language
from TTS.text.punctuation import plain_typography, tidy_unicode
from TTS.text.reading import Reading, Span
from TTS.text.rules.program_text import program_text_rules
from TTS.text.rules.rule import HIDDEN, Place, Rule
from TTS.text.rules.words import (
    Abbreviations,
    address_rules,
    letter_rules,
    sign_rules,
    stammer_rules,
)

Claim = tuple[int, Span]  # a span, and where it starts in the written text
Finder = Callable[[str, str], Iterator[Claim]]  # given the text and the language's code

_CONTEXT = 48  # characters on each side of a match that a rule sees

# Most sentences need no rule. These find that out quickly, and keep CLDR from being loaded.
_HAS_ADDRESS = re.compile(r"\.[a-z]{2}|://")
_HAS_NUMBER = re.compile(r"[\d¼-¾⅐-⅞]")
_HAS_LETTERS = re.compile(r"\.[^.]|[IVX](?![a-df-z'])")
_HAS_SIGN = re.compile(r"[&=@%×÷±§№°+<>#~/]")
_HAS_PROGRAM_TEXT = re.compile(r"[(\[{<>=](?<=\S.)|[<>=]=|::|&&|\|\||\.\w")
_HAS_NAMED_RANGE = re.compile(r"[-—] ?[A-Z][a-z]{2}")
_HAS_STAMMER = re.compile(r"(?i)-(?:(?<=\b(\w)-)\1|(?<=\b(\w\w)-)\2|(?<=\b(\w{3})-)\3)")
_MARKS_AS_SPACES = bytes.maketrans(b".,;:!?\"'()[]/-", b" " * 14)


def write_out(text: str, language: str) -> str:
    """The text as it is spoken, with its case and punctuation kept."""
    return " ".join(read(text, language).spoken.split())


def read(
    text: str | Sequence[str | Span],
    language: str,
    *,
    finders: Sequence[Finder] = (),
    keep_digits: bool = False,
) -> Reading:
    """Read one paragraph. Spans in `text`, and then what `finders` find, come before any rule.

    `keep_digits` leaves the digits of a language without rules for espeak-ng to read.
    """
    rules = _rules(language, keep_digits)
    paragraph = _Paragraph([text] if isinstance(text, str) else text, rules.language.code)
    for find in finders:
        paragraph.claim(list(find(paragraph.unclaimed, rules.language.code)))
    for rule in rules.needed_for(paragraph.text):
        paragraph.apply(rule)
    return paragraph.reading()


class _Rules:
    """A language's rules, in groups that are compiled when a text first needs them."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self._abbreviations = Abbreviations(language)
        self._first_words = {_words(key)[0] for key in self._abbreviations.keys}

    def needed_for(self, text: str) -> Iterator[Rule]:
        if _HAS_ADDRESS.search(text):
            yield from self._addresses
        if _HAS_PROGRAM_TEXT.search(text):
            yield from self._program_text
        if _HAS_STAMMER.search(text):
            yield from self._stammers
        if _HAS_NUMBER.search(text):
            yield from self._numbers
        if _HAS_NAMED_RANGE.search(text):
            yield from self._named_ranges
        has_letters = _HAS_LETTERS.search(text)
        has_abbreviation = not self._first_words.isdisjoint(_words(text))
        if has_letters or has_abbreviation:
            yield from self._own_words
        if has_abbreviation:
            yield self._tables
        if has_letters:
            yield from self._letters
        if _HAS_SIGN.search(text):
            yield from self._signs

    @cached_property
    def _addresses(self) -> list[Rule]:
        return address_rules(self.language)

    @cached_property
    def _program_text(self) -> list[Rule]:
        return program_text_rules(self.language)

    @cached_property
    def _stammers(self) -> list[Rule]:
        return stammer_rules(self.language)

    @cached_property
    def _named_ranges(self) -> list[Rule]:
        return self.language.named_ranges()

    @cached_property
    def _numbers(self) -> list[Rule]:
        from TTS.text.rules.codes import Codes
        from TTS.text.rules.dates import date_rules, time_rules
        from TTS.text.rules.quantities import Quantities

        language, quantities = self.language, Quantities(self.language)
        return [
            *date_rules(language),
            *Codes(language).rules(),
            *quantities.versions(),
            *language.number_rules(),
            *time_rules(language),
            *quantities.rules(),
        ]

    @cached_property
    def _own_words(self) -> list[Rule]:
        return self.language.word_rules()

    @cached_property
    def _tables(self) -> Rule:
        return self._abbreviations.rule()

    @cached_property
    def _letters(self) -> list[Rule]:
        return letter_rules(self.language)

    @cached_property
    def _signs(self) -> list[Rule]:
        return sign_rules(self.language)


@cache
def _rules(language: str, keep_digits: bool) -> _Rules:
    return _Rules(get_language(language, keep_digits))


def _words(text: str) -> list[bytes]:
    """The words in lower case. As bytes, this takes a fifth of a pattern's time."""
    return text.lower().encode().translate(_MARKS_AS_SPACES).split()


class _Paragraph:
    """A paragraph while it is being read. Its three texts have the same length.

    `_written` is the user's, `text` has plain typography, and `unclaimed` hides what has been read.
    """

    def __init__(self, parts: Sequence[str | Span], code: str) -> None:
        given, pieces, length = [], [], 0
        for part in parts:
            if isinstance(part, str):
                pieces.append(tidy_unicode(part))
            else:
                pieces.append(tidy_unicode(part.written) or " ")
                given.append((length, Span(pieces[-1], tidy_unicode(part.spoken), part.kind)))
            length += len(pieces[-1])
        self._written = "".join(pieces)
        self._plain = plain_typography(self._written)
        if code == "el":
            self._plain = self._plain.replace(";", "?")  # Greek's question mark
        self.text = self.unclaimed = _ascii_digits(self._plain)
        self._claims: list[Claim] = []
        self.claim(given)

    def apply(self, rule: Rule) -> None:
        claims = []
        for match in rule.pattern.finditer(self.unclaimed):
            start, end = match.span()
            before = self.text[max(0, start - _CONTEXT) : start]
            spoken = rule.read(match, Place(before, self.text[end : end + _CONTEXT]))
            if spoken is not None:
                as_written = self._plain[start:end] if spoken == match[0] else spoken
                claims.append((start, Span(match[0], as_written, "rule")))
        self.claim(claims)

    def claim(self, claims: list[Claim]) -> None:
        """The claims are in order, and do not overlap."""
        if not claims:
            return
        pieces, done = [], 0
        for start, span in claims:
            pieces += [self.unclaimed[done:start], HIDDEN * len(span.written)]
            done = start + len(span.written)
            self._claims.append((start, span._replace(written=self._written[start:done])))
        self.unclaimed = "".join([*pieces, self.unclaimed[done:]])

    def reading(self) -> Reading:
        spans, done = [], 0
        for start, span in sorted(self._claims):
            if start > done:
                spans.append(Span(self._written[done:start], self._plain[done:start], "plain"))
            done = start + len(span.written)
            # Words stay apart from what touched the digits, as in `B52` and `1,2,3`.
            before, after = spans[-1].spoken[-1:] if spans else "", self._plain[done : done + 1]
            touched = before.isalnum() or before in (",", ":", ";")
            spoken = " " * touched + span.spoken + " " * after.isalpha()
            spans.append(span._replace(spoken=spoken or " "))
        if done < len(self._written):
            spans.append(Span(self._written[done:], self._plain[done:], "plain"))
        return Reading(spans)


def _ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    return re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
