"""Dates in a field whose name says that it holds them, where more spellings can be trusted than in prose."""

import re

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.transforms.dates.numbers import is_epoch, is_serial
from medveil.transforms.dates.spellings import read_date
from medveil.transforms.detect.quasi_rules import DATE_RULES

_DATE_AND_TIME = re.compile(
    r"""[\s'"=]{0,4}(?:(?P<compact>(?:18|19|20)\d{6})(?:\d\d){1,3}(?:\.?\d{1,6})?(?:[-+]\d{4}|Z)?"""
    r"""|/Date\((?P<epoch>-?\d+)[-+\d]*\)/"""
    r"""|(?P<number>-?\d+)\.\d+|(?P<date>\S.{0,30}?)(?:(?:T|,? {1,3}(?:at )?|(?<=\d{4}):"""
    r"""|(?<=日))[上下]?午?\d\d?[:时点.]\d.{0,30})?)[\s'"]{0,4}"""
)
_RECENT_EPOCH = re.compile(r"[12]\d{9}(?:\d{3}){0,3}")
_PLACEHOLDER_YEAR = re.compile(r"9999|0000|0001|2999|1753|4712")


def date_in_field(value: str, is_certain: bool) -> Span | None:
    """Find the date in a folded value that holds one and at most a time. `is_certain`: the field is no duration."""
    match = _DATE_AND_TIME.fullmatch(value)
    if not match:
        return None
    group = match.lastgroup or "date"
    if group == "compact" and not read_date(match[group]):
        return _span(match.span()) if is_epoch(value) else None
    text, reading = match[group], read_date(match[group])
    if group == "number" and is_certain and read_date(value):  # 2024.03, or 3.18
        return _span(match.span())
    if reading and (is_certain or (reading.year and reading.day and len(text) > 7)):
        return _span(match.span(group))
    if (is_epoch(text) and (is_certain or _RECENT_EPOCH.fullmatch(text))) or (is_certain and is_serial(text)):
        return _span(match.span(group))
    return None


def hides_a_date(value: str) -> bool:
    """True of 2024-02-30 and 2024-W12-1, but not of 9999-12-31, a time, or a remark whose dates the rules read."""
    digits = re.findall(r"\d", re.sub(r"\d\d?:\d\d(?::\d\d)?", "", value))
    if len(value) > 48 or len(digits) < 5 or _PLACEHOLDER_YEAR.search(value):
        return False
    found = [span for rule in DATE_RULES for span in rule.find(value)]
    return not found or (
        all(span.confidence < 0.9 for span in found) and not re.search(r"[^\W\d年月日上下午]{2}", value)
    )


def _span(extent: tuple[int, int]) -> Span:
    return Span(*extent, Kind.DATE, Detector.FIELD, 1.0)
