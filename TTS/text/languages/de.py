"""German."""

import re

from TTS.text.languages.base import ALONE, Language, ending
from TTS.text.rules.rule import HIDDEN, LETTER, Match, Place, Rule, join, table, words
from TTS.text.rules.words import ROMAN_NUMERAL, roman_value

# Gender is told from a noun's ending, which also covers its compounds.
_FEMININE = re.compile(
    r"(?:(?<!end)(?<!jung)(?<!aug)(?<!nam)e|ung|heit|keit|schaft|ion|tät|ik|erin|ur|ei|enz|uhr|"
    r"zahl|nacht|stadt|frau|person|welt|mark|liga|tür|hand|zeit|fahrt|arbeit|tochter|nummer|"
    r"wahl|schrift|kraft|sicht)$"
)
_NEUTER = re.compile(
    r"(?:chen|lein|ment|um|mal|jahr|hundert|tausend|kapitel|kind|buch|spiel|haus|tor|auto|stück|"
    r"quartal|semester|geschoss|zimmer|rennen|reich|bild|glas|ei|ende|prozent|gramm|kilo|pfund)$"
)
_DATIVE = words("mit nach bei seit von zu aus ab vor in an")
_ACCUSATIVE = words("für um durch gegen ohne")
_BEFORE_E = words("die das ins ans ums aufs fürs diese dieses jede jedes eine seine ihre meine")
_BEFORE_EN = words(
    "am im vom zum zur beim dem den des einem einen einer eines seinem seinen seiner seines ihrem "
    "ihren ihrer ihres meinem meinen meiner jeden jedem jeder diesem diesen dieser unserem"
)
_BEFORE_LABELS = words("nr. nummer abs. art. s. § seite platz")
_BEFORE_CARDINALS = words("ist bin bist sind war wird wurde werde seite nummer nr. um")


def _gender(noun: str) -> str:
    return "n" if _NEUTER.search(noun) else "f" if _FEMININE.search(noun) else "m"


