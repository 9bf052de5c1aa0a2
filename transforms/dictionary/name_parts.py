"""A person also goes by one part of their name."""

import re

from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import HAN, LATIN

_PART = re.compile(rf"[{LATIN}][{LATIN}']+|(?<=·)[{HAN}]{{2,}}|[{HAN}]{{2,}}(?=·)")
_NOT_A_PART = re.compile(
    "(?i)dr|mrs?|ms|miss|prof|md|rn|np|pa|do|phd|jr|sr|iii?|v[ao]n|de[lr]?|[dl]a|di|bin|of|and|the"
)
_LONGEST_NAME = 60


def name_parts(name: str) -> list[str]:
    """Return each word of a Latin or dotted name, or a Chinese name's surname and two-character given name."""
    if len(name) > _LONGEST_NAME:
        return []
    if "·" not in name and (surname := lexicon.surname_of(name)):
        given = name[len(surname) :].replace(" ", "")
        return [surname, given] if len(given) == 2 else [surname] if len(given) == 1 else []
    return [part for part in _PART.findall(name) if part != name and not _NOT_A_PART.fullmatch(part)]
