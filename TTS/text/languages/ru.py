"""Russian."""

import re
from decimal import Decimal
from typing import TYPE_CHECKING

from TTS.text.languages.base import ALONE, MANY, Number, ending
from TTS.text.languages.slavic import DIRECT, PART, Case, Gender, Slavic, by_case
from TTS.text.rules.rule import Match, Place, Rule, join, table, words
from TTS.text.rules.words import ROMAN_NUMERAL, roman_value

if TYPE_CHECKING:
    from TTS.text.cldr import Noun

_YEAR: dict[Case, str] = {"n": "год", "g": "года", "d": "году", "i": "годом", "p": "году"}
_CENTURY: dict[Case, str] = {"n": "век", "g": "века", "d": "веку", "i": "веком", "p": "веке"}
_PLURAL_ENDINGS: dict[Case, str] = {"n": "ы", "g": "ов", "d": "ам", "i": "ами", "p": "ах"}
_SINGULAR_ENDINGS: dict[Case, str] = {"d": "у", "i": "ом", "p": "е"}
# What the letters after the hyphen in `5-го` say: case, gender, and whether it is plural.
_SUFFIXES: dict[str, tuple[Case, Gender, bool]] = {
    "й": ("n", "m", False),
    "я": ("n", "f", False),
    "е": ("n", "n", False),
    "ю": ("a", "f", False),
    "го": ("g", "m", False),
    "му": ("d", "m", False),
    "м": ("p", "m", False),
    "х": ("g", "m", True),
    "ми": ("i", "m", True),
}
_FEMININE = words("ночь дверь часть тетрадь площадь вещь жизнь мать дочь")
_MASCULINE = words("мужчина мужчины мужчину папа дедушка")
_RULERS = words("пётр петр александр павел павл иван карл людовик николай никола екатерин")
_NO_NOUNS = words("и или на за по до из для при а но это что уже не да же ли бы")


