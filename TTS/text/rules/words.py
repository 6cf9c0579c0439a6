"""Addresses, abbreviations, initials, Roman numerals and signs."""

import re

from TTS.text.languages.base import Language
from TTS.text.rules.rule import HIDDEN, LETTER, Match, Place, Rule, any_of, join

# Endings that are also words, such as `it` and `no`, count only in an address that proves itself.
_DOMAINS = "com org net edu gov info io ai dev app co uk eu de fr nl pl ru pt br ch ca".split()
_ADDRESS = (
    r"(?<![\w@.+-])(?:"
    r"(?:https?://|www\.|[\w.+-]{1,64}@)[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}(?::\d{1,5})?"
    rf"|(?:[A-Za-z0-9-]{{2,63}}\.){{1,4}}(?:{'|'.join(_DOMAINS)}|pdf|txt|html|json|csv|py)\b"
    r")(?:/[\w./?=&%#~+-]{0,300}[\w/]|/)?"
)
_ROMAN = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
_ALSO_LETTERS = {"I", "V", "X", "L", "IV", "XL", "XXX", "LI", "LV", "LX", "VI", "XI", "LIV"}
ROMAN_NUMERAL = rf"(?<![\w'-])(?P<roman>{_ROMAN})"


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def address_rules(language: Language) -> list[Rule]:
    def read(match: Match, place: Place) -> str:
        words = []
        for part in re.findall(rf"{LETTER}+|\d+|.", re.sub("^https?://|/$", "", match[0])):
            if part.isdecimal():
                words.append(language.digits(part))
            elif part.isalpha():
                is_spelt = not re.search("(?i)[aeiouy]", part) and part.isascii()
                words.append(" ".join(part.upper()) if is_spelt else part)
            elif part != "-":
                words.append(language.signs.get(part, ""))
        return join(*words)

    return [Rule(_ADDRESS, read)] if language.has_grammar else []


class Abbreviations:
    """Reads a language's three tables of abbreviations."""

    def __init__(self, language: Language) -> None:
        self._language = language
        tables = (language.titles, language.abbreviations, language.before_numbers)
        self._titles, self._general, self._before_numbers = (
            {key.replace(" ", ""): words for key, words in table.items()} for table in tables
        )
        self.keys = [key for table in tables for key in table]

    def rule(self) -> Rule:
        # There may be a space after an inner dot, as in `z. B.`, and a dot after a bare key.
        choices = re.sub(r"\\\.(?:\\ )?(?![|)])", r"\\. ?", any_of(self.keys))
        return Rule(
            rf"(?<![\w'])(?<!\b{LETTER}\.)(?i:{choices})(?:(?<=[./])|(?![\w'])\.?)", self._read
        )

    def _read(self, match: Match, place: Place) -> str | None:
        written, language = match[0].replace(" ", ""), self._language
        exact = [written, written.rstrip(".")]
        # Capitals without a dot are another abbreviation, as in DR Congo.
        is_acronym = written.isupper() and "." not in written and not place.after.isupper()
        follows_name = place.after.lstrip(" -")[:1].isupper()
        are_initials = follows_name and re.fullmatch(r"(?:[A-Z]\.){2,}", written)
        any_case = [] if is_acronym or are_initials else [key.lower() for key in exact]
        if re.match(r" ?\d", place.after):
            for key in (*exact, *any_case):
                if key in self._before_numbers:
                    return self._before_numbers[key]
        if written[0].isupper() and len(written) == 2 and re.search(r"\b[A-Z]\. ?$", place.before):
            return None  # one of several initials
        for key in (*exact, *any_case):
            if key in self._titles and (key.islower() or follows_name):
                return self._titles[key] + "." * (place.is_last and written.endswith("."))
            if key in self._general:
                dot = language.full_stop(place) if written.endswith(".") else ""
                return self._general[key] + dot
        return None


def letter_rules(language: Language) -> list[Rule]:
    """Roman numerals, and the dots of `U.S.` and of initials."""

    def roman(match: Match, place: Place) -> str | None:
        numeral = match["roman"]
        is_announced = place.previous in language.numbered or place.previous in language.rulers
        if numeral == "I" and language.code == "en":
            # "the part I like" has no capital, and "told Henry I was" goes on with a verb.
            has_capital = is_announced and not place.before.split()[-1].islower()
            is_announced = has_capital and place.next not in language.after_pronoun
        if numeral == "L" or (len(numeral) == 1 and re.match(r"\. ?[A-Z]\.", place.after)):
            return None
        if is_announced or place.next in language.centuries or numeral not in _ALSO_LETTERS:
            return language.roman(roman_value(numeral), place)
        return None

    def names(letters: str) -> str:
        return " ".join(language.letter_names.get(letter, letter) for letter in letters)

    def dotted(match: Match, place: Place) -> str:
        dot = language.full_stop(place, names_follow=True) if match[0].endswith(".") else ""
        return names(match[0].replace(".", "").upper()) + dot

    def initial(match: Match, place: Place) -> str | None:
        letter = match[1]
        if not letter.isupper():
            return None
        if re.match(rf" ?{LETTER}\.", place.after):
            return names(letter)
        earlier = place.before.split()
        is_pronoun = letter == "I" and earlier and not earlier[-1][0].isupper()
        return None if is_pronoun or language.full_stop(place, names_follow=True) else names(letter)

    cased_letter = "[A-Za-zÀ-ÖØ-öø-žΑ-ωА-я]"
    rules = [
        Rule(rf"(?<![\w.])(?:{cased_letter}\.){{1,8}}{cased_letter}(?!\w)\.?", dotted),
        Rule(rf"(?<![\w'°{HIDDEN}-])({cased_letter})\.(?= ?{LETTER})", initial),
    ]
    if language.has_grammar:
        rules.insert(0, Rule(rf"{ROMAN_NUMERAL}(?![\w']|-{LETTER}{{3}})", roman))
    return rules


def sign_rules(language: Language) -> list[Rule]:
    if not language.has_grammar:
        return []

    def slash(match: Match, place: Place) -> str:
        if re.search(r"\d $", place.before) and re.match(r" \d", place.after):
            return language.signs["÷"]
        is_rate = re.search(r"\d[ \w$€£]{0,8}$", place.before) and place.after[:1].islower()
        return language.per_word if is_rate and place.previous != language.and_word else " "

    def sign(match: Match, place: Place) -> str | None:
        return language.signs.get(match[0])

    # A plus before a Cyrillic vowel marks the stress, and `<` and `>` may be brackets.
    signs = r"[&=@%×÷±§№°]|\+(?![аеёиоуыэюяАЕЁИОУЫЭЮЯ])|(?<= )[<>](?= )"

    def before_number(match: Match, place: Place) -> str | None:
        return sign(match, place) if re.match(r" ?[$€£]?\d", place.after) else None

    return [Rule(signs, sign), Rule("[#~<>]", before_number), Rule("/", slash)]
