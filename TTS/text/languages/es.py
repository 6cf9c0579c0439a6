"""Spanish."""

import re

from TTS.text.languages.base import ALONE, Number, ending
from TTS.text.languages.romance import Romance
from TTS.text.rules.rule import Match, Place, Rule, join, table, words

_ORDINALS = {11: "undécimo", 12: "duodécimo"}


class Spanish(Romance):
    signs = table(
        "&=y, +=más, -=menos, @=arroba, %=por ciento, ×=por, ÷=entre, ±=más menos, §=sección, "
        "№=número, #=número, ~=aproximadamente, <=menor que, >=mayor que, °=grados, .=punto, "
        "/=barra, _=guion bajo, :=dos puntos"
    ) | {"=": "igual a"}
    decimal_word, range_word, ratio_word, per_word, and_word = "coma", "a", "a", "por", "y"

    titles = table(
        "sr=señor, sra=señora, srta=señorita, sres.=señores, dr=doctor, dra=doctora, D.=don, "
        "Dña.=doña, prof.=profesor, lic.=licenciado, ing.=ingeniero, Sta.=santa, Sto.=santo, "
        "av.=avenida, avda.=avenida, p. ej.=por ejemplo, aprox.=aproximadamente, "
        "núm.=número, pág.=página, págs.=páginas, dpto.=departamento, C/=calle"
    )
    abbreviations = table(
        "etc=etcétera, ud.=usted, uds.=ustedes, vd.=usted, ee. uu.=Estados Unidos, "
        "EEUU=Estados Unidos, a. c.=antes de Cristo, d. c.=después de Cristo, Cía.=compañía, "
        "a. m.=a eme, p. m.=pe eme"
    )
    before_numbers = table(
        "n.º=número, nº=número, n°=número, No.=número, p.=página, art.=artículo, cap.=capítulo, "
        "tel.=teléfono, vol.=volumen"
    )
    code_names = "código|pin|clave|contraseña"
    copulas = "es|era"
    dialling = r"tel|teléfono|llam\w+|marque"
    openers = words("el la los las un una él ella yo no es en pero y luego después se por")
    numbered = words("siglo siglos capítulo tomo acto artículo volumen página número")
    rulers = words("carlos felipe alfonso fernando juan pablo isabel luis enrique benedicto")

    feminine = (
        r"(?:as?|(?<=[csx])i(?:ón|ones)|[dt]ad(?:es)?|^(?:vez|veces|mujer(?:es)?|(?:noche|parte|"
        r"calle|clase|tarde|llave|torre|fase|serie|especie|foto|moto|mano)s?))$"
    )
    masculine = words("día problema programa sistema tema idioma mapa planeta turista poema clima")
    no_nouns = words(
        "a y o e de del en por para con el la los las al es que era hasta contra más "
        "tras sobre entre desde durante menos antes después"
    )
    queens = words("isabel juana página")
    million_ending = "ill(?:ón|ones)"
    parts = table("2=medio/medios, 3=tercio/tercios")

    currencies = table("euros=EUR")
    cents = table("*=centavo/centavos, EUR=céntimo/céntimos, GBP=penique/peniques, JPY=")
    before_cents = " con "
    clock_words = words("h horas hrs")
    before_month = r"(?:\.?º)? de"
    before_year = " del? "

    def number_rules(self) -> list[Rule]:
        suffixed = r"(?<![\d.,])(\d{1,3})\.?(er|ᵉʳ|[rdtmvn][oa]|era)\b"
        return [Rule(suffixed, self._suffixed), *super().number_rules()]

    def number(self, number: Number, place: Place = ALONE) -> str:
        words = super().number(number, place)
        return words.replace(" coma ", " punto ") if self.cldr.decimal_mark == "." else words

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        words = _shortened(self.spell(number), "(?= mil)")
        if self.is_feminine(place):
            # Millions are masculine nouns themselves, so only what follows them agrees.
            millions, mark, rest = words.rpartition("ill")
            return millions + mark + ending(rest.replace("ientos", "ientas"), "uno", "una")
        return _shortened(words, "$") if self.counts(place) else words

    def bare_number(self, number: int, place: Place) -> str:
        is_hour = number == 1 and place.previous == "la"
        return "una" if is_hour else super().bare_number(number, place)

    def gendered_ordinal(self, number: int, *, feminine: bool) -> str:
        if number in _ORDINALS:
            return ending(_ORDINALS[number], "o", "a" if feminine else "o")
        return super().gendered_ordinal(number, feminine=feminine)

    def ordinal(self, number: int, place: Place = ALONE) -> str:
        words = super().ordinal(number, place)
        return ending(words, "(?<=primer|tercer)o", "") if self.counts(place) else words

    def time(self, hour: int, minute: int, place: Place) -> str:
        hours = self.cardinal(hour, ALONE.followed_by("horas"))
        if minute:
            return f"{hours} y {self.cardinal(minute)}"
        return join(hours, "horas" if hour > 12 or not hour else "")

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        parts = [self.day(day), self.cldr.month(month), self.year(year) if year else ""]
        return " de ".join(filter(None, parts))

    def day(self, day: int) -> str:
        return "primero" if day == 1 else self.cardinal(day)

    def _suffixed(self, match: Match, place: Place) -> str:
        words = self.gendered_ordinal(int(match[1]), feminine=match[2].endswith("a"))
        return words.removesuffix("o") if match[2] in ("er", "ᵉʳ") else words


def _shortened(words: str, where: str) -> str:
    """Before a masculine noun, "uno" loses its ending."""
    return re.sub(rf"\buno{where}", "un", re.sub(f"veintiuno{where}", "veintiún", words))
