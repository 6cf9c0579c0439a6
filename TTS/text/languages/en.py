"""English."""

import re
from decimal import Decimal

from TTS.text.languages.base import ALONE, Language, Number, ending
from TTS.text.rules.rule import Match, Place, Rule, any_of, join, table, words

_DENOMINATORS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
_GROUPED = r"(?<![\d.])(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})"
_DAY_OR_ZONE = ("day", "eastern", "central", "mountain", "pacific", "ber", "uary")
_SAINTS = words(
    "andrew andrews anne edmunds francis george helens james john joseph lawrence louis luke "
    "martin mary michael nicholas patrick paul peter petersburg thomas"
)
_BEFORE_YEARS = words("in since by until from of the during before after year circa and to")
# Before a plural, these show a year only from 1500 on: "his 1992 novels", but "his 1234 readers".
_BEFORE_DATED_THINGS = re.compile(
    r"his|her|its|their|my|our|your|whose|\w+'s|th[eo]se|early|mid|late|spring|summer|fall|autumn|"
    r"winter|classic|famous|original|best|old|new|many|several|both|two|three"
)
_ALWAYS_COUNTED = words("people men women feet miles meters metres times years words pages dollars")
_ALSO_BEFORE_COUNTS = words("from of the and to")
_NO_PLURALS = words("does always perhaps sometimes towards afterwards")
_AFTER_YEARS = words(
    "brings marks looks seems begins ends elections results models taxes novels films movies "
    "albums memoirs riots floods"
)
_BEFORE_SECONDS = words("for in after every each within wait waited took takes lasts lasted last")
_AFTER_SECONDS = words("left remaining ago later long each timer timeout delay break rest flat")
_NO_NOUNS = words("and then or to before after at on in with until if so please")
_BEFORE_DECADES = words("the his her their my our your early mid late")
_OPERATORS = {"!=": "is not equal to", "<=": "is at most", ">=": "is at least"}
_OPERATORS |= {"&&": "and", "||": "or"}
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_RATING = re.compile(r"(?i)\b(?:rat(?:e|ed|ing)|scored?|g[ai]ve it)(?: \w+){0,2}:? $")
# The letters whose sound a stammer repeats. A soft c or g and a silent letter have none.
_ONSET = re.compile(r"[cstp]h|[bdfjlmnrstvyz]|p(?![sn])|w(?!r)|k(?!n)|[cg](?![eiyn])|h(?!our|on)")


def _range_among(names: list[str]) -> Rule:
    """As in Mon-Fri. A dash with spaces around it may be a pause between two whole names."""
    whole = {name[:length]: name for name in names for length in (3, 4, 5, None)}
    name = any_of(whole)

    def read(match: Match, place: Place) -> str | None:
        first, last = whole[match[1]], whole[match[2]]
        is_pause = " " in match[0] and match[1] == first and place.next
        return None if first == last or is_pause else f"{first} to {last}"

    return Rule(rf"(?<![\w-])({name})\.?(?:-| [-—] )({name})(?![\w-])", read)


