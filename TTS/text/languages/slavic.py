"""What Polish and Russian have in common: numbers and units take a case."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from TTS.text.languages.base import ALONE, LONGEST_NUMBER, MANY, Language, Number
from TTS.text.rules.rule import Match, Place, Rule

if TYPE_CHECKING:
    from TTS.text.cldr import Noun

# Nominative, genitive, dative, accusative, instrumental and prepositional (Polish: locative).
Case = Literal["n", "g", "d", "a", "i", "p"]
Gender = Literal["m", "f", "n"]

DIRECT = ("n", "a")  # the cases in which a number keeps its plain form
PART = Decimal("1.5")  # a count that takes the genitive singular

_START_OF_RANGE = re.compile(r"\d[\d,]* ?[-—] ?$")


def by_case(**prepositions: str) -> dict[str, Case]:
    """From each case's prepositions to each preposition's case."""
    cases: tuple[Case, ...] = ("g", "d", "a", "i", "p")
    return {word: case for case in cases for word in prepositions.get(case, "").split()}


class Slavic(Language):
    """The case is told from the noun's ending where that shows it, else from the preposition."""

    count_after_fraction = PART

    prepositions: Mapping[str, Case]
    plural_endings: Mapping[Case, str]  # patterns for the endings that only one case has
    from_word: str

    def number_rules(self) -> list[Rule]:
        span = r"(?<![\w.,:-])(\d{1,6}) ?[-—] ?(?=(\d{1,6})(?![\d:/]|-\d))"
        return [Rule(span, self._range)]

    def case(self, place: Place) -> Case:
        for case, pattern in self.plural_endings.items():
            if re.search(rf"\w\w(?:{pattern})$", place.next):
                return case
        if first := _START_OF_RANGE.search(place.before):
            return self.range_case(Place(place.before[: first.start()], place.after))
        return self.prepositions.get(place.previous, "n")

    def range_case(self, place: Place) -> Case:
        """The case of both ends of a range."""
        return self.prepositions.get(place.previous, "g")

    def counted(self, number: Number, noun: "Noun", place: Place = ALONE) -> str:
        case, name = self.case(place.without_noun()), noun(number.value)
        if number == Number("1", "5") and case == "g" and self.code == "ru":
            name = noun(MANY)  # "полутора" takes the plural
        if number.fraction:
            return f"{self.number(number, place.followed_by(name))} {name}"
        if len(number.whole) > LONGEST_NUMBER:
            return f"{self.number(number)} {name}"
        count = int(number.whole)
        words = self.declined(count, case, self.gender(noun(Decimal(1)).split()[0], 1))
        is_single = self.cldr.plural(number.value) == "one"
        if count and count % 1000 == 0:
            name = noun(MANY)  # after "thousand" and "million", whatever their own case
        elif case == "g":
            name = noun(PART if is_single else MANY)
        elif case != "n":
            name = self.oblique_noun(noun, case, name, is_single=is_single)
        return f"{words} {name}"

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        case = "n" if place.previous in self.numbered else self.case(place)
        return self.declined(number, case, self.gender(place.next, number, case))

    def declined(self, number: int, case: Case, gender: Gender) -> str:
        raise NotImplementedError

    def gender(self, noun: str, count: int, case: Case = "n") -> Gender:
        """Of a noun in the form that it has after this count."""
        raise NotImplementedError

    def oblique_noun(self, noun: "Noun", case: Case, nominative: str, *, is_single: bool) -> str:
        """A unit's name in a case for which CLDR has no form."""
        raise NotImplementedError

    def _range(self, match: Match, place: Place) -> str | None:
        first, last = int(match[1]), int(match[2])
        if first >= last or match[1].startswith("0"):
            return None
        if place.previous == self.from_word:
            return f"{self.declined(first, 'g', 'm')} {self.range_word}"
        if place.previous in self.prepositions:
            return self.declined(first, self.range_case(place), "m")
        return f"{self.from_word} {self.declined(first, 'g', 'm')} {self.range_word}"
