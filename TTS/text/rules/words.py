"""Addresses, abbreviations, initials, Roman numerals, stammers and signs."""

import re
from decimal import Decimal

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
_VOWEL = "(?i)[aeiouyà-æè-ïò-öù-üąęаеёиоуыэюя]"
_ROMAN = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_PERIODS = "second minute hour day week month year".split()
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
_ALSO_LETTERS = {"I", "V", "X", "L", "IV", "XL", "XXX", "LI", "LV", "LX", "VI", "XI", "LIV"}
_AFTER_FIRST_PART = {
    "of",
    "and",
    "to",
    "in",
    "is",
    "has",
    "contains",
    "covers",
}  # no pronoun's verbs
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

    def _has_number(self, key: str, place: Place) -> bool:
        """A Roman numeral counts after a word such as "Vol.", but "No. I" begins a sentence."""
        if re.match(r" ?\d", place.after):
            return True
        roman = re.match(rf" {ROMAN_NUMERAL}(?![\w'])", place.after)
        if not roman or not roman["roman"]:
            return False
        is_label = self._before_numbers[key].lower() in self._language.numbered
        if roman["roman"] == "I" and self._language.code == "en":
            following = Place(after=place.after[roman.end() :]).next
            return is_label and (not following or following in _AFTER_FIRST_PART)
        return is_label or roman["roman"] not in _ALSO_LETTERS

    def _read(self, match: Match, place: Place) -> str | None:
        written, language = match[0].replace(" ", ""), self._language
        exact = [written, written.rstrip(".")]
        # Capitals without a dot are another abbreviation, as in DR Congo.
        is_acronym = written.isupper() and "." not in written and not place.after.isupper()
        follows_name = place.after.lstrip(" -")[:1].isupper()
        are_initials = follows_name and re.fullmatch(r"(?:[A-Z]\.){2,}", written)
        any_case = [] if is_acronym or are_initials else [key.lower() for key in exact]
        for key in (*exact, *any_case):
            if key in self._before_numbers and self._has_number(key, place):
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
    labels = {key.lower(): label.lower() for key, label in language.before_numbers.items()}

    def roman(match: Match, place: Place) -> str | None:
        numeral = match["roman"]
        is_announced = place.previous in language.numbered or place.previous in language.rulers
        if label := labels.get(place.previous):
            is_first = numeral != "I" or not place.next or place.next in _AFTER_FIRST_PART
            is_announced = label in language.numbered and (is_first or language.code != "en")
        elif numeral == "I" and language.code == "en":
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


def stammer_rules(language: Language) -> list[Rule]:
    """`W-wait`, `b-b-but` and `Th-that`, whose false starts espeak-ng would spell."""

    def read(match: Match, place: Place) -> str | None:
        start, word = match["start"], match["word"]
        if (len(word) == len(start) and word != "I") or (
            len(start) > 1 and re.search(_VOWEL, start)
        ):
            return None  # a pair as in fr-FR, or a prefix as in "re-read"
        if f"{start}-{word}".lower() in language.lettered:
            return None
        opens_clause = not re.search(r"\w $", place.before)
        is_name = word[0].isupper() and word.split("'")[0] != "I"
        is_called = opens_clause and re.match("[?!,…]|[.]{3}", place.after)
        is_sure = start.islower() or start == "I" or (is_called if is_name else opens_clause)
        repeats = match[0].count("-")
        sound = language.stammer(word, Place() if repeats > 1 else place)
        if sound is None or not (is_sure or repeats > 1):
            return None
        return join(*[sound] * repeats, word)

    starts = rf"(?<![\w'-])(?P<start>{LETTER}{{1,3}})-(?:(?P=start)-){{0,5}}(?=(?P=start))"
    rule = Rule(rf"(?i){starts}(?P<word>{LETTER}+(?:'{LETTER}+)?)(?![\w-])", read)
    return [rule] if language.has_grammar else []


def sign_rules(language: Language) -> list[Rule]:
    if not language.has_grammar:
        return []

    def slash(match: Match, place: Place) -> str:
        if re.search(r"\d $", place.before) and re.match(r" \d", place.after):
            return language.signs["÷"]
        amount = re.search(rf"\d ?([$€£%]|{LETTER}{{0,12}})$", place.before)
        is_rate = amount and place.after[:1].islower() and is_per(amount[1], place)
        return language.per_word if is_rate else " "

    def is_per(counted: str, place: Place) -> bool:
        """As in "$5/seat", "5 mg/dose" and "3 times/week", but not in "2 yes/no questions"."""
        cldr = language.cldr
        if not counted.isalpha() or counted in (*cldr.unit_symbols, *language.currencies):
            return True
        periods = (cldr.unit(f"duration-{period}")(Decimal(1)).lower() for period in _PERIODS)
        if place.next in periods or place.next in cldr.unit_symbols:
            return True
        return language.counts(Place(after=counted)) and not language.counts(place)

    def sign(match: Match, place: Place) -> str | None:
        return language.signs.get(match[0])

    # A plus before a Cyrillic vowel marks the stress, and `<` and `>` may be brackets.
    signs = r"[&=@%×÷±§№°]|\+(?![аеёиоуыэюяАЕЁИОУЫЭЮЯ])|(?<= )[<>](?= )"

    def before_number(match: Match, place: Place) -> str | None:
        return sign(match, place) if re.match(r" ?[$€£]?\d", place.after) else None

    return [Rule(signs, sign), Rule("[#~<>]", before_number), Rule("/", slash)]
