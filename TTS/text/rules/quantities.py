"""Numbers, and the signs, money and units that go with them."""

import re
import unicodedata
from decimal import Decimal
from functools import partial

from TTS.text.cldr import CURRENCY_CODES, Noun
from TTS.text.languages.base import ALONE, LONGEST_NUMBER, MANY, Language, Number
from TTS.text.rules.rule import HIDDEN, LETTER, Match, Place, Rule, any_of, join

VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_DENOMINATORS = {*range(2, 11), 12, 16, 32, 64, 100}  # so 9/11 and 20/21 are no fractions
_ONE_LETTER_UNITS = set("mghlLstVWмгчлтВ")  # other single letters are more often words or labels
_ALSO_WORDS = {"ha", "mi", "W", "В"}  # "nel 2020 ha vinto" has no hectares
_MONEY_SCALES = {"k": 3, "K": 3, "m": 6, "M": 6, "B": 9}
_END_OF_SYMBOL = rf"(?![\w²³]|['-]{LETTER})"
_NUMBER_BEFORE = re.compile(r"(?i)(?<![\d.,-])(\d[\d.,:]*)(?:%|°| ?[ap]\.?m\.?)? ?$")
_SUFFIXED_BEFORE = re.compile(rf"(?<![\w.,-])\d[\d.,]*( ?°?{LETTER}{{1,4}}) ?$")
_ORDINAL_SUFFIX = "st|nd|rd|th"
_BEFORE_DECADES = {"los", "años", "anos", "années", "anni", "die", "den", "de", "os", "les", "gli"}
_NUMBER_AFTER = re.compile(r" ?[$€£]?(\d[\d.,:]*)(?![\d.,:]|-\d)")


def number_pattern(language: Language) -> str:
    """The groups `whole` and `fraction`, with the locale's separators."""
    cldr = language.cldr
    if cldr.decimal_mark == ",":
        group, point = "[. ']", ","
    else:
        group, point = "[,']" if language.code == "en" else "[, '٬]", "[.٫]"
    middle = "2,3" if cldr.groups_by_hundreds else "3"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{{middle}}}){{0,5}}{group}\d{{3}}(?!\d)"
    without_zero = r"(?<![\w.])(?=\.\d)" if point != "," else "(?!)"
    # A mark that does not group thousands is a decimal mark, except in an English list: 1,2,3.
    mark = point if language.code == "en" else "[.,٫]"
    return rf"(?<!\d)(?P<whole>{grouped}|\d+|{without_zero})(?:{mark}(?P<fraction>\d+))?(?!\d)"


def parse_number(match: Match) -> Number:
    return Number(re.sub(r"\D", "", match["whole"]), match["fraction"] or "")


def _have_one_suffix(place: Place) -> bool:
    """Whether the numbers on both sides end alike, as in 5kg-10kg, $10k-$20k and 1st-3rd."""
    first = _SUFFIXED_BEFORE.search(place.before)
    if not first:
        return False
    suffix = _ORDINAL_SUFFIX if re.fullmatch(_ORDINAL_SUFFIX, first[1]) else first[1]
    return bool(re.match(rf" ?[$€£]?\d[\d.,]*(?:{suffix})(?![\w-])", place.after))


