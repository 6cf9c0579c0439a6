"""What French, Spanish, Italian and Portuguese have in common."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from TTS.text.languages.base import ALONE, Language, Number
from TTS.text.rules.rule import Match, Place, Rule, join, words

if TYPE_CHECKING:
    from TTS.text.cldr import Noun

# After an article or before these nouns, a degree sign stands for the ordinal sign.
_ARTICLES = words("il al del nel dal sul el o no do ao le au du un um suo mio su mi seu meu")
_RANKED = words("posto piano anno grado lugar piso año andar ano étage")


class Romance(Language):
    """Numbers agree in gender with the noun after them, which is told from its ending."""

    feminine: str  # a pattern that the end of a feminine noun matches
    masculine: frozenset[str]  # singular nouns that match it all the same
    no_nouns: frozenset[str]  # words that follow a number without being counted
    queens: frozenset[str]
    million_ending: str  # a pattern for the end of "million" and "billion", and their plurals
    of_word = "de"
    parts: Mapping[str, str]  # by denominator, where it is not the ordinal: "singular/plural"
    last_roman_ordinal = 10  # a higher Roman numeral is read as a cardinal

    def number_rules(self) -> list[Rule]:
        return [
            Rule(r"(?<![\d.,])(\d{1,4})\.?([ºª]|°(?= [^\W\d]{2}))(s?)(?![CF]\b)", self._marked),
            Rule(r"(?<![\d.,])(\d{1,3})[. ]000[. ]000 ([^\W\d]{3,20}[sie])\b", self._millions),
        ]

    def counts(self, place: Place) -> bool:
        """Whether a noun follows."""
        return (
            bool(place.next)
            and place.next not in self.no_nouns
            and place.previous not in self.numbered
        )

    def bare_number(self, number: int, place: Place) -> str:
        """A word in the singular is not what a larger number counts: it may follow a year."""
        return self.cardinal(
            number, place if number == 1 or place.next.endswith(("s", "x")) else ALONE
        )

    def is_feminine(self, place: Place) -> bool:
        noun = place.next
        is_exception = not self.masculine.isdisjoint((noun, noun.removesuffix("s")))
        return self.counts(place) and not is_exception and bool(re.search(self.feminine, noun))

    def gendered_ordinal(self, number: int, *, feminine: bool) -> str:
        words = self.spell(number, "ordinal")
        return re.sub(r"o\b", "a", words) if feminine else words

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        return self.gendered_ordinal(number, feminine=self.is_feminine(place))

    def counted(self, number: Number, noun: "Noun", place: Place = ALONE) -> str:
        name = noun(number.value)
        words = self.number(number, place.followed_by(name))
        if re.search(f"{self.million_ending}$", words):
            return self.millions_of(words, name)
        return f"{words} {name}"

    def millions_of(self, millions: str, noun: str) -> str:
        return f"{millions} {self.of_word} {noun}"

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        ordinal = self.ordinal(denominator)
        one, many = self.parts.get(str(denominator), f"{ordinal}/{self.plural(ordinal)}").split("/")
        if denominator == 2 and self.counts(place):
            return self.half(feminine=self.is_feminine(place))
        count = self.cardinal(numerator, ALONE.followed_by(self.parts["2"]))
        of_word = self.of_word if self.counts(place) else ""
        return join(count, one if numerator == 1 else many, of_word)

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        if denominator == 2:
            return join(self.cardinal(whole), self.and_word, self.parts["2"].split("/")[0])
        return super().mixed_fraction(whole, numerator, denominator, place)

    def half(self, *, feminine: bool) -> str:
        word = self.parts["2"].split("/")[0]
        return word[:-1] + "a" if feminine else word

    def plural(self, ordinal: str) -> str:
        return f"{ordinal}s"

    def roman(self, number: int, place: Place) -> str:
        if number > self.last_roman_ordinal:
            return self.cardinal(number)
        if place.previous in self.rulers or place.previous in self.numbered:
            return self.gendered_ordinal(number, feminine=place.previous in self.queens)
        return self.ordinal(number, place)

    def _millions(self, match: Match, place: Place) -> str | None:
        """Whole millions take "of" before their noun."""
        if not self.counts(place.followed_by(match[2])):
            return None
        return self.millions_of(self.cardinal(int(match[1]) * 10**6), match[2])

    def _marked(self, match: Match, place: Place) -> str | None:
        """`1º` and `2.ª`. People also type the degree sign for the first, and the reverse."""
        if match[2] != "ª" and re.match(r" ?[CF]\b", place.after):
            return None
        is_announced = place.previous in _ARTICLES or place.next in _RANKED
        if match[2] == "°" and not (is_announced and self.counts(place)):
            return None
        number = int(match[1])
        if match[2] == "ª" or match[3]:
            return self.gendered_ordinal(number, feminine=match[2] == "ª") + match[3]
        return self.ordinal(number, ALONE if self.is_feminine(place) else place)
