"""French."""

import re

from TTS.text.languages.base import ALONE, ending
from TTS.text.languages.romance import Romance
from TTS.text.rules.rule import Match, Place, Rule, join, table, words
from TTS.text.rules.words import ROMAN_NUMERAL, roman_value

_ORDINAL_ENDING = r"(?P<ending>ers?|ères?|res?|è?mes?|emes?|ièmes?|ᵉʳ|ᵉ|es?|ndes?|nds?)\b"


class French(Romance):
    signs = table(
        "&=et, +=plus, -=moins, @=arobase, %=pour cent, ×=fois, ÷=divisé par, ±=plus ou moins, "
        "§=paragraphe, №=numéro, #=numéro, ~=environ, <=inférieur à, >=supérieur à, °=degrés, "
        ".=point, /=slash, _=tiret bas, :=deux points"
    ) | {"=": "égale"}
    decimal_word, range_word, ratio_word, per_word, and_word = "virgule", "à", "à", "par", "et"

    titles = table(
        "M.=monsieur, MM.=messieurs, mme=madame, mmes=mesdames, mlle=mademoiselle, dr=docteur, "
        "Pr=professeur, pr.=professeur, Mgr=monseigneur, St=saint, Ste=sainte, av.=avenue, "
        "bd=boulevard, p. ex.=par exemple, c.-à-d.=c'est-à-dire, env.=environ, cf.=confer, "
        "tél.=téléphone, n°=numéro, nº=numéro"
    )
    abbreviations = table(
        "etc=et cetera, av. j.-c.=avant Jésus-Christ, apr. j.-c.=après Jésus-Christ, "
        "s.v.p.=s'il vous plaît, svp=s'il vous plaît, Cie=compagnie, rdv=rendez-vous"
    )
    before_numbers = table(
        "p.=page, pp.=pages, art.=article, vol.=volume, chap.=chapitre, n°=numéro, nº=numéro"
    )
    code_names = "code|pin|mot de passe"
    copulas = "est|était"
    dialling = r"tél|téléphone|appel\w*|composez"
    openers = words("le la les l un une il elle ils elles je j nous vous on ce c mais et puis en")
    numbered = words("chapitre tome acte scène article livre titre page numéro")
    rulers = words("louis henri charles françois napoléon philippe paul jean élisabeth benoît")
    centuries = words("siècle")

    feminine = (
        r"(?:ion|té|ée|ure|[ae]nce|tte|lle|nne|sse|ine|ière|ie|ade|ude|ise|che|que|nde|"
        r"^(?:minute|fois|page|femme|nuit|livre|place|chambre|maison|voix|table|classe|pièce|"
        r"pomme|carte|chose|porte|rue|tranche|cuillère|part|étape|victoire|école))s?$"
    )
    masculine = words("million billion avion camion lycée musée côté été comité dimanche disque")
    no_nouns = words(
        "à et ou de du des d en sur pour par le la les au aux est que qui contre "
        "dans sans sous vers après depuis entre mais puis plus moins"
    )
    queens = words("élisabeth catherine")
    million_ending = "(?:illion|illiard)s?"
    parts = table("2=demi/demis, 3=tiers/tiers, 4=quart/quarts")
    last_roman_ordinal = 1

    scales = table("Md=9, Mds=9")
    currencies = table("euros=EUR")
    cents = table("*=centime/centimes, USD=cent/cents, GBP=penny/pence, JPY=")
    before_cents = " et "
    names_cents = False
    clock_words = words("heures h")
    before_month = "(?:er|ᵉʳ)?"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.num2words_name = {"fr-be": "fr_BE", "fr-ch": "fr_CH"}.get(name, "fr")

    def number_rules(self) -> list[Rule]:
        return [
            Rule(r"(?<![\d.,])([01]?\d|2[0-4]) ?h(?: ?([0-5]\d))?(?![\w'])", self._clock),
            Rule(rf"(?<![\d.,])(?P<digits>\d{{1,6}}){_ORDINAL_ENDING}", self._ordinal),
            Rule(r"(?<!\d)0\d(?:[ .]\d\d){4}(?!\d)", self._telephone),
            *super().number_rules(),
        ]

    def word_rules(self) -> list[Rule]:
        return [Rule(ROMAN_NUMERAL + _ORDINAL_ENDING, self._ordinal)]

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        words = self.spell(number)
        return ending(words, r"\bun", "une") if self.is_feminine(place) else words

    def gendered_ordinal(self, number: int, *, feminine: bool) -> str:
        if number == 1:
            return "première" if feminine else "premier"
        return re.sub("(?<=vingt)s|(?<=cent)s", "", self.spell(number, "ordinal"))

    def decimals(self, digits: str) -> str:
        return self.integer(digits) if len(digits) <= 3 else self.digits(digits)

    def millions_of(self, millions: str, noun: str) -> str:
        return f"{millions} d'{noun}" if noun[0] in "aeéiouh" else f"{millions} de {noun}"

    def half(self, *, feminine: bool) -> str:
        return "une demi" if feminine else "un demi"

    def time(self, hour: int, minute: int, place: Place) -> str:
        hours = self.cardinal(hour, ALONE.followed_by("heures"))
        minutes = self.cardinal(minute, ALONE.followed_by("minutes")) if minute else ""
        return join(hours, "heures" if hour > 1 else "heure", minutes)

    def day(self, day: int) -> str:
        return "premier" if day == 1 else self.cardinal(day)

    def roman(self, number: int, place: Place) -> str:
        return (
            self.ordinal(number) if place.next in self.centuries else super().roman(number, place)
        )

    def _clock(self, match: Match, place: Place) -> str:
        return self.time(int(match[1]), int(match[2] or 0), place)

    def _telephone(self, match: Match, place: Place) -> str:
        return ", ".join(map(self.integer, re.split("[ .]", match[0])))

    def _ordinal(self, match: Match, place: Place) -> str | None:
        numeral, suffix = match.groupdict().get("roman"), match["ending"]
        if numeral and (numeral[0] == "L" or match[0] in ("Ver", "Vers", "Ire", "Inde", "Indes")):
            return None  # words, as are "Le" and "Les"
        if suffix.startswith("nd"):
            return f"seco{suffix}"
        number = roman_value(numeral) if numeral else int(match["digits"])
        return self.gendered_ordinal(number, feminine="re" in suffix) + "s" * suffix.endswith("s")
