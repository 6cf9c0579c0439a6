"""What Unicode's locale data (CLDR) knows of a language: separators, months, units and money."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, partial

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit

Noun = Callable[[Decimal], str]  # the form that goes with a count

_UNITS = {
    "length": "kilometer meter centimeter millimeter micrometer nanometer mile yard foot",
    "area": "square-kilometer square-meter square-centimeter square-foot square-mile hectare",
    "volume": "cubic-meter cubic-centimeter liter deciliter centiliter milliliter gallon",
    "mass": "tonne kilogram gram milligram microgram pound ounce",
    "duration": "hour minute second millisecond",
    "speed": "kilometer-per-hour meter-per-second mile-per-hour",
    "temperature": "celsius fahrenheit",
    "angle": "degree",
    "concentr": "percent permille",
    "digital": "terabyte gigabyte megabyte kilobyte gigabit megabit",
    "frequency": "gigahertz megahertz kilohertz hertz",
    "power": "gigawatt megawatt kilowatt watt horsepower",
    "energy": "kilowatt-hour kilocalorie kilojoule",
    "electric": "volt milliampere",
    "pressure": "hectopascal millibar",
}
# Symbols that are written in many languages, though CLDR gives them for few or none.
_COMMON_SYMBOLS = {
    "°": "angle-degree",
    "h": "duration-hour",
    "s": "duration-second",
    "l": "volume-liter",
    "ml": "volume-milliliter",
    "cl": "volume-centiliter",
    "dl": "volume-deciliter",
    "m2": "area-square-meter",
    "km2": "area-square-kilometer",
    "m3": "volume-cubic-meter",
    "KB": "digital-kilobyte",
    "µg": "mass-microgram",
    "µm": "length-micrometer",
    "℃": "temperature-celsius",
}
# Other codes are left out because they are also words, as in `TOP 10` and `ALL 5`.
CURRENCY_CODES = (
    "USD EUR GBP JPY CNY CHF CAD AUD NZD INR BRL MXN ARS PLN RUB UAH SEK NOK DKK CZK HUF KRW ILS"
).split()
_CURRENCY_SIGNS = {"₽": "RUB", "₴": "UAH", "₺": "TRY", "US$": "USD", "¥": "JPY"}


class LocaleData:
    """One locale. For a language that CLDR lacks, `is_known` is false and names are English."""

    def __init__(self, *names: str) -> None:
        self.locale, self.is_known = Locale("en"), False
        for name in names:
            with suppress(UnknownLocaleError, ValueError):
                self.locale, self.is_known = Locale.parse(name), True
                break
        self.decimal_mark = get_decimal_symbol(self.locale)

    @property
    def groups_by_hundreds(self) -> bool:
        """As in India's 1,00,000."""
        return self.locale.decimal_formats[None].grouping[1] == 2

    @property
    def script(self) -> str | None:
        """The ISO 15924 code of the language's usual script."""
        likely = get_global("likely_subtags").get(self.locale.language, "").split("_")
        return likely[1] if self.is_known and len(likely) == 3 else None

    @cached_property
    def date_order(self) -> str:
        """Such as `mdy`."""
        pattern = self.locale.date_formats["short"].pattern.lower()
        return "".join(sorted("dmy", key=pattern.find))

    def month(self, number: int) -> str:
        """In the form that it has in a date."""
        return str(self.locale.months["format"]["wide"][number])

    def month_numbers(self, width: str) -> dict[str, int]:
        """By name in lower case, without a dot. `width` is `wide` or `abbreviated`."""
        names = self.locale.months["format"][width]
        return {name.lower().rstrip("."): number for number, name in names.items()}

    def plural(self, count: Decimal) -> str:
        return str(self.locale.plural_form(count))

    @cached_property
    def unit_symbols(self) -> dict[str, str]:
        """The unit for each of the language's own symbols, and for the international ones."""
        symbols = dict(_COMMON_SYMBOLS)
        for locale in (Locale("en"), self.locale):
            for kind, names in _UNITS.items():
                for unit in (f"{kind}-{name}" for name in names.split()):
                    symbol = format_unit(5, unit, "short", "0", locale).replace("5", "")
                    symbols[" ".join(symbol.split())] = unit
        return symbols

    def unit(self, unit: str) -> Noun:
        """Where the number does not come first, `{0}` stands in the name for it."""

        def name(count: Decimal) -> str:
            phrase = re.sub(
                r"\d+", "{0}", format_unit(count, unit, "long", "0", self.locale), count=1
            )
            return " ".join(phrase.removeprefix("{0}").split())

        return name

    @cached_property
    def currency_signs(self) -> dict[str, str]:
        signs = dict(_CURRENCY_SIGNS)
        for locale in (Locale("en"), self.locale):
            known = locale.currency_symbols
            signs |= {known[code]: code for code in CURRENCY_CODES if code in known}
        return signs

    def currency(self, code: str) -> Noun:
        return partial(get_currency_name, code, locale=self.locale)

    def scale(self, power: int, length: str = "long") -> Noun:
        """The word for ten to this power, such as "million", or with `short` its abbreviation."""
        forms = self.locale.compact_decimal_formats[length]

        def name(count: Decimal) -> str:
            size = str(10**power)
            pattern = forms.get(self.plural(count), {}).get(size) or forms["other"][size]
            return " ".join(re.sub("[0']", "", pattern.pattern).split())

        return name
