"""Digits that name something and count nothing: telephone numbers, codes and serial numbers."""

import re

from TTS.text.languages.base import Language
from TTS.text.rules.rule import LETTER, Match, Place, Rule, join

_TELEPHONES = (
    r"\+\d{1,3}(?:[ .-]\(?\d{1,4}\)?){2,6}\d{0,6}",
    r"\+\d{9,15}",
    r"\(\d{2,3}\) ?\d{4,5}-\d{4}",
    r"0\d{1,4}[ /-]\d{5,8}|0\d{2,4}(?:[ -]\d{2,4}){2,3}",
    r"(?:1-)?(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}",
    r"(?<!\d\.)\d{3}\.\d{3}\.\d{4}",
    r"1-8\d\d(?=-[A-Z]{2})",  # the start of one that is spelt, as in 1-800-FLOWERS
)
_SERIAL = r"(?<![\w.,-])(?=[A-Za-z-]{0,9}\d)[A-Za-z\d]{1,40}(?:-[A-Za-z\d]{1,40}){0,8}(?![\w-])"
_MIXED = re.compile(r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+(?:-[A-Za-z]+)?\d")
_FICTIONAL_EXCHANGE = 555
_WHOLE_TELEPHONE = 7  # digits
_LONG_CODE = 5  # digits: no year is this long, and a count of this size is mostly grouped


def telephone(language: Language, text: str) -> str:
    """Digit by digit, with a pause after each group."""
    groups = ", ".join(map(language.digits, re.findall(r"\d+", text)))
    return join(language.signs.get("+", "+") if text.startswith("+") else "", groups)


class Codes:
    """The rules for one language. Without a sign that digits are a code, they stay a number."""

    def __init__(self, language: Language) -> None:
        self._language = language
        name, copula = rf"\b(?:{language.code_names})\b", f"(?:{language.copulas})"
        self._named_here = re.compile(rf"(?i){name}\.?(?: {copula})?:? ?#?$")
        self._named_earlier = re.compile(rf"(?i){name}[^.!?;\d]*$")
        self._named_after = re.compile(rf"(?i) {copula}(?: \w+){{1,4}}? {name}")
        self._dialled = re.compile(
            rf"(?i)\b(?:{language.dialling})\.?(?: (?:{LETTER}+|\d{{3}},?)){{0,3}}:? $"
        )

    def rules(self) -> list[Rule]:
        if not self._language.has_grammar:
            return []
        return [
            Rule(
                rf"(?<![\w-])(?:{'|'.join(_TELEPHONES)})(?!\d|-(?![A-Z]{{2}}))",
                lambda match, _: telephone(self._language, match[0]),
            ),
            Rule(r"(?<![\w$€£.,-])(\d{3})-(\d{4})(?![\d-]|[.,]\d)", self._local_telephone),
            Rule(_SERIAL, self._serial),
            Rule(r"(?<![\w$€£.,/-])\d{3,15}(?:[ -]\d{3,6}){0,4}(?![\w%°/]|[.,:-]\d)", self._code),
        ]

    def _is_quantity(self, place: Place) -> bool:
        has_unit = place.next_as_written in self._language.cldr.unit_symbols
        return has_unit or self._language.counts(place) or bool(re.match(" ?[%$€£]", place.after))

    def _local_telephone(self, match: Match, place: Place) -> str | None:
        """555-1234 has the shape of the range 250-1250."""
        low, high = int(match[1]), int(match[2])
        is_dialled = self._dialled.search(place.before) or self._named_here.search(place.before)
        is_near_or_round = low != _FICTIONAL_EXCHANGE and (
            high <= 2 * low or low % 5 == high % 5 == 0
        )
        has_noun = self._is_quantity(place) or (place.next and self._language.code != "en")
        is_range = low < high and high >= 1000 and (is_near_or_round or has_noun)
        if is_range and (not is_dialled or self._is_quantity(place)):
            return None
        return telephone(self._language, match[0])

    def _code(self, match: Match, place: Place) -> str | None:
        digits = re.sub(r"\D", "", match[0])
        if digits in self._language.emergency_numbers:
            if self._dialled.search(place.before) and not self._is_quantity(place):
                return self._language.digits(digits)
            if digits == "911" and re.match(r"call|operator|dispatch|emergenc", place.next):
                return self._language.digits(digits)
        is_round = digits.endswith("00")
        if self._named_here.search(place.before):
            is_code = len(digits) > 3 or not is_round
        else:
            is_last = self._named_earlier.search(place.before) and not place.next
            is_named = is_last or self._named_after.match(place.after)
            is_code = (
                bool(is_named or self._is_dialled(match[0], place))
                and len(digits) >= _LONG_CODE
                and not is_round
            )
        if not is_code or self._is_quantity(place):
            return None
        return telephone(self._language, match[0])

    def _is_dialled(self, text: str, place: Place) -> bool:
        """A short number must follow the verb at once, unlike in "call volume hit 48213"."""
        verb = self._dialled.search(place.before)
        if not verb or not text.isdecimal():
            return False
        return len(text) >= _WHOLE_TELEPHONE or len(verb[0].split()) == 1

    def _serial(self, match: Match, place: Place) -> str | None:
        """Letters and digits that take turns, as in A7x-92Q, or a label with a long number."""
        text, letters = match[0], re.findall("[A-Za-z]+", match[0])
        if any(len(run) > 3 and not re.fullmatch("(?i)[a-f]+", run) for run in letters):
            return None  # It holds a word.
        if text[0].isdigit():  # Sizes and times, such as 3x5cm and 1h30m, take turns too.
            units = self._language.cldr.unit_symbols
            has_label = any(
                run.isupper() and run not in (*units, "X", "AM", "PM") for run in letters
            )
            is_hexadecimal = bool(re.fullmatch(r"[\da-f-]{7,}|0x[\dA-Fa-f]+", text))
            is_serial = bool(_MIXED.search(text)) and (has_label or is_hexadecimal)
        else:
            takes_turns = bool(_MIXED.search(text)) and len(re.findall(r"\d+", text)) > 1
            is_currency = letters[0] in self._language.cldr.currency_signs.values()
            is_label = letters[0].isupper() and not is_currency
            is_serial = takes_turns or (is_label and bool(re.search(rf"\d{{{_LONG_CODE}}}", text)))
        if not is_serial or (len(text) < _LONG_CODE and not text.startswith("0x")):
            return None
        return ", ".join(" ".join(map(self._name, group.upper())) for group in text.split("-"))

    def _name(self, character: str) -> str:
        if character.isdigit():
            return self._language.digits(character)
        return self._language.letter_names.get(character, character)
