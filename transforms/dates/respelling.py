"""Write a date the way that another one was written."""

from datetime import date

from medveil.schemas.segments import Edit, apply_edits
from medveil.transforms.dates.numerals import DIGITS, spell_number
from medveil.transforms.dates.spellings import MONTHS, Reading

REPUBLIC_ERA = 1911  # Taiwan's year 113 is 2024
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


def shows_padding(text: str, reading: Reading) -> bool | None:
    """Say whether the month and day have leading zeros, or None where both are 10 or more."""
    numbers = [text[slice(*reading.places[part])] for part in "md" if part in reading.places]
    small = [number for number in numbers if number.isdecimal() and int(number) < 10]
    return any(len(number) == 2 for number in small) if small else None


def respell(text: str, reading: Reading, new: date, padded: bool | None = None) -> str:
    """`padded` is the habit of the dates around, for a text that does not show its own."""
    own = shows_padding(text, reading)
    if text.isdecimal():
        padded = True
    elif own is not None:
        padded = own
    elif padded is None:
        padded = not any(map(str.isalpha, text)) and reading.year is not None
    edits = []
    for part, (start, end) in reading.places.items():
        old = text[start:end]
        if part == "y":
            edits.append(Edit(start, end, _year(old, new.year)))
        elif part in ("m", "d"):
            edits.append(Edit(start, end, _month_or_day(old, new.month if part == "m" else new.day, padded)))
        elif part == "th":
            ending = "th" if 10 < new.day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(new.day % 10, "th")
            edits.append(Edit(start, end, ending.upper() if old.isupper() else ending))
    return apply_edits(text, sorted(edits))


def same_width(old: str, digits: str) -> str:
    return digits if old.isascii() else digits.translate(_FULL_WIDTH)


def _year(old: str, year: int) -> str:
    if not old.isdecimal():
        zero = next((digit for digit in old if digit in "零○ΟО"), DIGITS[0])
        return spell_number(year).replace(DIGITS[0], zero)
    return same_width(old, f"{year - REPUBLIC_ERA:03}" if len(old) == 3 else str(year)[-len(old) :])


def _month_or_day(old: str, number: int, padded: bool) -> str:
    if old.isdecimal():
        return same_width(old, f"{number:02}" if padded else str(number))
    if not old.isascii():
        return spell_number(number)
    name = MONTHS[number - 1] if old.lower() in MONTHS else MONTHS[number - 1][:3]
    return name.upper() if old.isupper() else name if old.islower() else name.title()
