"""Ages and postal codes."""

import re

from medveil.transforms.dates.numerals import read_number, spell_number
from medveil.transforms.dates.respelling import same_width
from medveil.transforms.fields.folding import fold
from medveil.transforms.replace.dates import OLDEST_AGE

# The three-digit ZIP areas of 20,000 people or fewer, which 45 CFR 164.514 has written as 000.
_SPARSE_ZIP_AREAS = frozenset("036 059 063 102 203 556 692 790 821 823 830 831 878 879 884 890 893".split())  # noqa: SIM905


def cap_age(text: str, to_decade: bool) -> str:
    folded = fold(text)
    if folded.isascii() and not folded[0].isdigit():
        return text[: len("ninety")]
    try:
        age = float(folded) if folded[0].isdigit() else read_number(folded)
    except (KeyError, ValueError):
        return text
    new = min(OLDEST_AGE, int(age) // 10 * 10 if to_decade else age)
    if new == age:
        return text
    if not folded[0].isdigit():
        return spell_number(int(new))
    return same_width(text, str(int(new)).zfill(len(folded) if folded[0] == "0" else 0))


def shorten_postal_code(text: str, filler: str) -> str:
    """The code keeps its length, and with zeros as the filler its type."""
    folded = fold(text)
    # A spreadsheet drops the leading zero of 02139.
    shown = 2 if len(folded) == 4 else 3
    if re.fullmatch(r"\d{4,5}(?:-?\d{4})?", folded) and len(folded) != 8 and folded.zfill(5)[:3] in _SPARSE_ZIP_AREAS:
        shown = 0
    return text[:shown] + re.sub(r"\w", lambda match: same_width(match[0], filler), text[shown:])
