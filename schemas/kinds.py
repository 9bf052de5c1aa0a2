"""What a value can be, and the prefixes of the pseudonyms that stand for it."""

from enum import StrEnum
from typing import Literal

Language = Literal["zh", "en"]


class Kind(StrEnum):
    NAME = "name"
    STAFF = "staff"
    ID = "id"
    PHONE = "phone"
    EMAIL = "email"
    ADDRESS = "address"
    ORG = "org"
    INSURANCE = "insurance"
    CARD = "card"
    RECORD = "record"
    ADMISSION = "admission"
    VISIT = "visit"
    CODE = "code"
    UID = "uid"  # of a DICOM instance; its pseudonym is a UID too

    DATE = "date"
    MONTH = "month"  # of a date that is split over fields, and so cannot be moved
    DAY = "day"
    AGE = "age"
    SEX = "sex"
    POSTAL = "postal"

    # Verdicts on a whole field: search it, empty it, or leave it alone.
    TEXT = "text"
    BLANK = "blank"
    KEEP = "keep"


PEOPLE = frozenset({Kind.NAME, Kind.STAFF})
KEYS = frozenset({Kind.RECORD, Kind.ADMISSION, Kind.VISIT, Kind.CODE})
WORDS = PEOPLE | {Kind.ADDRESS, Kind.ORG}
NUMBERS = frozenset({Kind.ID, Kind.PHONE, Kind.INSURANCE, Kind.CARD})
IDENTIFIERS = WORDS | NUMBERS | KEYS | {Kind.EMAIL, Kind.UID}
QUASI = frozenset({Kind.DATE, Kind.MONTH, Kind.DAY, Kind.AGE, Kind.SEX, Kind.POSTAL})

# Kinds of one family share their codes, so a value joins whichever of them it was found as.
FAMILY: dict[Kind, str] = {
    kind: "person" if kind in PEOPLE else "key" if kind in KEYS else kind.value for kind in IDENTIFIERS
}

_PREFIXES = {
    Kind.NAME: ("化名", "NAME"),
    Kind.STAFF: ("职工", "STAFF"),
    Kind.ID: ("证件", "ID"),
    Kind.PHONE: ("电话", "PHONE"),
    Kind.EMAIL: ("邮箱", "EMAIL"),
    Kind.ADDRESS: ("地址", "ADDR"),
    Kind.ORG: ("机构", "ORG"),
    Kind.INSURANCE: ("社保", "INS"),
    Kind.CARD: ("银行卡", "CARD"),
    Kind.UID: ("UID", "UID"),
    **dict.fromkeys(KEYS, ("CODE", "CODE")),
}
_REDACTIONS = {
    **_PREFIXES,
    Kind.NAME: ("姓名", "NAME"),
    **dict.fromkeys((Kind.DATE, Kind.MONTH, Kind.DAY), ("日期", "DATE")),
    Kind.AGE: ("年龄", "AGE"),
    Kind.SEX: ("性别", "SEX"),
    Kind.POSTAL: ("邮编", "POSTAL"),
}


def prefix(kind: Kind, language: Language) -> str:
    return _PREFIXES[kind][language == "en"]


def redaction(kind: Kind, language: Language) -> str:
    return f"[{_REDACTIONS[kind][language == 'en']}]"
