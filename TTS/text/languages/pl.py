"""Polish. num2words knows only the masculine nominative, so the other forms are made here."""

import re
from typing import TYPE_CHECKING

from TTS.text.languages.base import ALONE, MANY, ending
from TTS.text.languages.slavic import DIRECT, Case, Gender, Slavic, by_case
from TTS.text.rules.rule import Match, Place, Rule, join, table, words
from TTS.text.rules.words import ROMAN_NUMERAL, roman_value

if TYPE_CHECKING:
    from TTS.text.cldr import Noun

# Genitive, dative and locative share a form. These are the words that do not follow a pattern.
_OBLIQUE = table(
    "zero=zera, dwa=dwóch, trzy=trzech, cztery=czterech, siedem=siedmiu, osiem=ośmiu, "
    "dwanaście=dwunastu, dwadzieścia=dwudziestu, sto=stu, dwieście=dwustu, trzysta=trzystu, "
    "czterysta=czterystu, tysiąc=tysiąca, tysiące=tysięcy, milion=miliona, miliony=milionów, "
    "miliard=miliarda, miliardy=miliardów"
)
_OBLIQUE_ENDINGS = table("naście=nastu, dzieści=dziestu, dziesiąt=dziesięciu, set=set, ć=ciu")
_INSTRUMENTAL = table("dwóch=dwoma, trzech=trzema, czterech=czterema")
# The endings of an adjective in the masculine, feminine and neuter.
_ADJECTIVE: dict[Case, str] = {
    "n": "y a e",
    "g": "ego ej ego",
    "d": "emu ej emu",
    "a": "y ą e",
    "i": "ym ą ym",
    "p": "ym ej ym",
}
# How the name of a unit ends in the nominative singular, and in another case.
_SINGULAR_ENDINGS: dict[Case, dict[str, str]] = {
    "a": table("a=ę"),
    "i": table("a=ą, pień=pniem, y=ym, r=rem, t=tem, m=mem"),
    "p": table("ta=cie, na=nie, da=dzie, pień=pniu, y=ym, r=rze, t=cie, m=mie"),
}
_MASCULINE_PLURALS = re.compile(
    r"(?:ki|lata|dni|nie|[^u]ty|[lr]ary|metry|ce|domy|razy|koje|chody|ony|ardy|ramy|litry|psy|"
    r"złote|owie|ery|ole|ele|lmy|pady|oły|ory|[^i]a|o)$"
)
_FEMININE_PLURALS = words(
    "książki córki butelki szklanki łyżki łyżeczki sztuki bramki matki paczki kobiety gazety karty "
    "noce ulice ręce strony tony linie opinie kolacje"
)
_FEMININE_LOCATIVES = words("klasie wojnie stronie minucie godzinie połowie lidze rundzie")
_COLLECTIVE = {2: "dwoje", 3: "troje", 4: "czworo", 5: "pięcioro", 6: "sześcioro", 7: "siedmioro"}
_MEN = re.compile(
    r"(?:ludzi|mężczyzn|uczniów|[nk]tów|ników|ców|stów|rzy|[ne]rów|orów|gości|synów|braci|panów|"
    r"polaków|czycieli)$"
)
_NOT_MEN = words("punktów centów funtów procentów kolorów numerów listów mostów testów komputerów")
_AFTER_HOURS = ("", "rano", "wieczorem", "w", "po", "nad")
_NO_NOUNS = words("i a na za do od o po dla lub oraz albo to się nie że")


def _adjective(masculine: str, case: Case, gender: Gender) -> str:
    """Decline an ordinal. Of a large one, only the tens and units change."""
    suffix = _ADJECTIVE[case].split()["mfn".index(gender)]

    def decline(word: Match) -> str:
        stem, last = word[0][:-1], word[0][-1]
        if last == "y":
            return stem + suffix
        keeps_i = not (stem.endswith("g") and suffix in ("a", "ą"))  # trzecia, but druga
        return stem + "i" * keeps_i + suffix.removeprefix("y")

    return re.sub(r"\b(?!trzy\b|cztery\b|tysięcy\b)\w+[yi]\b", decline, masculine)


