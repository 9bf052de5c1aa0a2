"""The spellings of a date. Their groups are y, m and d, or a and b where the order is open."""

import functools
import re
from datetime import date
from typing import NamedTuple

from medveil.transforms.dates.numerals import NUMERAL, read_number

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NAME = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
YEAR = r"(?:1[89]|2[01])\d\d"
_M, _D = "(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_MM, _DD = "(?:1[0-2]|0[1-9])", r"(?:3[01]|[12]\d|0[1-9])"
_ORDINAL = "(?P<th>(?i:st|nd|rd|th))?"
_ZH_YEAR = rf"(?P<y>{YEAR}|\d{{2,3}}|{NUMERAL}{{4}}) ?年 ?"
_ZH_MONTH = f"(?P<m>{_M}|[十拾][一二壹贰]?|[元一二三四五六七八九壹贰叁肆伍陆柒捌玖]) ?月"
_ZH_DAY = f"(?P<d>{_D}|{NUMERAL}{{1,3}})"

YEAR_FIRST = rf"(?P<y>{YEAR}) ?(?P<s>[-/._]) ?(?P<m>{_M}) ?(?P=s) ?(?P<d>{_D})"
YEAR_LAST = rf"(?P<a>{_D})(?P<s>[-/._]| (?=\d\d \d{{4}}))(?P<b>{_D})(?P=s)(?P<y>{YEAR}|\d\d)"
CHINESE = rf"(?:{_ZH_YEAR})?{_ZH_MONTH} ?{_ZH_DAY}(?: ?[日号])?"
CHINESE_MONTH = rf"(?:{_ZH_YEAR})?{_ZH_MONTH}"
MONTH_DAY = (
    rf"(?P<m>{MONTH_NAME})\.?[ -]{{0,2}}(?:the )?(?P<d>{_D}){_ORDINAL}(?:(?:, ?| |-"
    rf"| \d\d:\d\d:\d\d (?:[A-Z]{{3,4}} |[-+]\d{{4}} )?)(?P<y>{YEAR})|,? '(?P<yy>\d\d))?"
)
DAY_MONTH = (
    rf"(?P<d>{_D}){_ORDINAL}(?: of |[ ./-])?(?P<m>{MONTH_NAME})"
    rf"(?:\.?,?[ ./-]?(?P<y>{YEAR})|(?:[/-]| ')?(?P<yy>\d\d))?"
)
NAMED_MONTH = rf"(?P<m>{MONTH_NAME})(?:\.?(?:,? | of |[-/])?(?P<y>{YEAR})|(?: '|-)(?P<yy>\d\d))?"
YEAR_NAMED_MONTH = rf"(?P<y>{YEAR})(?P<s>[-/. ]?)(?P<m>{MONTH_NAME})(?P=s)(?P<d>{_D})"
ORACLE_CHINESE = rf"(?P<d>{_D})-(?P<m>{_M})月 ?-(?P<y>{YEAR}|\d\d)"
COMPACT = rf"(?P<y>{YEAR})(?P<m>{_MM})(?P<d>{_DD})"
YEAR_MONTH = rf"(?P<y>{YEAR})[-/.](?P<m>{_M})"
MONTH_YEAR = rf"(?P<m>{_M})[-/.](?P<y>{YEAR})"
NO_YEAR = rf"(?P<a>{_D})[-/.](?P<b>{_D})"
# These are read only where a field's name, or the words around, say that they are dates.
_ONLY_IN_FIELDS = [
    rf"(?P<y>{YEAR}) ?(?P<m>{_MM})(?: (?P<d>{_DD}))?",
    rf"(?P<a>{_DD})(?P<b>{_DD})(?P<y>{YEAR})",
    rf"(?P<y>\d\d|1\d\d)(?P<m>{_MM})(?P<d>{_DD})",
    rf"(?P<a>{_DD})(?P<b>{_DD})(?P<y>\d\d)",
    rf"(?P<y>\d\d|1\d\d)(?P<s>[-/.])(?P<m>{_M})(?P=s)(?P<d>{_D})",
]
_SPREADSHEET_MONTH = rf"(?P<m>{MONTH_NAME})-(?P<y>\d\d)"
_YEAR_ALONE = rf"(?P<y>{YEAR}|{NUMERAL}{{4}})年?"
_DAY_ALONE = rf"(?P<d>{_D}) ?[日号]"

_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        *(
            YEAR_FIRST,
            COMPACT,
            CHINESE,
            YEAR_LAST,
            CHINESE_MONTH,
            _SPREADSHEET_MONTH,
            MONTH_DAY,
            DAY_MONTH,
            NAMED_MONTH,
        ),
        *(YEAR_NAMED_MONTH, ORACLE_CHINESE, YEAR_MONTH, MONTH_YEAR, NO_YEAR, _YEAR_ALONE, *_ONLY_IN_FIELDS, _DAY_ALONE),
    )
]
_LEAP_YEAR = 2000


class Reading(NamedTuple):
    """A date as it was written. A part that it does not give is None."""

    year: int | None  # as written: 24 stays 24
    month: int | None
    day: int | None
    places: dict[str, tuple[int, int]]  # of y, m, d and th in the text
    day_first: bool | None = None  # for 18/03/2024 and its like: the order in which it was read
    ambiguous: bool = False  # the other order gives another real date


@functools.lru_cache(maxsize=50_000)
def read_date(text: str, day_first: bool = False) -> Reading | None:
    """Read folded text that is one date and nothing else. The order matters only where both are possible."""
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            places = {
                name[0] if name == "yy" else name: match.span(name) for name, part in match.groupdict().items() if part
            }
            reading = _either_order(text, places, day_first) if "a" in places else _reading(text, places)
            if reading:
                return reading
    return None


def _either_order(text: str, places: dict[str, tuple[int, int]], day_first: bool) -> Reading | None:
    first, second = places.pop("a"), places.pop("b")
    readings = {
        False: _reading(text, {**places, "m": first, "d": second}),
        True: _reading(text, {**places, "d": first, "m": second}),
    }
    for order in (day_first, not day_first):
        if reading := readings[order]:
            return reading._replace(day_first=order, ambiguous=readings[not order] is not None)
    return None


def _reading(text: str, places: dict[str, tuple[int, int]]) -> Reading | None:
    try:
        year, month, day = (_number(text[slice(*places[part])]) if part in places else None for part in "ymd")
        date(year if year and year > 999 else _LEAP_YEAR, 1 if month is None else month, 1 if day is None else day)
    except (ValueError, KeyError):
        return None
    return Reading(year, month, day, places)


def _number(text: str) -> int:
    if text.isascii() and text.isalpha():
        return [month[:3] for month in MONTHS].index(text[:3].lower()) + 1
    return read_number(text)
