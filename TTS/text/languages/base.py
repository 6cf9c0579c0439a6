"""What the rules ask of a language, and the answers that suit most."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from TTS.languages import base_code, codes_of
from TTS.text.rules.rule import Place, Rule, join

if TYPE_CHECKING:
    from TTS.text.cldr import LocaleData, Noun

ALONE = Place()  # for a number that agrees with nothing
LONGEST_NUMBER = 15  # digits: longer runs are codes, and are read one digit at a time
MANY = Decimal(100)  # a count that takes the plain plural, or the Slavic genitive plural


class Number(NamedTuple):
    """The digits on each side of the decimal mark, as they are written."""

    whole: str
    fraction: str = ""

    @property
    def value(self) -> Decimal:
        """What a noun agrees with, which the last digits decide."""
        whole = self.whole[-LONGEST_NUMBER:] or "0"
        return Decimal(f"{whole}.{self.fraction[:6]}" if self.fraction else whole)


class Language:
    """A subclass fills in the tables, and overrides the methods where its grammar differs.

    Methods take a `Place`, the text around the number, so that they can make it agree.
    In the three tables of abbreviations, a key in lower case matches any case.
    """

    has_grammar = True  # false where only CLDR's formats are known

    signs: Mapping[str, str] = {}  # the word for `&`, `+` and the like, and for `-` as a minus
    decimal_word = ""
    range_word = ""  # in 10-20
    ratio_word = ""  # in 3:1
    per_word = ""  # in $5/month
    and_word = ""  # in 1 1/2

    titles: Mapping[str, str] = {}  # lead to the next word; the dot of a key without one is free
    abbreviations: Mapping[str, str] = {}  # may end a sentence
    before_numbers: Mapping[str, str] = {}  # are abbreviations only before a number
    openers: frozenset[str] = frozenset()  # with a capital, these words begin a sentence
    numbered: frozenset[str] = frozenset()  # nouns that a number labels, such as "chapter"
    rulers: frozenset[str] = frozenset()  # names that a Roman numeral follows
    centuries: frozenset[str] = frozenset()  # nouns that a Roman numeral precedes
    after_pronoun: frozenset[str] = frozenset()  # words which show that "I" is no numeral

    # Patterns for the words which show that digits are read one by one.
    code_names = "code|pin"  # as in "your code is 4829"
    copulas = "="
    dialling = "tel"  # as in "call 555-1200"
    emergency_numbers: frozenset[str] = frozenset()  # only where they are said digit by digit

    operators: Mapping[str, str] = {}  # of program code, such as `!=`
    lettered: frozenset[str] = frozenset()  # words such as "D-Day", which are no stammer
    letter_names: Mapping[str, str] = {}  # for letters that would be taken for a word

    units: Mapping[str, str] = {}  # symbols beyond CLDR's, with CLDR's names for their units
    scales: Mapping[str, str] = {}  # abbreviations beyond CLDR's, with their powers of ten
    currencies: Mapping[str, str] = {}  # signs beyond CLDR's, with their ISO codes
    currency_word = 0  # which word of a name such as "dollar des États-Unis" people say
    cents: Mapping[str, str] = {}  # by currency, or `*` for the rest: "singular/plural"
    before_cents = " "
    names_cents = True  # false where 12.50 is just "twelve euros fifty"

    count_after_fraction = Decimal(1)  # the count whose form a unit takes after 1/2

    clock_words: frozenset[str] = frozenset()  # what may follow a time, such as "Uhr"
    before_month = ""  # a pattern for what stands between a day's digits and its month
    before_year = " "  # the same between the month and the year
    after_year = ""

    def __init__(self, name: str) -> None:
        self.name, self.code = name, base_code(name)
        self.num2words_name, self.locale_name = codes_of(name).num2words, codes_of(name).cldr

    @cached_property
    def cldr(self) -> "LocaleData":
        from TTS.text.cldr import LocaleData

        return LocaleData(self.locale_name, self.code)

    def number_rules(self) -> list[Rule]:
        """The language's own rules for digits. They come after dates, and before other numbers."""
        return []

    def word_rules(self) -> list[Rule]:
        """Its own rules for abbreviations and Roman numerals, which come before the tables."""
        return []

    def named_ranges(self) -> list[Rule]:
        """Its rules for a range of weekdays or of months."""
        return []

    def full_stop(self, place: Place, *, names_follow: bool = False) -> str:
        """A dot if the abbreviation here ends its sentence too.

        With `names_follow`, as after `U.S.`, a capital alone is no proof of that.
        """
        word = Place(after=place.after.lstrip(" \"'«»)(¿¡")).next_as_written
        if len(word) == 2 and word.isupper() and not place.after.isupper():
            return ""  # as in "Pennsylvania Ave. NW"
        begins = word[:1].isupper() and (not names_follow or word.lower() in self.openers)
        return "." if place.is_last or begins else ""

    def counts(self, place: Place) -> bool:
        """Whether the next word is surely a noun that the number counts."""
        return False

    def stammer(self, word: str, place: Place) -> str | None:
        """What is said for a false start of the word, or None if its letter is part of a name."""
        return ""

    def spell(self, number: int, kind: str = "cardinal", **grammar: object) -> str:
        from num2words import num2words

        return str(num2words(number, lang=self.num2words_name, to=kind, **grammar)).replace(",", "")

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        return self.spell(number)

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        return self.spell(number, "ordinal")

    def year(self, number: int) -> str:
        return self.cardinal(number)

    def bare_number(self, number: int, place: Place) -> str:
        """Digits with no separator, sign or unit, which may also be a year or a label."""
        return self.cardinal(number, place)

    @cached_property
    def _digit_names(self) -> list[str]:
        return [self.cardinal(digit) for digit in range(10)]

    def digits(self, digits: str) -> str:
        return " ".join(self._digit_names[int(digit)] for digit in digits)

    def integer(self, digits: str, place: Place = ALONE) -> str:
        if len(digits) > LONGEST_NUMBER or (digits.startswith("0") and len(digits) > 1):
            return self.digits(digits)
        return self.cardinal(int(digits), place)

    def decimals(self, digits: str) -> str:
        """Most languages read two decimals as one number."""
        return self.integer(digits) if len(digits) <= 2 else self.digits(digits)

    def number(self, number: Number, place: Place = ALONE) -> str:
        if not number.fraction:
            return self.integer(number.whole, place)
        whole = number.whole and self.integer(number.whole)
        return join(whole, self.decimal_word, self.decimals(number.fraction))

    def counted(self, number: Number, noun: "Noun", place: Place = ALONE) -> str:
        """A number and its noun, each in the form that the other asks for."""
        name = noun(number.value)
        words = self.number(number, place.followed_by(name))
        return name.replace("{0}", words) if "{0}" in name else f"{words} {name}"

    def millions_of(self, millions: str, noun: str) -> str:
        return f"{millions} {noun}"

    def forms(self, forms: str) -> "Noun":
        """A noun from "singular/plural", or from the Slavic "one/few/many"."""
        names = forms.split("/")
        by_category = dict(zip(("one", "few"), names, strict=False))
        return lambda count: by_category.get(self.cldr.plural(count), names[-1])

    def short_currency(self, name: str) -> str:
        return name.split()[self.currency_word].lower()

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        raise NotImplementedError

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        return join(
            self.cardinal(whole), self.and_word, self.fraction(numerator, denominator, ALONE)
        )

    def time(self, hour: int, minute: int, place: Place) -> str:
        raise NotImplementedError

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        return join(self.day(day), self.cldr.month(month), self.year(year) if year else "")

    def day(self, day: int) -> str:
        return self.cardinal(day)

    def roman(self, number: int, place: Place) -> str:
        return self.cardinal(number)

    def cut_short(self, number: int) -> str:
        """Minutes, or the last two digits of a year, with a leading zero spoken."""
        return self.integer(f"{number:02}")


def ending(words: str, old: str, new: str) -> str:
    """Replace the pattern `old` where it ends the words."""
    return re.sub(f"(?:{old})$", new, words)