def _singular(word: str, case: Case) -> str:
    for old, new in _SINGULAR_ENDINGS.get(case, {}).items():
        if word.endswith(old):
            return word.removesuffix(old) + new
    return word


def _oblique(word: str) -> str:
    for old, new in _OBLIQUE_ENDINGS.items():
        if word not in _OBLIQUE and word.endswith(old):
            return _oblique(word[:-3]) + "set" if old == "set" else word.removesuffix(old) + new
    return _OBLIQUE.get(word, word)


class Polish(Slavic):
    signs = table(
        "&=i, +=plus, -=minus, @=małpa, %=procent, ×=razy, ÷=podzielić przez, ±=plus minus, "
        "§=paragraf, №=numer, #=numer, ~=około, <=mniej niż, >=więcej niż, °=stopni, .=kropka, "
        "/=ukośnik, _=podkreślnik, :=dwukropek"
    ) | {"=": "równa się"}
    decimal_word, range_word, ratio_word, per_word, and_word = "przecinek", "do", "do", "za", "i"
    from_word = "od"

    titles = table(
        "np.=na przykład, tzn.=to znaczy, tj.=to jest, tzw.=tak zwany, m.in.=między innymi, "
        "dr=doktor, prof.=profesor, mgr=magister, inż.=inżynier, ks.=ksiądz, św.=święty, "
        "al.=aleja, pl.=plac, wg=według, nr=numer, ds.=do spraw, zob.=zobacz, "
        "woj.=województwo, ww.=wyżej wymieniony"
    )
    abbreviations = table(
        "itd=i tak dalej, itp=i tym podobne, p.n.e.=przed naszą erą, n.e.=naszej ery, "
        "br.=bieżącego roku, tys.=tysięcy, cdn.=ciąg dalszy nastąpi"
    )
    before_numbers = table("ok.=około, str.=strona, s.=strona, tel.=telefon, art.=artykuł")
    code_names = "kod|pin|hasło"
    copulas = "to|jest"
    dialling = r"tel|telefon|\w*dzwo\w+"
    openers = words("on ona oni my ja to ale a i w na potem nie tam wtedy")
    numbered = words("rozdział tom część numer nr strona str.")
    centuries = words("wojna wojny wojnie wojnę wojną")
    rulers = words("jan paweł pawła zygmunt władysław kazimierz mieszko august henryk karol ludwik")

    prepositions = by_case(
        g="do od około ok. bez dla z ze u według powyżej poniżej spośród wśród podczas ciągu "
        "wieku wysokości długości szerokości prędkością",
        a="w we na za przez o co ponad",
        i="przed między pomiędzy",
        p="po przy",
    )
    plural_endings = {"i": "[aźć]mi", "p": "ach"}  # noqa: RUF012

    letter_names = table("W=wu, Z=zet")
    units = table("proc=concentr-percent, mkw=area-square-meter")
    cents = table("*=cent/centy/centów, PLN=grosz/grosze/groszy, GBP=pens/pensy/pensów, JPY=")
    after_year = r" ?(?:r\.|roku\b|r\b)"

    def number_rules(self) -> list[Rule]:
        hour = r"(?P<hour>[01]?\d|2[0-4])(?:[.:](?P<minute>[0-5]\d))?(?!\d)"
        return [
            Rule(rf"\b[Gg]odz(?:\.|in[aiyęą]e?) {hour}", self._clock),
            Rule(r"(?<=\b[Oo] )(?P<hour>[01]?\d|2[0-4])\.(?P<minute>[0-5]\d)(?!\d)", self._clock),
            Rule(
                r"(?<![\d.,])([12]\d{3}|\d{3}(?= ?r\.| roku)) ?(r\.|r\b|rok(?:u|iem)?\b)",
                self._year,
            ),
            Rule(r"(?<=latach )([12]\d{3}) ?[-—] ?([12]\d{3})", self._years),
            Rule(r"\b([Ll]at(?:ach|a)?) ([2-9]0)\.", self._decade),
            Rule(r"(?<![\w.,:])(\d{1,3})\.(?= [a-ząćęłńóśźż])", self._dotted),
            *super().number_rules(),
        ]

    def word_rules(self) -> list[Rule]:
        return [
            Rule(rf"{ROMAN_NUMERAL} (?P<noun>w\.|wiek(?:u|iem)?\b)", self._century),
            Rule(r"\b[Uu]l\.", self._street),
        ]

    def case(self, place: Place) -> Case:
        return "a" if len(place.next) > 3 and place.next.endswith("ę") else super().case(place)

    def declined(self, number: int, case: Case, gender: Gender) -> str:
        spelt = self.spell(number)
        if number == 1 and (case not in DIRECT or gender != "m"):
            return ending(_adjective("jedny", case, gender), "ne", "no")
        if case in DIRECT:
            return ending(spelt, "dwa", "dwie") if gender == "f" else spelt
        forms = [_oblique(word) for word in spelt.split()]
        if case == "i":
            forms = [_INSTRUMENTAL.get(form) or ending(form, "(?<=[it])u", "oma") for form in forms]
        return " ".join(forms)

    def gender(self, noun: str, count: int, case: Case = "n") -> Gender:
        if not noun or noun in _NO_NOUNS:
            return "m"
        if count != 1:
            is_masculine = _MASCULINE_PLURALS.search(noun) and noun not in _FEMININE_PLURALS
            return "m" if is_masculine or not noun.endswith(("y", "i", "e")) else "f"
        feminine = {"g": "yi", "p": "yi", "i": "ą"}.get(case, "aę")
        if noun.endswith((*feminine, "ść", "noc")) or noun in _FEMININE_LOCATIVES:
            return "f"
        return "n" if noun.endswith(("o", "e", "um")) and case in DIRECT else "m"

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        if place.next == "dzieci" and number in _COLLECTIVE and self.case(place) in DIRECT:
            return _COLLECTIVE[number]
        counts_men = number > 1 and _MEN.search(place.next) and place.next not in _NOT_MEN
        if counts_men and number < 1000 and not re.search("(?:metr|litr|dolar)ów", place.next):
            return self.declined(number, "g", "m")
        if place.previous == "po" and self.case(Place(after=place.after)) != "p" and number > 1:
            return super().cardinal(number, Place(after=place.after))  # "po 5 złotych": five each
        return super().cardinal(number, place)

    def oblique_noun(self, noun: "Noun", case: Case, nominative: str, *, is_single: bool) -> str:
        if is_single:
            return re.sub(r"^\w+|\w+owy\b", lambda word: _singular(word[0], case), nominative)
        if case == "a":
            return nominative
        suffix = "ami" if case == "i" else "ach"
        return re.sub(
            r"^(\w+?)(?:ów|(?<=stopni)|(?<=minut)|(?<=godzin)|(?<=sekund))\b",
            rf"\1{suffix}",
            noun(MANY),
        )

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        noun, case = place.next, self.prepositions.get(place.previous, "n")
        if case == "a" and noun.endswith(("u", "ie", "rze", "ji", "y")):
            case = "p"  # "w" and "na" take either case
        elif case == "n" and noun.endswith(("y", "i", "u")):
            case = "g"
        elif noun.endswith("ę"):
            case = "a"
        elif noun.endswith(("ą", "em")):
            case = "i"
        return self._ordinal(number, case, self.gender(noun, 1, case))

    def bare_number(self, number: int, place: Place) -> str:
        is_year = 1800 <= number <= 2100 and (not place.next or place.next in _NO_NOUNS)
        if place.previous == "o" and number <= 24 and place.next in _AFTER_HOURS:
            return self.time(number, 0, place)
        if place.previous == "roku" and number >= 1000:
            return self._ordinal(number, self._case_of_time(place.word_before(2)))
        if is_year and place.previous in ("w", "od", "do", "z", "po"):
            return self._ordinal(number, self._case_of_time(place.previous))
        return self.cardinal(number, place)

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        if denominator == 2 and place.next and place.next not in _NO_NOUNS:
            return "pół"
        name = self._ordinal(denominator, "n", "f" if numerator == 1 else "n")
        if numerator > 4:
            name = ending(ending(name, "ie", "ich"), "e", "ych")
        return f"{self.declined(numerator, 'n', 'f')} {name}"

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        if denominator == 2:
            return "półtora" if whole == 1 else f"{self.cardinal(whole)} i pół"
        return super().mixed_fraction(whole, numerator, denominator, place)

    def time(self, hour: int, minute: int, place: Place) -> str:
        case = "p" if place.previous == "o" else self.case(Place(place.before))
        hours = self._ordinal(hour, case, "f") if hour else "zero"
        return join(hours, self.cut_short(minute) if minute else "")

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        case: Case = (
            "n" if place.previous in ("jest", "na") else "i" if place.previous == "przed" else "g"
        )
        years = f"{self._ordinal(year, 'g')} roku" if year else ""
        return join(self._ordinal(day, case), self.cldr.month(month), years)

    def roman(self, number: int, place: Place) -> str:
        if place.previous in self.rulers or place.previous in self.numbered:
            return self._ordinal(number, "g" if place.previous.endswith("a") else "n")
        return self.ordinal(number, place)

    def _ordinal(self, number: int, case: Case, gender: Gender = "m") -> str:
        return _adjective(self.spell(number, "ordinal") if number else "zerowy", case, gender)

    def _case_of_time(self, preposition: str, noun: str = "") -> Case:
        """For a year or a century. A noun that is written in full may show the case itself."""
        if noun.endswith("iem") or preposition == "przed":
            return "i"
        if noun in ("rok", "wiek") or (preposition in ("na", "za") and not noun.endswith("u")):
            return "n"
        return "p" if preposition in ("w", "we", "po", "o") else "g"

    def _period(self, number: int, written: str, noun: str, place: Place) -> str:
        case = self._case_of_time(place.previous, written)
        dot = self.full_stop(place) if written.endswith(".") else ""
        suffix = {"n": "", "i": "iem"}.get(case, "u")
        return f"{self._ordinal(number, case)} {noun}{suffix}{dot}"

    def _year(self, match: Match, place: Place) -> str:
        return self._period(int(match[1]), match[2], "rok", place)

    def _century(self, match: Match, place: Place) -> str:
        return self._period(roman_value(match["roman"]), match["noun"], "wiek", place)

    def _years(self, match: Match, place: Place) -> str:
        return ", ".join(self.cardinal(int(year)) for year in match.groups())

    def _decade(self, match: Match, place: Place) -> str:
        suffix = "e" if match[1].endswith("a") else "ych"
        decade = ending(self._ordinal(int(match[2]), "n"), "y", suffix)
        is_century_next = place.next_as_written.isupper()
        return f"{match[1]} {decade}" + ("" if is_century_next else self.full_stop(place))

    def _street(self, match: Match, place: Place) -> str:
        return "ulicy" if place.previous in self.prepositions else "ulica"

    def _dotted(self, match: Match, place: Place) -> str:
        return self.ordinal(int(match[1]), place)

    def _clock(self, match: Match, place: Place) -> str:
        clock = self.time(int(match["hour"]), int(match["minute"] or 0), place)
        if match[0][0].isdigit():
            return clock
        case = "p" if place.previous == "o" else self.case(Place(place.before))
        suffix = {"p": "ie", "g": "y", "a": "ę", "i": "ą"}.get(case, "a")
        return f"godzin{suffix} {clock}"
