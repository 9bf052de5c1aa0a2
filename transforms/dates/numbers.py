"""Dates that are stored as counts: Unix time in any unit, and a spreadsheet's days."""

import re
from datetime import date, timedelta

_EPOCH = re.compile(r"-?\d{9,19}")
_SERIAL = re.compile(r"[1-6]\d{4}")
_DAY = 86_400


def is_epoch(text: str) -> bool:
    return bool(_EPOCH.fullmatch(text))


def is_serial(text: str) -> bool:
    return bool(_SERIAL.fullmatch(text))


def _scale(text: str) -> tuple[date, int]:
    """Return the day that is counted from, and the count of one day."""
    if is_serial(text):
        return date(1899, 12, 30), 1
    return date(1970, 1, 1), _DAY * 1000 ** max(0, (len(text.lstrip("-")) - 8) // 3)


def day_of(text: str) -> date:
    origin, per_day = _scale(text)
    return origin + timedelta(int(text) // per_day)


def on_day(text: str, day: date, keep_time: bool) -> str:
    origin, per_day = _scale(text)
    return str((day - origin).days * per_day + (int(text) % per_day if keep_time else 0))
