"""Every language without rules of its own. What stays unread is reported by `doubts`."""

from contextlib import suppress
from datetime import date

from TTS.text.languages.base import ALONE, Language, Number
from TTS.text.rules.rule import Place, table

# espeak-ng drops the minus sign in many languages, and CLDR has no word for it.
_MINUS_AND_DECIMAL_MARK = table(
    "af=minus komma, bg=минус запетая, ca=menys coma, cs=mínus celá, da=minus komma, "
    "el=μείον κόμμα, et=miinus koma, fa=منفی ممیز, fi=miinus pilkku, hi=माइनस दशमलव, "
    "hr=minus zarez, hu=mínusz egész, id=minus koma, is=mínus komma, lt=minus kablelis, "
    "lv=mīnus komats, nb=minus komma, ro=minus virgulă, sk=mínus celá, sl=minus vejica, "
    "sv=minus komma, tr=eksi virgül, uk=мінус кома, vi=âm phẩy"
)
_NUM2WORDS_HANGS = {"am"}


class OtherLanguage(Language):
    """Knows CLDR's separators, units, currencies and dates, and num2words' whole numbers."""

    has_grammar = False

    def __init__(self, name: str, keep_digits: bool) -> None:
        super().__init__(name)
        self._keep_digits = keep_digits or self.code in _NUM2WORDS_HANGS
        minus, _, self.decimal_word = _MINUS_AND_DECIMAL_MARK.get(self.code, "").partition(" ")
        self.signs = {"-": minus} if minus else {}

    def spell(self, number: int, kind: str = "cardinal", **grammar: object) -> str:
        """Empty if there are no words for it."""
        if not self._keep_digits:
            # Each of num2words' languages fails in its own way on a number that it lacks.
            with suppress(ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
                return super().spell(number, kind).strip()
        return ""

    def cardinal(self, number: int, place: Place = ALONE) -> str:
        return self.spell(number) or str(number)

    def number(self, number: Number, place: Place = ALONE) -> str:
        if number.fraction and not self.decimal_word:
            return f"{number.whole or 0}{self.cldr.decimal_mark}{number.fraction}"
        return super().number(number, place)

    def short_currency(self, name: str) -> str:
        return name

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        from babel.dates import format_date, format_skeleton

        if year is None:
            return format_skeleton("MMMMd", date(2000, month, day), locale=self.cldr.locale)
        written = format_date(date(year, month, day), "long", self.cldr.locale)
        if self._keep_digits:
            return written.rstrip(".")  # espeak-ng takes the dot after a day for an ordinal's
        parts = (part.rstrip(".,") for part in written.split())
        return " ".join(self.cardinal(int(part)) if part.isdecimal() else part for part in parts)
