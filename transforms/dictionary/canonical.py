"""The form of a value that its pseudonym follows from. A change here breaks joins with earlier deliveries."""

import re
import unicodedata

from medveil.schemas.kinds import KEYS, NUMBERS, PEOPLE, Kind

_SEPARATORS = re.compile(r"[^\w*]|_")
_COUNTRY_CODE = re.compile(r"(?:00)?86(?=1[3-9]\d{9}$)|1(?=[2-9]\d\d[2-9]\d{6}$)")
_LAST_THEN_FIRST = re.compile(r"([A-Za-zÀ-ɏ' .-]+)[,^](.+)")


def canonical(kind: Kind, value: str) -> str:
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value)
    if kind in KEYS or kind is Kind.UID:
        return value.strip()
    if kind in NUMBERS:
        bare = value if value.isalnum() else _SEPARATORS.sub("", value)
        if kind is Kind.PHONE and (len(bare) > 11 or not value.isdigit()) and (code := _COUNTRY_CODE.match(bare)):
            # A Chinese mobile number also has eleven digits and starts with 1.
            is_written_as_american = len(bare) > 11 or re.match(r"\+1|1[ .(-]", value)
            return bare[code.end() :] if is_written_as_american else bare
        return bare.upper()
    if kind in PEOPLE:
        if value.isalpha():
            return value.casefold()
        if inverted := _LAST_THEN_FIRST.fullmatch(value):
            value = inverted[2] + inverted[1]
        return _SEPARATORS.sub("", value).casefold() or value
    return "".join(value.split()).casefold()
