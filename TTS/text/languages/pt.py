"""Portuguese, of Portugal and of Brazil."""

import re

from TTS.text.languages.base import ALONE, ending
from TTS.text.languages.romance import Romance
from TTS.text.rules.rule import Match, Place, Rule, join, table, words


class Portuguese(Romance):
    signs = table(
        "&=e, +=mais, -=menos, @=arroba, %=por cento, ×=vezes, ÷=dividido por, ±=mais ou menos, "
        "§=parágrafo, №=número, #=número, ~=cerca de, <=menor que, >=maior que, °=graus, "
        ".=ponto, /=barra, _=sublinhado, :=dois pontos"
    ) | {"=": "igual a"}
    decimal_word, range_word, ratio_word, per_word, and_word = "vírgula", "a", "para", "por", "e"

    titles = table(
        "sr=senhor, sra=senhora, sr.ª=senhora, srta=senhorita, dr=doutor, dra=doutora, "
        "dr.ª=doutora, prof.=professor, profa.=professora, prof.ª=professora, eng.=engenheiro, "
        "D.=dom, Sta.=santa, Sto.=santo, av.=avenida, R.=rua, p. ex.=por exemplo, "
        "aprox.=aproximadamente, séc.=século,"
        " pág.=página, págs.=páginas, exmo.=excelentíssimo"
    )
    abbreviations = table(
        "etc=et cetera, a.c.=antes de Cristo, d.c.=depois de Cristo, ltda.=limitada, "
        "lda.=limitada, Cia.=companhia"
    )
    before_numbers = table(
        "n.º=número, nº=número, n°=número, n.=número, p.=página, art.=artigo, cap.=capítulo, "
        "tel.=telefone, vol.=volume, ap.=apartamento, apto.=apartamento"
    )
    code_names = "código|pin|senha"
    copulas = "é|era"
    dialling = r"tel|telefone|lig[au]\w*"
    openers = words("o a os as um uma ele ela eu não é em no na mas e depois por")
    numbered = words("século séculos séc. capítulo tomo ato artigo volume página número")
    rulers = words("pedro joão afonso manuel carlos luís henrique paulo maria isabel bento")

    feminine = (
        r"(?:as?|[çs](?:ão|ões)|dades?|age(?:m|ns)|ãs?|^(?:vez(?:es)?|mulher(?:es)?|colher(?:es)?|"
        r"flor(?:es)?|(?:noite|parte|classe|tarde|chave|árvore|fase|série|foto|moto|mão|mãe)s?))$"
    )
    masculine = words("dia problema programa sistema tema idioma mapa planeta grama quilograma")
    no_nouns = words(
        "a e ou de da das do dos em na nas no por para com o as à é que era contra "
        "nos aos após sobre entre desde durante mais menos antes depois"
    )
    queens = words("maria isabel página")
    million_ending = "(?:ilh|ili)(?:ão|ões)"
    parts = table("2=meio/meios, 3=terço/terços")

    currencies = table("euros=EUR, reais=BRL")
    before_cents = " e "
    clock_words = words("h horas")
    before_month = r"(?:\.?[º°])? de"
    before_year = " de "

    def __init__(self, name: str) -> None:
        super().__init__(name)
        in_brazil = name == "pt-br"
        self.num2words_name, self.locale_name = ("pt_BR", "pt_BR") if in_brazil else ("pt", "pt_PT")
        euro_cents = "centavo/centavos" if in_brazil else "cêntimo/cêntimos"
        self.cents = table(f"*=centavo/centavos, EUR={euro_cents}, JPY=")

    def number_rules(self) -> list[Rule]:
        clock = r"(?<![\d.,:])([01]?\d|2[0-4])h(?:([0-5]\d)(?:min)?)?\b"
        return [Rule(clock, self._clock), *super().number_rules()]

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        words = self.spell(number)
        if not self.is_feminine(place):
            return words
        # Millions are masculine nouns themselves, so only what follows them agrees.
        *millions, rest = re.split(f"({self.million_ending})", words)
        rest = re.sub(r"\bdois\b", "duas", rest.replace("entos", "entas"))
        return "".join(millions) + ending(rest, r"\bum", "uma")

    def bare_number(self, number: int, place: Place) -> str:
        is_hour = place.previous == "às" and not self.counts(place)
        return super().bare_number(number, ALONE.followed_by("horas") if is_hour else place)

    def time(self, hour: int, minute: int, place: Place) -> str:
        hours = self.cardinal(hour, ALONE.followed_by("horas"))
        if minute:
            return f"{hours} e {self.cardinal(minute)}"
        return join(hours, "horas" if hour > 1 else "hora")

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        parts = [self.day(day), self.cldr.month(month), self.year(year) if year else ""]
        return " de ".join(filter(None, parts))

    def day(self, day: int) -> str:
        return "primeiro" if day == 1 and self.name == "pt-br" else self.cardinal(day)

    def _clock(self, match: Match, place: Place) -> str:
        return self.time(int(match[1]), int(match[2] or 0), place)
