"""Dutch."""

import re

from TTS.text.languages.base import ALONE, Language
from TTS.text.rules.rule import Match, Place, Rule, join, table, words


class Dutch(Language):
    signs = table(
        "&=en, +=plus, -=min, @=apenstaartje, %=procent, ×=keer, ÷=gedeeld door, ±=plusminus, "
        "§=paragraaf, №=nummer, #=nummer, ~=ongeveer, <=kleiner dan, >=groter dan, °=graden, "
        ".=punt, /=slash, _=liggend streepje, :=dubbele punt"
    ) | {"=": "is"}
    decimal_word, range_word, ratio_word, per_word, and_word = "komma", "tot", "op", "per", "en"

    titles = table(
        "dhr.=de heer, mevr.=mevrouw, mw.=mevrouw, dr.=dokter, prof.=professor, Mr.=meester, "
        "mr.=meester, ir.=ingenieur, ing.=ingenieur, drs.=doctorandus, St.=Sint, "
        "bijv.=bijvoorbeeld, bv.=bijvoorbeeld, o.a.=onder andere, d.w.z.=dat wil zeggen, "
        "m.b.t.=met betrekking tot, i.p.v.=in plaats van, i.v.m.=in verband met, ca.=circa, "
        "t.o.v.=ten opzichte van, m.a.w.=met andere woorden, t.a.v.=ter attentie van, "
        "n.a.v.=naar aanleiding van, d.m.v.=door middel van, incl.=inclusief, excl.=exclusief, "
        "evt.=eventueel, nl.=namelijk, ong.=ongeveer, zgn.=zogenaamde, "
        "nr.=nummer, blz.=bladzijde, t/m=tot en met"
    )
    abbreviations = table(
        "enz.=enzovoort, etc=et cetera, e.d.=en dergelijke, a.u.b.=alstublieft, "
        "z.s.m.=zo spoedig mogelijk, v.chr.=voor Christus, n.chr.=na Christus, jl.=jongstleden, "
        "a.s.=aanstaande, p.p.=per persoon"
    )
    before_numbers = table(
        "p.=pagina, pag.=pagina, art.=artikel, tel.=telefoon, nr=nummer, max.=maximaal"
    )
    code_names = r"\w*code|pin|wachtwoord|\w{3,}nummer"
    copulas = "is|was|luidt"
    dialling = "tel|telefoon|bel|belt|belde"
    emergency_numbers = words("112 113 911")
    openers = words("de het een hij zij ze we wij ik je u dat dit die er daar dan maar en in op")
    numbered = words("deel hoofdstuk wereldoorlog artikel fase klasse type")
    rulers = words("willem karel lodewijk filips hendrik leopold albert elizabeth paulus napoleon")

    units = table("u.=duration-hour, uur=duration-hour")
    scales = table("mln=6, mld=9")
    currencies = table("euro=EUR")
    currency_word = -1
    cents = table("*=cent, GBP=penny/pence, JPY=")
    before_cents = " en "
    names_cents = False
    clock_words = words("uur u")

    def number_rules(self) -> list[Rule]:
        return [
            Rule(
                r"(?<![\d.,])(\d{1,6})(?:e|de|ste)\b", lambda match, _: self.ordinal(int(match[1]))
            ),
            Rule(r"\b([01]?\d|2[0-4])u([0-5]\d)?\b", self._clock),
            Rule(r"(?<!\w)'(\d\d)\b", lambda match, _: self.integer(match[1])),
            Rule(r"\bt/m\b", lambda *_: self.titles["t/m"]),  # not tonnes per metre
        ]

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        if 1100 <= number < 2000:  # counted in hundreds, whether a year or not
            hundreds, rest = divmod(number, 100)
            return join(f"{self.spell(hundreds)}honderd", self.spell(rest) if rest else "")
        spelt = re.sub(r"^een (?=mil)", "één ", self.spell(number))
        return re.sub(r"duizend(?=\w)", "duizend ", spelt)

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        names = {2: "half", 4: "kwart"}
        count = "een" if numerator == 1 else self.cardinal(numerator)
        name = names.get(denominator) or self.ordinal(denominator)
        is_counting = denominator == 2 and place.next not in ("", "uur", "jaar", "procent", "van")
        return f"{count} {'halve' if is_counting and place.next not in self.openers else name}"

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        if (whole, denominator) == (1, 2):
            return "anderhalf"
        return super().mixed_fraction(whole, numerator, denominator, place)

    def time(self, hour: int, minute: int, place: Place) -> str:
        return join(self.cardinal(hour), "uur", self.cardinal(minute) if minute else "")

    def roman(self, number: int, place: Place) -> str:
        is_ruler = place.previous in self.rulers
        return f"de {self.ordinal(number)}" if is_ruler else self.cardinal(number)

    def _clock(self, match: Match, place: Place) -> str:
        return self.time(int(match[1]), int(match[2] or 0), place)
