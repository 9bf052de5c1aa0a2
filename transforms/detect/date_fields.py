"""Dates in a field whose name says that it holds them, where more spellings can be trusted than in prose."""

import re

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.transforms.dates.numbers import is_epoch, is_serial
from medveil.transforms.dates.spellings import read_date

_DATE_AND_TIME = re.compile(
    r"""[\s'"=]{0,4}(?:(?P<compact>(?:18|19|20)\d{6})(?:\d\d){1,3}(?:\.?\d{1,6})?(?:[-+]\d{4}|Z)?"""
    r"""|/Date\((?P<epoch>-?\d+)[-+\d]*\)/"""
    r"""|(?P<number>-?\d+)\.\d+|(?P<date>\S.{0,30}?)(?:(?:T|,? {1,3}(?:at )?|(?<=\d{4}):"""
    r"""|(?<=日))[上下]?午?\d\d?[:时点.]\d.{0,30})?)[\s'"]{0,4}"""
)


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
    if (is_epoch(text) and (is_certain or len(text) >= 10)) or (is_certain and is_serial(text)):
        return _span(match.span(group))
    return None


def _span(extent: tuple[int, int]) -> Span:
    return Span(*extent, Kind.DATE, Detector.FIELD, 1.0)
