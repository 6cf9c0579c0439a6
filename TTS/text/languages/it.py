"""Italian."""

import re

from TTS.text.languages.base import ALONE
from TTS.text.languages.romance import Romance
from TTS.text.rules.rule import Match, Place, Rule, join, table, words


class Italian(Romance):
    signs = table(
        "&=e, +=più, -=meno, @=chiocciola, %=per cento, ×=per, ÷=diviso, ±=più o meno, "
        "§=paragrafo, №=numero, #=numero, ~=circa, <=minore di, >=maggiore di, °=gradi, .=punto, "
        "/=barra, _=trattino basso, :=due punti"
    ) | {"=": "uguale"}
    decimal_word, range_word, ratio_word, per_word, and_word = "virgola", "a", "a", "al", "e"

    titles = table(
        "sig.=signor, sig.ra=signora, sig.na=signorina, dott.=dottor, dott.ssa=dottoressa, "
        "dr.=dottor, prof.=professor, prof.ssa=professoressa, ing.=ingegner, avv.=avvocato, "
        "arch.=architetto, On.=onorevole, S.=san, p.es.=per esempio, p. es.=per esempio, "
        "ad es.=ad esempio, ca.=circa, cfr.=confronta, p.zza=piazza, v.le=viale, c.so=corso"
    )
    abbreviations = table(
        "ecc=eccetera, etc=eccetera, a.c.=avanti Cristo, d.c.=dopo Cristo, sec.=secolo"
    )
    before_numbers = table(
        "n.=numero, n°=numero, nº=numero, nr.=numero, p.=pagina, pag.=pagina, pagg.=pagine, "
        "art.=articolo, cap.=capitolo, vol.=volume, tel.=telefono"
    )
    code_names = "codice|pin|password"
    copulas = "è|era"
    dialling = r"tel|telefono|chiam\w+"
    openers = words("il lo la i gli le l un una lui lei io non è in ma e poi dopo si per")
    numbered = words("capitolo atto canto articolo volume secolo pagina numero")
    rulers = words("carlo emanuele umberto federico enrico luigi paolo pio giovanni elisabetta")
    centuries = words("secolo sec")

    feminine = r"(?:a|à|[sz]ione|trice|^(?:notte|classe|parte|chiave|nave|foto|moto|mano|auto))$"
    masculine = words("problema programma sistema tema pianeta clima poeta cinema")
    no_nouns = words(
        "a e o di del della in su per con il la lo le al alla da è che era ha contro "
        "tra fra senza come oltre durante dei degli delle nei nella nelle"
    )
    queens = words("elisabetta caterina pagina")
    million_ending = "(?:ilion|iliard)[eio]"
    of_word = "di"
    parts = table("2=mezzo/mezzi")
    last_roman_ordinal = 100

    scales = table("mln=6, mld=9")
    currencies = table("euro=EUR")
    cents = table("*=centesimo/centesimi, JPY=")
    before_cents = " e "
    clock_words = words("h")
    before_month = "[º°]?"

    def number_rules(self) -> list[Rule]:
        # A dot parts hours from minutes too, after the words that announce a time.
        clock = r"(?:(?<=alle )|(?<=ore )|(?<=\ble ))([01]?\d|2[0-4])[.,]([0-5]\d)(?!\d)"
        return [
            Rule(clock, lambda match, place: self.time(int(match[1]), int(match[2]), place)),
            Rule(r"(?<![\d.,])(\d\d?)a(?= [^\W\d])", self._feminine_ordinal),
            *super().number_rules(),
        ]

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        if number != 1 or not self.counts(place):
            return self.spell(number)
        if self.is_feminine(place):
            return "un" if place.next[0] in "aeiou" else "una"
        return "uno" if re.match("s[^aeiou]|z|gn|ps", place.next) else "un"

    def plural(self, ordinal: str) -> str:
        return ordinal[:-1] + "i"

    def time(self, hour: int, minute: int, place: Place) -> str:
        hours = "una" if hour == 1 else self.cardinal(hour)
        return join(hours, f"e {self.cardinal(minute)}" if minute else "")

    def _feminine_ordinal(self, match: Match, place: Place) -> str:
        return self.gendered_ordinal(int(match[1]), feminine=True)

    def day(self, day: int) -> str:
        return "primo" if day == 1 else self.cardinal(day)
