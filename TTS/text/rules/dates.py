"""Dates and times of day."""

import datetime
import re

from TTS.text.languages.base import Language, Number
from TTS.text.rules.rule import Match, Place, Rule, any_of, join

HOUR, MINUTE = r"(?P<hour>[01]?\d|2[0-4])", r"(?P<minute>[0-5]\d)"
_LEAP_YEAR = 2000  # in which every day of every month exists


def numeric_date(
    language: Language, text: str, place: Place, order: str | None = None
) -> str | None:
    """Read a date such as 4/23/2021, or give None if there is no such day.

    Without an `order`, it is the locale's, unless only the other one makes a date.
    """
    parts = re.findall(r"\d+", text)
    if order:
        orders = [order]
    elif len(parts[0]) == 4:
        orders = ["ymd"]
    else:
        usual = language.cldr.date_order
        orders = [usual, "dmy", "mdy"] if usual != "ymd" else ["dmy", "mdy"]
        orders = [name if len(parts) == 3 else name.replace("y", "") for name in orders]
    for name in orders:
        if len(name) != len(parts) or any(len(part) > 4 for part in parts):
            continue
        fields = dict(zip(name, map(int, parts), strict=True))
        day, month, year = fields.get("d", 0), fields.get("m", 0), fields.get("y")
        year = 2000 if year == 0 else year  # written as 00
        if _exists(day, month, year):
            return language.date(day, month, year, place)
    return None


def _exists(day: int, month: int, year: int | None) -> bool:
    try:
        datetime.date(year or _LEAP_YEAR, month, day)
    except ValueError:
        return False
    return True


def month_numbers(language: Language) -> dict[str, int]:
    return language.cldr.month_numbers("abbreviated") | language.cldr.month_numbers("wide")


def month_pattern(language: Language) -> str:
    """The group `month`. An abbreviation takes its dot along, as the group `month_dot`."""
    full = any_of(language.cldr.month_numbers("wide"))
    names = any_of(month_numbers(language))
    return (
        rf"(?P<month>(?i:(?P<full_month>{full})|{names}))(?!\w)(?(full_month)|(?P<month_dot>\.)?)"
    )


def date_rules(language: Language) -> list[Rule]:
    if not language.cldr.is_known:
        return []
    months = month_numbers(language)

    def closing(match: Match, place: Place) -> str:
        return language.full_stop(place) if match[0].endswith(".") else ""

    def numeric(match: Match, place: Place) -> str | None:
        words = numeric_date(language, match["date"], place)
        return words and words + closing(match, place)

    def named(match: Match, place: Place) -> str | None:
        day, year = int(match["day"]), int(match["year"]) if match["year"] else None
        month = months.get(match["month"].lower(), 0)
        # Without a dot or a year, an abbreviation may be a word: "5 sets", "2 mar".
        is_sure = match["full_month"] or year or match["month_dot"] or match["month"].istitle()
        is_verb = language.code == "en" and match["month"].islower() and not year
        if not is_sure or is_verb or not _exists(day, month, year):
            return None
        return language.date(day, month, year, place) + closing(match, place)

    forms = (
        r"\d{4}(?P<iso>[-/.])\d\d?(?P=iso)\d\d?",
        r"\d\d?(?P<mark>[-/.]|\. )\d\d?(?P=mark)\d{4}",
        r"\d\d?/\d\d?/\d\d",
        r"\d\d\.\d\d\.\d\d",
    )
    after_year = f"(?:{language.after_year})?"
    rules = [Rule(rf"(?<![\d./])(?P<date>{'|'.join(forms)})(?![./]?\d){after_year}", numeric)]
    if language.has_grammar:
        day = rf"(?<![\w.,:])(?P<day>\d\d?){language.before_month} {month_pattern(language)}"
        year = rf"(?:{language.before_year}(?P<year>[12]\d{{3}})(?!\d){after_year})?"
        rules.append(Rule(day + year, named))
    return rules


def time_rules(language: Language) -> list[Rule]:
    if not language.has_grammar:
        return []

    def read(match: Match, place: Place) -> str:
        words = language.time(int(match["hour"]), int(match["minute"]), place)
        if second := int(match.groupdict().get("second") or 0):
            seconds = language.counted(Number(str(second)), language.cldr.unit("duration-second"))
            return join(words, language.and_word, seconds)
        return words

    word = rf" ?{any_of(language.clock_words)}(?!\w)"
    return [
        Rule(rf"(?<![\d:]){HOUR}:{MINUTE}(?::(?P<second>[0-5]\d))?(?!:?\d)(?:{word})?", read),
        Rule(
            rf"(?<![\d.,]){HOUR}\.{MINUTE}(?:{word}|(?= ?(?:-|bis|tot) ?\d\d?\.\d\d{word}))", read
        ),
    ]