class Quantities:
    """The rules for one language. Each method reads what one pattern matches."""

    def __init__(self, language: Language) -> None:
        self._language, self._cldr = language, language.cldr
        self._number = number_pattern(language)
        self._signs = {**self._cldr.currency_signs, **language.currencies}
        self._units = {
            symbol.rstrip("."): unit
            for symbol, unit in {**self._cldr.unit_symbols, **language.units}.items()
            if len(symbol) > 1 or not symbol.isalpha() or symbol in _ONE_LETTER_UNITS
        }
        self._scales = {name: int(power) for name, power in language.scales.items()}
        for power in (3, 6, 9, 12) if language.has_grammar else ():
            names = [self._cldr.scale(power)(Decimal(count)) for count in ("1", "2", "5", "1.5")]
            names.append(self._cldr.scale(power, "short")(MANY).rstrip("."))
            self._scales |= {name: power for name in names if len(name) > 1 and " " not in name}

    def versions(self) -> list[Rule]:
        """They come before a language's own rules, which would take them for dates or ordinals."""
        rule = Rule(r"(?<![\d.])\d+(?:\.\d+){2,}", self._version)
        return [rule] if self._language.has_grammar else []

    def rules(self) -> list[Rule]:
        currency = rf"(?P<currency>{any_of([*self._signs, *CURRENCY_CODES])})"
        scale = rf"(?: ?(?P<scale>{any_of([*self._scales, *_MONEY_SCALES])})(?P<scale_dot>\.)?)?"
        worded_scale = rf"(?: ?(?P<scale>{any_of(self._scales)})(?P<scale_dot>\.)?)"
        amount = rf"{self._number}(?:[,.]--?(?!\w))?"  # 12,- is twelve and no cents
        unit = rf"(?P<space> ?)(?P<unit>{any_of(self._units).replace('°', '[°º] ?')})"
        rules = [Rule(r"-(?=[$€£]? ?\d|\.\d)|\+(?=\d)", self._sign)]
        price = Rule(rf"(?<!\w){currency} ?(?P<minus>-)?{amount}{scale}(?!\w)", self._money)
        if self._language.has_grammar:
            ends = rf"\d(?:[\d.,]{{0,18}}\d)?(?: ?{any_of([*self._scales, *_MONEY_SCALES])})?"
            rules = [
                Rule(
                    rf"(?<!\w)(?P<currency>{any_of(self._signs)}|{any_of(CURRENCY_CODES)}) ?"
                    rf"(?P<low>{ends})(?P<link> ?[-—] ?| {self._language.range_word} )"
                    rf"(?P<high>{ends})(?![\w%]|[.,:/-]\d)",
                    partial(self._money_range, price.pattern),
                ),
                Rule(r"(?<!-)[-—](?!-)|(?<=\d)~", self._dash),
                *rules,
                Rule(r"(?<=\d):(?=\d)", lambda *_: self._language.ratio_word),
                Rule(r"(?<=\d)(?: ?[x*] ?(?=\d)|x\b)", self._times),
                Rule(
                    rf"(?<![\d/.,])(?:(?P<whole>\d{{1,4}})(?:[ -]|(?=[{VULGAR_FRACTIONS}])))?"
                    rf"(?P<part>\d\d?[/⁄]\d{{1,3}}(?![\d/])|[{VULGAR_FRACTIONS}])"
                    rf"(?: ?(?P<unit>{any_of(self._units)}){_END_OF_SYMBOL}(?:\.(?= [a-z]))?)?",
                    self._fraction,
                ),
            ]
        if self._cldr.is_known:
            rules += [
                Rule(r"(?<![\d.,])(?P<whole>\d+)(?P<currency>€)(?P<fraction>\d\d)\b", self._money),
                price,
                Rule(rf"{amount}{scale} ?{currency}(?!\w)(?P<dot>\.)?", self._money),
                Rule(rf"{currency}(?<!{LETTER}){amount}", self._money),
                Rule(
                    rf"{self._number}(?:{worded_scale}(?= ))?{unit}{_END_OF_SYMBOL}(?P<dot>\.)?",
                    self._measure,
                ),
                Rule(rf"{self._number}{worded_scale}(?!\w)", self._scaled),
                Rule(rf"(?P<unit>%)(?P<space>){self._number}", self._measure),  # as in Turkish
                Rule(rf"(?<={HIDDEN})/({any_of(self._units)}){_END_OF_SYMBOL}", self._rate),
                Rule("[$€£¥₽₹]", self._lone_currency),
            ]
        return [*rules, Rule(self._number, self._plain)]

    def _version(self, match: Match, place: Place) -> str | None:
        if re.fullmatch(self._number, match[0]):
            return None  # the dots group thousands
        point = self._language.decimal_word if self._language.code == "en" else None
        parts = map(self._language.integer, match[0].split("."))
        return f" {point or self._language.signs['.']} ".join(parts)

    def _dash(self, match: Match, place: Place) -> str | None:
        """A range if it stands between two numbers, but not in a chain such as 1-2-3."""
        first, second = _NUMBER_BEFORE.search(place.before), _NUMBER_AFTER.match(place.after)
        spaced = place.before.endswith(" ")
        if not second or spaced != place.after.startswith(" "):
            return None
        if not first:
            return self._language.range_word if _have_one_suffix(place) else None
        if re.match(r"[\d., ]+=", place.after):
            return self._language.signs["-"]
        labelled = re.search(r"\b[a-z](\d+)$", place.before)
        if labelled and int(re.split(r"\D", second[1])[0]) < int(labelled[1]):
            return None  # a name such as x86-64
        if re.match(r"\d/\d", place.after) or first[1][0] == second[1][0] == "0":
            return None  # 1-1/2, or a code such as 06-012
        return self._language.range_word or None

    def _times(self, match: Match, place: Place) -> str | None:
        is_name = re.search(r"[A-Za-wyz]\d+$", place.before) and not place.after[:1].isdigit()
        return None if is_name else self._language.signs["×"]

    def _sign(self, match: Match, place: Place) -> str | None:
        if place.before[-1:] not in ' (["«»=:/' or place.after.startswith(" "):
            return None
        return self._language.signs.get(match[0])

    def _fraction(self, match: Match, place: Place) -> str | None:
        parts = re.split("[/⁄]", unicodedata.normalize("NFKC", match["part"]))
        numerator, denominator = map(int, parts)
        if not 0 < numerator < denominator or denominator not in _DENOMINATORS:
            return None
        unit = ""
        if match["unit"]:
            count = Decimal("2.5") if match["whole"] else self._language.count_after_fraction
            unit = self._cldr.unit(self._units[match["unit"]])(count)
            place = place.followed_by(unit)
        if match["whole"]:
            words = self._language.mixed_fraction(
                int(match["whole"]), numerator, denominator, place
            )
        else:
            words = self._language.fraction(numerator, denominator, place)
        return join(words, unit)

    def _amount(self, match: Match, noun: Noun | None, place: Place) -> str:
        """The number, with its scale if it has one, and the noun."""
        language, number = self._language, parse_number(match)
        scale = match.groupdict().get("scale")
        power = (self._scales.get(scale) or _MONEY_SCALES[scale]) if scale else 0
        if power == 3 and len(number.fraction) <= 3:
            thousands = number.whole + number.fraction.ljust(3, "0")
            number, power = Number(thousands.lstrip("0") or "0"), 0
        if not power:
            return language.counted(number, noun, place) if noun else language.number(number, place)
        millions = language.counted(number, self._cldr.scale(power), place)
        return language.millions_of(millions, noun(MANY)) if noun else millions

    def _closing(self, match: Match, place: Place, symbol: str) -> str:
        """The dot after a symbol stays only if it ends the sentence."""
        groups = match.groupdict()
        if not (groups.get("dot") or groups.get("scale_dot")) or not match[0].endswith("."):
            return ""
        if not symbol.isalpha() or place.after.startswith("."):
            return "."
        if symbol.isascii() and re.match(r" [\d$€£]", place.after):
            return "."  # before a number, only "руб. 50 коп." and its like go on
        nouns_follow = self._language.code == "de" and symbol.istitle()  # as in "5 Min. Pause"
        return self._language.full_stop(place, names_follow=nouns_follow)

    def _scaled(self, match: Match, place: Place) -> str:
        return self._amount(match, None, place) + self._closing(match, place, match["scale"])

    def _measure(self, match: Match, place: Place) -> str | None:
        symbol = re.sub("[°º] ?", "°", match["unit"])  # Some keyboards have only the ordinal sign.
        # English has a rule of its own for seconds, and other languages borrow its decades.
        may_be_decade = self._language.code == "en" or place.previous in _BEFORE_DECADES
        is_plural = symbol == "s" and (may_be_decade or len(match["whole"]) > 3)
        if (is_plural or symbol == "t") and not match["space"]:
            return None  # the 1960s, or a label such as 5t
        if place.before[-1:].isalpha() and symbol.isalpha() and place.before[-1] != "x":
            return None  # part of a name, such as A4h
        goes_on = place.next not in ("", "de", "di") and not match.groupdict().get("dot")
        if symbol in _ALSO_WORDS and goes_on and self._language.code in ("es", "it", "pl", "ru"):
            return None
        words = self._amount(match, self._cldr.unit(self._units[symbol]), place)
        return words + self._closing(match, place, symbol)

    def _money(self, match: Match, place: Place) -> str:
        language, number, groups = self._language, parse_number(match), match.groupdict()
        sign = match["currency"]
        code = self._signs.get(sign, sign)
        full_name = self._cldr.currency(code)

        def noun(count: Decimal) -> str:
            is_foreign_code = sign == code and sign not in language.currencies
            return (
                full_name(count) if is_foreign_code else language.short_currency(full_name(count))
            )

        cents = language.cents.get(code, language.cents.get("*"))
        is_price = 0 < len(number.fraction) <= 2 and len(number.whole) <= LONGEST_NUMBER
        if is_price and cents and not groups.get("scale"):
            words = self._price(number, noun, language.forms(cents), place)
        else:
            words = self._amount(match, noun, place)
        minus = language.signs.get("-", "-") if groups.get("minus") else ""
        last = sign if groups.get("dot") else groups.get("scale") or ""
        return join(minus, words) + self._closing(match, place, last)

    def _money_range(self, price: re.Pattern[str], match: Match, place: Place) -> str | None:
        """In $1,000-2,000 and $3-5 million, the currency is said once, at the end."""
        low, high = (price.fullmatch(match["currency"] + match[end]) for end in ("low", "high"))
        if not low or not high:
            return None
        rises = parse_number(low).value < parse_number(high).value or low["scale"] != high["scale"]
        # In "$5 to 10 people" the second number has a noun of its own.
        if not rises or (" " in match["link"] and self._language.counts(place)):
            return None
        has_cents = low["fraction"] and not (low["scale"] or high["scale"])
        first = self._money(low, ALONE) if has_cents else self._amount(low, None, ALONE)
        return join(first, self._language.range_word, self._money(high, place))

    def _rate(self, match: Match, place: Place) -> str | None:
        unit = self._cldr.unit(self._units[match[1]])(Decimal(1))
        return f"{self._language.per_word} {unit}" if self._language.per_word else None

    def _lone_currency(self, match: Match, place: Place) -> str | None:
        code = self._signs.get(match[0])
        return code and self._language.short_currency(self._cldr.currency(code)(MANY))

    def _price(self, number: Number, noun: Noun, cent: Noun, place: Place) -> str:
        language = self._language
        whole, cents = int(number.whole or 0), int(number.fraction.ljust(2, "0"))
        large = language.counted(Number(str(whole)), noun, place)
        if not cents:
            return large
        small = language.counted(Number(str(cents)), cent, place)
        if not whole:
            return small
        if not language.names_cents and cents >= 10:
            return f"{large} {language.cardinal(cents)}"
        return large + language.before_cents + small

    def _plain(self, match: Match, place: Place) -> str:
        language, number = self._language, parse_number(match)
        is_dotted = number.fraction and match[0][-len(number.fraction) - 1] == "."
        if is_dotted and language.has_grammar and self._cldr.decimal_mark != ".":
            point = language.signs["."]  # as in version 2.0
            return join(language.integer(number.whole), point, language.decimals(number.fraction))
        if match[0].isdecimal() and len(match[0]) <= 4 and not match[0].startswith("0"):
            return language.bare_number(int(match[0]), place)
        return language.number(number, place)