class English(Language):
    signs = table(
        "&=and, +=plus, -=minus, @=at, %=percent, ×=times, ÷=divided by, ±=plus or minus, "
        "§=section, №=number, #=number, ~=about, <=less than, >=greater than, °=degrees, "
        ".=dot, /=slash, _=underscore, :=colon, ?=question mark"
    ) | {"=": "equals"}
    decimal_word, range_word, ratio_word, per_word, and_word = "point", "to", "to", "per", "and"

    titles = table(
        "mr=mister, mrs=missus, Ms=miz, ms.=miz, dr=doctor, drs.=doctors, prof.=professor, "
        "Prof=professor, Messrs=messers, Maj.=major, Gen.=general, Rev.=reverend, lt.=lieutenant, "
        "Hon.=honorable, sgt=sergeant, capt=captain, Col.=colonel, Gov.=governor, Sen.=senator, "
        "Rep.=representative, Pres.=president, Fr.=father, Cpl.=corporal, Adm.=admiral, "
        "Mt=mount, Ft=fort, vs=versus, e.g.=for example, i.e.=that is, cf.=compare, "
        "approx.=approximately, incl.=including, viz.=namely, w/=with, w/o=without"
    )
    abbreviations = table(
        "etc=et cetera, jr=junior, Sr.=senior, co.=company, ltd=limited, esq.=esquire, "
        "inc.=incorporated, Corp.=corporation, Bros.=brothers, dept.=department, Ave.=avenue, "
        "Rd=road, Blvd=boulevard, Ln.=lane, Hwy=highway, ft.=feet, misc.=miscellaneous, "
        "govt.=government, Ph.D.=P H D, et al.=et al, Feb.=February, Apr.=April, "
        "Aug.=August, Sept.=September, Oct.=October, Nov.=November, Dec.=December, "
        "Mon.=Monday, Tue.=Tuesday, Tues.=Tuesday, Wed.=Wednesday, Thu.=Thursday, "
        "Thurs.=Thursday, Fri.=Friday"
    )
    before_numbers = table(
        "no.=number, nos.=numbers, p.=page, pp.=pages, vol.=volume, fig.=figure, "
        "vols.=volumes, pt.=part, bk.=book, chap.=chapter, sect.=section, "
        "ch.=chapter, sec.=section, apt.=apartment, ext.=extension, tel.=telephone, ca.=circa, "
        "c.=circa, est.=established, Art.=article, Jan.=January, Mar.=March"
    )
    openers = words(
        "the a an he she it they we i you this that these those there then but and so his her "
        "their our my in on at if when what why how who as after now no yes please do don is "
        "from for with to by it all some many most one"
    )
    numbered = words(
        "war chapter part act scene volume book section article phase stage type class title "
        "level episode appendix table figure room page bowl mark"
    )
    rulers = words(
        "henry edward george william charles james richard elizabeth mary louis philip john "
        "paul pius leo benedict gregory peter alexander nicholas frederick napoleon catherine"
    )
    after_pronoun = words("am was have had will would do did think know said can could don")

    code_names = (
        r"(?:pass|zip|post)?code|pin|otp|password|zip|id|extension|ext|cvv|dial|"
        r"(?:card|account) ending(?: in| with)?|"
        r"(?:account|booking|card|case|confirmation|emergency|invoice|order|phone|pin|policy|"
        r"reference|serial|ticket|tracking)(?: number| no|(?= ?#))"
    )
    copulas = "is|was"
    dialling = r"tel|(?:tele)?phoned?|call\w*|dial\w*|ring|rang|text|fax|contact|mobile|enter"
    emergency_numbers = words("101 111 112 211 311 411 511 811 911 988 999")
    operators = _OPERATORS
    lettered = words("b-ball b-boy c-clamp c-class c-corp d-day d-dimer s-shaped t-test t-tests")

    units = table(
        "lbs=mass-pound, hrs=duration-hour, mins=duration-minute, secs=duration-second, "
        "kph=speed-kilometer-per-hour, tsp=volume-teaspoon, tbsp=volume-tablespoon, "
        "sq. ft=area-square-foot, yds=length-yard"
    )
    scales = table("bn=9, mn=6, k=3")
    currency_word = -1
    cents = table("*=cent/cents, GBP=penny/pence, INR=paisa/paise, JPY=")
    before_cents = ", "
    before_month = "(?:st|nd|rd|th)?(?: of)?"
    before_year = ",? "

    def number_rules(self) -> list[Rule]:
        from TTS.text.rules.dates import MINUTE, month_pattern

        half_day = r" ?(?P<half>[AaPp])(?:\. ?[Mm]\b(?P<dot>\.)?|[Mm]\b)"
        return [
            Rule(
                rf"(?<!\w)(?=[A-Z])(?:(?P<sept>Sept)\.?|{month_pattern(self)}) (?P<day>[0-3]?\d)"
                r"(?:st|nd|rd|th)?(?![\w%]|[.,:]\d)(?:-(?P<last>[0-3]?\d)(?!\w))?",
                self._month_and_day,
            ),
            Rule(rf"(?<![\d.:])(?P<hour>[01]?\d)(?:[:.]{MINUTE})?{half_day}", self._twelve_hours),
            Rule(rf"{_GROUPED}(?i:st|nd|rd|th)\b", self._ordinal),
            Rule(
                r"(?<![\w.,])(?:(?P<hour>\d{1,3})h ?)?(?P<minute>\d{1,3})m(?:in)?"
                r"(?: ?(?P<second>\d\d?)s)?\b",
                self._duration,
            ),
            Rule(r"(?<![\w.,'])(\d{1,3})(?:\.(\d{1,6}))?s\b", self._seconds),
            Rule(r"(?:'|(?<![\d.,]))(\d{1,3}0)'?s\b(?!\. ?\d)", self._decade),
            Rule(r"""(?<![\d.])(\d)['′] ?(\d\d?)(?:["″]|'')""", self._height),
            Rule(r"(?<![\d.,])(\d\d?) ?ft\.? (\d\d?) ?in\b(?:\.(?= [a-z]|,))?", self._feet),
            Rule(r"(?<=\d)-(ft|lb|oz|km|kg)\b(?:\.(?= [a-z]))?", self._unit_as_adjective),
            Rule(r"(?<![\d.,])(\d{1,4})(?:\.(\d+))? ?in\.(?= [a-z]|,)", self._inches),
            Rule(r"(?<![\d.,])(\d\d?)(¢|p\b)", self._cents),
            Rule(r"(?<![\d.,/])(\d{1,3})(?:\.(\d\d?))?/(5|10|100)(?![\d/])", self._rating),
            Rule(r"(?<=[\w)])\^(\d{1,3})(?!\w|\.\d)", self._power),
        ]

    def word_rules(self) -> list[Rule]:
        return [Rule(r"\b(St|ST(?=\.)|st(?=\.)|Dr)\b\.?", self._saint_or_street)]

    def named_ranges(self) -> list[Rule]:
        return [_range_among(_WEEKDAYS.split()), _range_among(_MONTHS.split())]

    def spell(self, number: int, kind: str = "cardinal", **grammar: object) -> str:
        return super().spell(number, kind).replace(" and ", " ").replace("-", " ")

    def year(self, number: int) -> str:
        return self.spell(number, "year")

    def counts(self, place: Place) -> bool:
        noun = place.next_as_written
        is_plural = re.fullmatch(r"[a-z]{2,}[^siua]s", noun) and noun not in _NO_PLURALS
        return bool(is_plural) or noun in _ALWAYS_COUNTED

    def stammer(self, word: str, place: Place) -> str | None:
        if place.previous in ("a", "an", "the"):
            return None  # as in "the p-position"
        if word == "I" or word.startswith("I'"):
            return "I,"
        if re.match(r"(?i)th(?:e|at|is|ose|ough)", word):
            return "the"
        onset = _ONSET.match(word.lower())
        return f"{onset[0]}uh" if onset else ""

    def bare_number(self, number: int, place: Place) -> str:
        is_year = 1100 <= number < 2100 or (1000 < number < 1100 and place.previous == "in")
        if is_year and self.counts(place):
            is_year = self._dates_a_plural(number, place)
        return self.year(number) if is_year else self.cardinal(number)

    def _dates_a_plural(self, number: int, place: Place) -> bool:
        """Whether this is as in "his 1992 novels", and not as in "up to 1250 people"."""
        if place.next in _ALWAYS_COUNTED:
            ends_years = re.search(r"\b(?:1[5-9]|20)\d\d (?:to|and) $", place.before)
            return bool(ends_years) or place.previous in _BEFORE_YEARS - _ALSO_BEFORE_COUNTS
        is_dated = _BEFORE_DATED_THINGS.fullmatch(place.previous) or place.next in _AFTER_YEARS
        return place.previous in _BEFORE_YEARS or (bool(is_dated) and number >= 1500)

    def decimals(self, digits: str) -> str:
        return self.digits(digits)

    def cut_short(self, number: int) -> str:
        return join("oh" * (number < 10), self.cardinal(number))

    def fraction(self, numerator: int, denominator: int, place: Place) -> str:
        name = self.ordinal(denominator).removeprefix("one ")
        one, many = _DENOMINATORS.get(denominator, (name, f"{name}s"))
        return f"{self.cardinal(numerator)} {one if numerator == 1 else many}"

    def mixed_fraction(self, whole: int, numerator: int, denominator: int, place: Place) -> str:
        part = re.sub("^one (?!e)", "a ", self.fraction(numerator, denominator, place))
        return f"{self.cardinal(whole)} and {part}"

    def time(self, hour: int, minute: int, place: Place) -> str:
        if minute:
            return f"{self.cardinal(hour)} {self.cut_short(minute)}"
        on_the_hour = "o'clock" if 0 < hour <= 12 else "hundred"
        return join(self.cardinal(hour), on_the_hour * (not place.after.startswith(" o'clock")))

    def date(self, day: int, month: int, year: int | None, place: Place) -> str:
        name = self.cldr.month(month)
        if self.cldr.date_order == "mdy" and place.previous != "the":
            words = f"{name} {self.ordinal(day)}"
        else:
            words = join("the" * (place.previous != "the"), self.ordinal(day), "of", name)
        if year is None:
            return words
        return f"{words}, {self.cut_short(year) if year < 100 else self.year(year)}"

    def roman(self, number: int, place: Place) -> str:
        if place.previous in self.rulers:
            return f"the {self.ordinal(number)}"
        return self.cardinal(number)

    def _month_and_day(self, match: Match, place: Place) -> str | None:
        from TTS.text.rules.dates import month_numbers

        days = [int(day) for day in match.group("day", "last") if day]
        month = 9 if match["sept"] else month_numbers(self).get(match["month"].lower())
        if not month or not all(1 <= day <= 31 for day in days):
            return None
        return f"{self.cldr.month(month)} {' to '.join(map(self.ordinal, days))}"

    def _twelve_hours(self, match: Match, place: Place) -> str:
        minute = int(match["minute"] or 0)
        clock = join(self.cardinal(int(match["hour"])), self.cut_short(minute) if minute else "")
        names_day_or_zone = place.next_as_written.isupper() or place.next.endswith(_DAY_OR_ZONE)
        dot = self.full_stop(place, names_follow=names_day_or_zone) if match["dot"] else ""
        return f"{clock} {match['half'].upper()} M{dot}"

    def _ordinal(self, match: Match, place: Place) -> str:
        return self.ordinal(int(match[1].replace(",", "")))

    def _duration(self, match: Match, place: Place) -> str | None:
        """An m alone is a metre, unless the sentence is about a timer."""
        parts = {unit: count for unit, count in match.groupdict().items() if count}
        if len(parts) == 1 and not re.search(r"(?i)\b(?:timer|timeout|wait)\b[^.]*$", place.before):
            return None
        return " ".join(
            self.counted(Number(str(int(count))), self.cldr.unit(f"duration-{unit}"))
            for unit, count in parts.items()
        )

    def _seconds(self, match: Match, place: Place) -> str | None:
        """30s is also a decade, an age and a plural, so the words around it must show a time."""
        before_range = Place(re.sub(r"\d+s?(?:-| to )$", "", place.before))
        is_round = match[1].endswith("0")
        is_announced = before_range.previous in _BEFORE_SECONDS and (
            not is_round or not place.next or place.next in _NO_NOUNS  # but "for 80s music"
        )
        is_timer = re.search(r"(?i)\b(?:timer|timeout|delay)\b[^.]*$", place.before)
        is_followed = place.next in _AFTER_SECONDS and place.previous not in _BEFORE_DECADES
        is_name = re.search(r"(?:\bthe|[A-Z]\w*) $", place.before)  # "the 45s", "iPhone 11s"
        is_odd = len(match[1]) == 2 and not is_round and not is_name
        is_weather = re.search(r"(?i)\b(?:temperatures?|highs?|lows?) in $", place.before)
        if is_weather or not (match[2] or is_announced or is_timer or is_followed or is_odd):
            return None
        return self.counted(Number(match[1], match[2] or ""), self.cldr.unit("duration-second"))

    def _rating(self, match: Match, place: Place) -> str | None:
        """Without a sign of a rating, 8/10 is a fraction."""
        if not (match[2] or place.next in ("stars", "points") or _RATING.search(place.before)):
            return None
        return f"{self.number(Number(match[1], match[2] or ''))} out of {self.integer(match[3])}"

    def _power(self, match: Match, place: Place) -> str:
        named = {"2": "squared", "3": "cubed"}.get(match[1])
        return named or f"to the power of {self.integer(match[1])}"

    def _decade(self, match: Match, place: Place) -> str:
        return ending(self.bare_number(int(match[1]), ALONE), "y", "ie") + "s"

    def _height(self, match: Match, place: Place) -> str:
        return f"{self.integer(match[1])} foot {self.integer(match[2])}"

    def _feet(self, match: Match, place: Place) -> str:
        feet = self.counted(Number(match[1]), self.cldr.unit("length-foot"))
        return f"{feet} {self.counted(Number(match[2]), self.cldr.unit('length-inch'))}"

    def _unit_as_adjective(self, match: Match, place: Place) -> str:
        return self.cldr.unit(self.cldr.unit_symbols[match[1]])(Decimal(1))

    def _inches(self, match: Match, place: Place) -> str:
        return self.counted(Number(match[1], match[2] or ""), self.cldr.unit("length-inch"))

    def _cents(self, match: Match, place: Place) -> str:
        return self.counted(
            Number(match[1]), self.forms(self.cents["GBP" if match[2] == "p" else "*"])
        )

    def _saint_or_street(self, match: Match, place: Place) -> str | None:
        """`St.` and `Dr.` are a street and a drive after a name, and titles before one."""
        earlier = place.before.split()
        after_name = bool(re.fullmatch(r"[A-Z]\w+|\d+(?:st|nd|rd|th)", "".join(earlier[-1:])))
        after_name &= place.previous not in self.openers
        before_name = place.next_as_written[:1].isupper() and place.next not in self.openers
        dot = self.full_stop(place) if match[0].endswith(".") else ""
        if match[1] == "Dr":
            return f"drive{dot}" if after_name and not before_name else None
        # The capital of a sentence's first word does not make it a name: "Visit St. Paul".
        opens_sentence = len(earlier) < 2 or earlier[-2].endswith((".", "!", "?"))
        if after_name and not (before_name and (opens_sentence or place.next in _SAINTS)):
            return f"street{dot}"
        return (
            "saint"
            if place.next and (before_name or match[1] == "st" or not earlier)
            else f"street{dot}"
        )