class Russian(Slavic):
    signs = table(
        "&=и, +=плюс, -=минус, @=собака, %=процентов, ×=на, ÷=разделить на, ±=плюс-минус, "
        "§=параграф, №=номер, #=номер, ~=около, <=меньше, >=больше, °=градусов, .=точка, "
        "/=слэш, _=подчёркивание, :=двоеточие"
    ) | {"=": "равно"}
    decimal_word, range_word, ratio_word, per_word, and_word = "запятая", "до", " ", "за", "и"
    from_word = "от"

    titles = table(
        "т. е.=то есть, т. к.=так как, т. н.=так называемый, в т. ч.=в том числе, "
        "напр.=например, см.=смотри, проф.=профессор, акад.=академик, "
        "г-н=господин, г-жа=госпожа, тов.=товарищ"
    )
    abbreviations = table(
        "т. д.=так далее, т. п.=тому подобное, и др.=и другие, и пр.=и прочее, н. э.=нашей эры, "
        "обл.=область, руб.=рублей, тыс.=тысяч"
    )
    before_numbers = table(
        "д.=дом, кв.=квартира, стр.=страница, с.=страница, рис.=рисунок, гл.=глава, "
        "тел.=телефон, ст.=статья, корп.=корпус, п.=пункт, ок.=около"
    )
    code_names = "код|пин|пароль"
    copulas = "это|—|-"
    dialling = r"тел|телефон|\w*звон\w+"
    lettered = words("в-восьмых")
    openers = words("он она они мы я вы это но а и в на потом затем там тогда")
    numbered = words("глава том часть номер № д. кв. дом страница")
    rulers = frozenset(
        name + suffix
        for name in _RULERS
        for suffix in ("", "а", "я", "у", "ом", "ем", "е", "ы", "ой")
    )

    prepositions = by_case(
        g="от до из без у для около ок. более менее свыше больше меньше после с со против среди "
        "кроме порядка течение старше младше выше ниже возрасте размере",
        d="к ко благодаря",
        a="в во на за через про спустя по",
        i="над перед между",
        p="о об при",
    )
    plural_endings = {"i": "[аяь]ми", "p": "[ая]х", "d": "(?<!гр)[ая]м"}  # noqa: RUF012

    letter_names = table("В=вэ, С=эс, К=ка")
    units = table("сек=duration-second, гр=mass-gram, кв. м=area-square-meter")
    currencies = table("руб=RUB, р=RUB, долл=USD, грн=UAH")
    cents = table("*=цент/цента/центов, RUB=копейка/копейки/копеек, GBP=пенс/пенса/пенсов, JPY=")
    before_month = "(?:-?го)?"
    after_year = r" ?(?:г\.|года\b|г\b)"

    def number_rules(self) -> list[Rule]:
        years = r"(?<![\d.,])(?P<first>[12]\d{3})(?: ?[-—] ?(?P<last>[12]\d{3}))?"
        return [
            Rule(rf"{years} ?(?P<noun>гг?\.|гг?\b|год(?:а[мх]?|ами|у|ом|ов|ы)?\b)", self._years),
            Rule(r"(?<![\d.,])(\d{1,6})-([а-я]{1,3})\b", self._suffixed),
            Rule(r"(?<![\d.,])(\d{1,3})-([а-яё]{4,})", self._compound),
            Rule(r"(?<![\d.,])(\d\d?) ?коп\b\.?", self._kopecks),
            *super().number_rules(),
        ]

    def word_rules(self) -> list[Rule]:
        century = rf"{ROMAN_NUMERAL}(?:-(?P<last>[IVX]{{1,5}}))? (?P<noun>вв?\.|век[а-я]{{0,3}}\b)"
        return [Rule(century, self._centuries), Rule(r"\b(?:г|ул)\.(?= ?[А-ЯЁ])", self._place)]

    def short_currency(self, name: str) -> str:
        nouns = [word for word in name.split() if not re.search("ск(?:ий|ая|их|ого|ой)$", word)]
        return nouns[0]

    def declined(self, number: int, case: Case, gender: Gender) -> str:
        spelt = self.spell(number, case=case, gender=gender, animate=False)
        return re.sub(r"^одн\w+ (?=тысяч)", "", spelt)

    def case(self, place: Place) -> Case:
        case = super().case(place)
        if place.previous == "в" and re.match(r"(?: \w+ах)? от\b", place.after):
            return "p"  # a distance: "в трёх километрах от дома"
        return "a" if case == "n" and re.fullmatch(r"\w{3,}[ую]", place.next) else case

    def gender(self, noun: str, count: int, case: Case = "n") -> Gender:
        if noun in _MASCULINE or noun in _NO_NOUNS:
            return "m"
        if count % 10 == 2:
            return "f" if noun.endswith(("ы", "и")) else "m"
        feminine = {"g": "ыи", "d": "еи", "p": "и", "i": "й"}.get(case, "аяую")
        if noun in _FEMININE or noun.endswith(tuple(feminine)):
            return "f"
        return "n" if noun.endswith(("о", "е")) and case in DIRECT else "m"

    def oblique_noun(self, noun: "Noun", case: Case, nominative: str, *, is_single: bool) -> str:
        if case == "a":
            return re.sub(r"^(\w+)а\b", r"\1у", nominative) if is_single else nominative
        if noun(MANY) == noun(Decimal(1)):
            return nominative  # "евро" is not declined
        # The genitive singular has the stem that the other cases build on.
        parts = re.fullmatch(r"(?:(\w+)(?:ого|ой) )?(\w+)([аяыи])( .*)?", noun(PART))
        if not parts:
            return nominative
        adjective, stem, vowel, rest = parts.groups()
        suffix = (_SINGULAR_ENDINGS if is_single else _PLURAL_ENDINGS)[case]
        if is_single and vowel in "ыи":
            suffix = "ой" if case == "i" else "е"
        elif vowel == "я":
            suffix = suffix.translate(str.maketrans("ауо", "яюё"))
        endings = (
            {"d": "ому", "i": "ым", "p": "ом"} if is_single else {"d": "ым", "i": "ыми", "p": "ых"}
        )
        return join(adjective and adjective + endings[case], stem + suffix + (rest or ""))

    def number(self, number: Number, place: Place = ALONE) -> str:
        if not number.fraction or len(number.fraction) > 3 or len(number.whole) > 12:
            return super().number(number, place)
        case, whole = self.case(Place(place.before)), int(number.whole or 0)
        if number == Number("1", "5") and place.next and case in (*DIRECT, "g"):
            direct = "полторы" if self.gender(place.next, 2) == "f" else "полтора"
            return "полутора" if case == "g" else direct
        is_single = whole % 10 == 1 and whole % 100 != 11
        wholes = {"n": "целая", "a": "целую"}.get(case, "целой") if is_single else "целых"
        parts = self._parts(int(number.fraction), 10 ** len(number.fraction), case)
        return f"{self.declined(whole, case, 'f')} {wholes} {parts}"

    def bare_number(self, number: int, place: Place) -> str:
        noun, previous = place.next, place.previous
        is_year = 1800 <= number <= 2100 and (not noun or noun in _NO_NOUNS)
        if is_year and previous in ("в", "с", "до", "от", "после", "к", "по"):
            return self._ordinal(number, self._case_of_time(place))
        if previous == "по" and number == 1:
            return self.declined(1, "d", self.gender(noun, 1, "d"))
        # A noun in the singular is not counted: "на 3 этаже", "в 5 классе".
        if previous in ("в", "во", "на") and len(noun) > 3 and noun.endswith("е") and number > 1:
            is_feminine = noun[:-1] in ("страниц", "глав", "минут", "школ", "квартир", "недел")
            return self._ordinal(number, "p", "f" if is_feminine else "m")
        return self.cardinal(number, place)

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        return self._ordinal(number, "n", self.gender(place.next, 1))

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        return self._parts(numerator, denominator, self.case(Place(place.before)))

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        if denominator == 2:
            return f"{self.cardinal(whole, Place(place.before))} с половиной"
        return super().mixed_fraction(whole, numerator, denominator, place)

    def time(self, hour: int, minute: int, place: Place) -> str:
        before = Place(place.before)
        if not minute:
            return self.counted(Number(str(hour)), self.cldr.unit("duration-hour"), before)
        minutes = self.declined(minute, self.case(before), "f")
        return join(self.cardinal(hour, before), "ноль" * (minute < 10), minutes)

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        case = self.prepositions.get(place.previous, "g")
        if place.previous in ("сегодня", "завтра") and not place.next:
            case = "n"
        years = f"{self._ordinal(year, 'g')} года" if year else ""
        return join(self._ordinal(day, case, "n"), self.cldr.month(month), years)

    def roman(self, number: int, place: Place) -> str:
        name = place.previous
        if name not in self.rulers:
            return self.ordinal(number, place) if place.next else self.cardinal(number)
        is_queen = name.startswith("екатерин")
        cases: dict[str, Case] = (
            {"у": "a", "ы": "g", "й": "i"} if is_queen else {"а": "g", "я": "g", "у": "d"}
        )
        cases |= {"е": "p", "м": "i"}
        return self._ordinal(number, cases.get(name[-1], "n"), "f" if is_queen else "m")

    def _ordinal(self, number: int, case: Case, gender: Gender = "m", plural: bool = False) -> str:
        return self.spell(number, "ordinal", case=case, gender=gender, plural=plural, animate=False)

    def _parts(self, count: int, denominator: int, case: Case) -> str:
        is_single = count % 10 == 1 and count % 100 != 11
        own_case: Case = case if is_single or case not in DIRECT else "g"
        name = self._ordinal(denominator, own_case, "f", plural=not is_single)
        return f"{self.declined(count, case, 'f')} {name}"

    def _case_of_time(self, place: Place, noun: str = "") -> Case:
        """For a year or a century. A noun that is written in full shows the case itself."""
        if place.previous in ("к", "ко"):
            return "d"
        if noun and len(noun.rstrip(".")) > 2:
            cases: dict[str, Case] = {"а": "g", "в": "g", "у": "p", "е": "p", "х": "p", "м": "i"}
            return cases.get(noun[-1], "n")
        if place.previous in ("в", "во", "о"):
            return "p"
        return "n" if place.previous in ("", "по", "за", "на") else "g"

    def _period(self, numbers: list[int], noun: str, names: dict[Case, str], place: Place) -> str:
        case = self._case_of_time(place, noun)
        dot = self.full_stop(place) if noun.endswith(".") else ""
        if len(noun.rstrip(".")) <= 2:
            is_plural = len(noun.rstrip(".")) == 2
            noun = names["n"] + _PLURAL_ENDINGS[case] if is_plural else names[case]
        ordinals = (self._ordinal(number, case) for number in numbers)
        return f"{', '.join(ordinals)} {ending(noun, 'векы', 'века')}{dot}"

    def _years(self, match: Match, place: Place) -> str | None:
        years = [int(year) for year in match.group("first", "last") if year]
        if match["noun"] == "г" and place.next and place.previous not in self.prepositions:
            return None  # grams of something
        return self._period(years, match["noun"], _YEAR, place)

    def _centuries(self, match: Match, place: Place) -> str:
        numbers = [roman_value(numeral) for numeral in match.group("roman", "last") if numeral]
        return self._period(numbers, match["noun"], _CENTURY, place)

    def _suffixed(self, match: Match, place: Place) -> str | None:
        number, suffix = int(match[1]), match[2]
        if suffix in ("ти", "ух", "ех") or (suffix in ("х", "ми") and number < 10):
            return self.declined(number, "g", "m")
        key = suffix[-2:] if suffix[-2:] in _SUFFIXES else suffix[-1]
        if key not in _SUFFIXES:
            return None
        case, gender, plural = _SUFFIXES[key]
        if key == "е" and number % 10 == 0 and not place.next.endswith(("о", "е")):
            plural = True  # a decade
        elif key == "й" and (suffix == "ой" or place.next.endswith(("е", "и", "ы", "ой"))):
            case, gender = "g", "f"
        elif key == "м" and (suffix == "ым" or place.next.endswith(("ом", "ем"))):
            case = "i"
        return self._ordinal(number, case, gender, plural)

    def _kopecks(self, match: Match, place: Place) -> str:
        dot = self.full_stop(place) if match[0].endswith(".") else ""
        return self.counted(Number(match[1]), self.forms(self.cents["RUB"]), place) + dot

    def _compound(self, match: Match, place: Place) -> str:
        """As in `5-летний`."""
        number = int(match[1])
        stem = self.declined(number, "n" if number in (90, 100) else "g", "m")
        return ending(stem, "одного", "одно") + match[2]

    def _place(self, match: Match, place: Place) -> str:
        case = self.prepositions.get(place.previous, "n")
        forms = {"г.": ("город", "города", "городе"), "ул.": ("улица", "улицы", "улице")}[match[0]]
        return forms[0] if case == "n" else forms[1] if case == "g" else forms[2]
