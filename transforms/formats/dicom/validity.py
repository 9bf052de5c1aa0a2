"""What each VR allows (PS3.5 6.2)."""

import re
from collections.abc import Callable

from medveil.schemas.segments import Edit, apply_edits

REMOVED = "REMOVED"
SINGLE_VALUED = frozenset({"LT", "ST", "UT", "UR"})  # a backslash is no separator in these
UID = re.compile(r"\d+(?:\.\d+)+")

_DUMMIES = {
    **dict.fromkeys(["AE", "CS", "LO", "LT", "SH", "ST", "UC", "UT"], REMOVED),
    "PN": f"{REMOVED}^",
    "AS": "000Y",
    "DA": "19000101",
    "DT": "19000101000000",
    "TM": "000000",
    "DS": "0",
    "IS": "0",
    "UI": "2.25.0",
    "UR": "about:blank",
}
_LONGEST = {"AE": 16, "CS": 16, "SH": 16, "LO": 64, "PN": 64, "UI": 64, "ST": 1024, "LT": 10240}
_FORBIDDEN = {"CS": re.compile(r"[^A-Z0-9 _]"), "UR": re.compile(r"[\[\] ]"), "PN": re.compile(r"[\\=]")}
_BLOT = "X"


def dummy(vr: str) -> str:
    """Return nothing for a binary VR."""
    return _DUMMIES.get(vr, "")


def legal(text: str, vr: str) -> str:
    forbidden = _FORBIDDEN.get(vr)
    return forbidden.sub("_", text.upper() if vr == "CS" else text) if forbidden else text


def shortened(text: str, vr: str) -> str:
    return text[: _LONGEST.get(vr)]


def edit_within_length(old: str, edits: list[Edit], vr: str, size: Callable[[str], int]) -> str:
    """Replacements that do not fit shrink to a letter, the last first, so that the words around them stay."""
    edits = [edit._replace(text=legal(edit.text, vr)) for edit in edits]
    new, longest = apply_edits(old, edits), _LONGEST.get(vr)
    if longest is None:
        return new
    # The limit is in characters, but many readers count bytes: satisfy them if the source did.
    measure = size if size(old) <= longest else len
    excess = measure(new) - max(longest, len(old))
    for number in reversed(range(len(edits))):
        if excess > 0 and edits[number].text:
            excess -= measure(edits[number].text) - len(_BLOT)
            edits[number] = edits[number]._replace(text=_BLOT)
    return apply_edits(old, edits)