class German(Language):
    signs = table(
        "&=und, +=plus, -=minus, @=at, %=Prozent, ×=mal, ÷=geteilt durch, ±=plus minus, "
        "§=Paragraf, №=Nummer, #=Nummer, ~=etwa, <=kleiner als, >=größer als, °=Grad, .=Punkt, "
        "/=Schrägstrich, _=Unterstrich, :=Doppelpunkt"
    ) | {"=": "gleich"}
    decimal_word, range_word, ratio_word, per_word, and_word = "Komma", "bis", "zu", "pro", "und"

    titles = table(
        "dr.=Doktor, prof.=Professor, hr.=Herr, Hrn.=Herrn, Fr.=Frau, St.=Sankt, "
        "z. b.=zum Beispiel, Z. B.=zum Beispiel, d. h.=das heißt, u. a.=unter anderem, "
        "z. t.=zum Teil, "
        "v. a.=vor allem, u. u.=unter Umständen, i. d. r.=in der Regel, bzw=beziehungsweise, "
        "ca.=circa, ggf.=gegebenenfalls, evtl.=eventuell, inkl.=inklusive, zzgl.=zuzüglich, "
        "vgl.=vergleiche, bspw.=beispielsweise, bzgl.=bezüglich, geb.=geboren, "
        "sog.=sogenannte, nr.=Nummer, tel.=Telefon, Dipl.=Diplom, "
        "Ing.=Ingenieur, eigtl.=eigentlich, lt.=laut"
    )
    abbreviations = table(
        "usw=und so weiter, etc=et cetera, o. ä.=oder Ähnliches, u. v. m.=und vieles mehr, "
        "v. chr.=vor Christus, n. chr.=nach Christus, Str.=Straße, Jh.=Jahrhundert, "
        "MwSt.=Mehrwertsteuer, Mio.=Millionen, Mrd.=Milliarden, Abt.=Abteilung, Hbf=Hauptbahnhof"
    )
    before_numbers = table(
        "max.=maximal, mind.=mindestens, "
        "S.=Seite, Abs.=Absatz, Art.=Artikel, Abb.=Abbildung, Kap.=Kapitel, Bd.=Band"
    )
    code_names = r"\w*code|pin|tan|passwort|kennwort|plz|postleitzahl|\w{3,}nummer"
    copulas = "ist|lautet|war"
    dialling = r"tel|telefon|\w*ruf\w*|wähl\w*"
    emergency_numbers = words("110 112 911")
    openers = words(
        "der die das den dem ein eine er sie es wir ich du ihr man dann danach da doch aber und "
        "im in am an auf mit nach bei von für wenn als was wie wer wo warum dort hier heute so "
        "dies diese dieser bitte nun jetzt sein seine mein meine"
    )
    numbered = words("teil band kapitel akt abschnitt artikel klasse stufe phase typ")
    rulers = words("karl ludwig friedrich wilhelm heinrich otto elisabeth paul benedikt franz")

    scales = table("Mio=6, Mill=6, Mrd=9, Tsd=3")
    currencies = table("Euro=EUR, Fr.=CHF, CHF=CHF")
    currency_word = -1
    cents = table("*=Cent, GBP=Penny/Pence, CHF=Rappen, JPY=")
    names_cents = False
    clock_words = words("Uhr h")
    before_month = r"\."

    def number_rules(self) -> list[Rule]:
        return [
            Rule(r"(?<![\d.,])([0-3]?\d)\.([01]?\d)\.(?!\d)", self._day_and_month),
            Rule(
                rf"(?<![\w.,:])(\d{{1,3}})\.(?= {LETTER}| ?[-/] ?[\d{HIDDEN}]|, \d+\.)",
                self._ordinal,
            ),
            Rule(
                r"(?<![\d.,])(\d{1,4})(er|ern|-?mal|-?fach[a-z]*|-[a-zäöüß]+ig[a-z]*|ste[mnrs]?)\b",
                self._suffixed,
            ),
        ]

    def word_rules(self) -> list[Rule]:
        return [
            Rule(rf"{ROMAN_NUMERAL}\.", self._roman_ordinal),
            Rule(r"\b(\w{2,40})str\.", lambda m, place: f"{m[1]}straße{self.full_stop(place)}"),
        ]

    def short_currency(self, name: str) -> str:
        return re.split("[ -]", name)[-1]

    def spell(self, number: int, kind: str = "cardinal", **grammar: object) -> str:
        return re.sub("eins(?=tausend)", "ein", super().spell(number, kind))

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        noun = place.next
        is_noun = place.next_as_written[:1].isupper() and place.previous not in self.numbered
        if number != 1 or not is_noun or place.previous in _BEFORE_LABELS:
            return self.spell(number)
        if noun == "uhr":
            return "ein"
        gender = _gender(noun)
        if place.previous in _DATIVE:
            return "einer" if gender == "f" else "einem"
        if gender == "m" and place.previous in _ACCUSATIVE:
            return "einen"
        return "eine" if gender == "f" else "ein"

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        stem, previous = self.spell(number, "ordinal"), place.previous
        gender = _gender(place.next)
        if previous == "der":  # nominative if masculine, else dative or genitive
            return stem + "n" * (gender != "m" or place.word_before(2) in _DATIVE)
        if previous in _BEFORE_E or not place.next:
            return stem
        if previous in _BEFORE_EN or re.search(
            r"(?i)\b(?:am|vom|im|den) \d+\. ?\S* ?$", place.before
        ):
            return stem + "n"
        if previous in _DATIVE or previous == "bis":
            return stem + ("r" if gender == "f" else "n" if previous == "bis" else "m")
        return stem + {"m": "r", "n": "s", "f": ""}[gender]

    def year(self, number: int) -> str:
        return self.spell(number, "year") if 1100 <= number < 2000 else self.cardinal(number)

    def bare_number(self, number: int, place: Place) -> str:
        counts = place.next_as_written[:1].isupper() and place.previous not in ("jahr", "seit")
        return self.cardinal(number, place) if counts else self.year(number)

    def decimals(self, digits: str) -> str:
        return self.digits(digits)

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        if denominator == 2:
            if not place.next_as_written[:1].isupper():
                return "einhalb"
            article = self.cardinal(1, place)
            halves = {"eine": "halbe", "ein": "halbes" if _gender(place.next) == "n" else "halber"}
            return f"{article} {halves.get(article, 'halben')}"
        count = "ein" if numerator == 1 else self.cardinal(numerator)
        return f"{count} {self.spell(denominator, 'ordinal').capitalize()}l"

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        whole_words = ending(self.cardinal(whole), "eins", "ein")
        return whole_words + " " * (denominator != 2) + self.fraction(numerator, denominator, ALONE)

    def time(self, hour: int, minute: int, place: Place) -> str:
        hours = ending(self.cardinal(hour), "eins", "ein")
        return join(hours, "Uhr", self.cardinal(minute) if minute else "")

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        day_words = self.ordinal(day, place.followed_by("Tag"))
        return join(day_words, self.cldr.month(month), self.year(year) if year else "")

    def _day_and_month(self, match: Match, place: Place) -> str | None:
        day, month = int(match[1]), int(match[2])
        if not (1 <= day <= 31 and 1 <= month <= 12):
            return None
        if len(match[2]) == 1 and place.previous not in {*_BEFORE_EN, "bis", "ab", "der"}:
            return None  # a version or a section that ends its sentence
        return self.date(day, month, None, place) + self.full_stop(place, names_follow=True)

    def _ordinal(self, match: Match, place: Place) -> str | None:
        is_announced = place.previous in _BEFORE_E | _BEFORE_EN or place.previous == "der"
        is_label = place.previous in _BEFORE_CARDINALS or place.previous in self.numbered
        begins_sentence = self.full_stop(place, names_follow=True)
        if begins_sentence and place.previous in ("am", "vom", "zum"):
            return self.ordinal(int(match[1]), place) + "."
        if place.before.strip() and (begins_sentence or (is_label and not is_announced)):
            return None
        if begins_sentence:  # an item of a list
            return self.spell(int(match[1]), "ordinal") + "ns,"
        return self.ordinal(int(match[1]), place if place.next else place.followed_by("Tag"))

    def _suffixed(self, match: Match, place: Place) -> str:
        if match[2].startswith("ste"):
            return self.spell(int(match[1]), "ordinal") + match[2].removeprefix("ste")
        number = self.year(int(match[1]))
        stem = number if match[2].startswith("er") else ending(number, "eins", "ein")
        return stem + match[2].lstrip("-")

    def _roman_ordinal(self, match: Match, place: Place) -> str | None:
        number = roman_value(match["roman"])
        if place.previous in _BEFORE_E | _BEFORE_EN or place.previous == "der":
            return self.ordinal(number, place)
        if place.previous not in self.rulers:
            return None
        name, is_queen = self.spell(number, "ordinal").capitalize(), place.previous == "elisabeth"
        if _DATIVE & {place.word_before(2), place.word_before(3)} or "unter" in place.before[-25:]:
            title = f"{'der' if is_queen else 'dem'} {name}n"
        else:
            title = f"{'die' if is_queen else 'der'} {name}"
        return title + self.full_stop(place)
