"""Values that a grammar constrains. Whatever replaces one is bent into that grammar, so the document stays valid."""

import functools
import hashlib
import re
from collections.abc import Callable

from medveil.schemas.kinds import IDENTIFIERS, NUMBERS, Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import fold, has_han
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.splicing import Piece, Splicer

# The standard says that it holds base64, so it is opened however short it is.
BASE64 = Field("base64 content", Form.CELL, kind=Kind.TEXT)
UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
OID = re.compile(r"[0-2](?:\.\d+){2,}")
TIMESTAMP = re.compile(r"((?:1[89]|2[01])\d\d(?:\d\d){0,2})(?:(?:\d\d){1,3}(?:\.\d+)?|T\d{4,6})?(?:[-+]\d{4})?")

_REDACTED_DATE = "19000101"
_CODE = re.compile(r"[!-~]{1,300}(?:(?<=;) [\w-]+=[\w.-]+)?", re.A)
_PERSONAL = re.compile(
    rf"(?<![\d.])(?:1[3-9]\d{{9}}|{shapes.RESIDENT_ID}|\d{{3}}-\d\d-\d{{4}}|\d{{3}}-\d{{3}}-\d{{4}})(?!\d)"
    r"|\w@\w|%[Ee][4-9]%"
)
_PSEUDONYM_CODE = re.compile(r"[\dA-F]{10}$")
_CONTACT = re.compile(r"(?i)\s*(?:(tel|fax|sms|mailto|x-text-tel|x-text-fax):/{0,2}|((?:https?|ftp)://))?\s*")
_QUASI_ITEMS = (Kind.DATE, Kind.AGE, Kind.POSTAL, Kind.SEX, Kind.BLANK, Kind.KEEP)


def cell(name: str, kind: Kind = Kind.TEXT, ascii_only: bool = False) -> Field:
    return Field(name, Form.CELL, kind=kind, ascii_only=ascii_only)


def term(name: str) -> Field:
    """For the name of a concept in a terminology, or a system's name for itself."""
    return Field(name, Form.CELL, kind=Kind.TEXT, technical=True)


def as_uuid(new: str, old: str) -> str:
    """The pseudonym's ten digits end the UUID, so that it can still be joined with a table."""
    uuid = f"00000000-0000-4000-8000-00{_digits_of(new)}"
    return uuid.upper() if old.isupper() else uuid.lower()


def as_oid(new: str) -> str:
    return new if OID.fullmatch(new) else f"2.25.{int(_digits_of(new), 16)}"


@functools.lru_cache(maxsize=256)  # each record of an export has the same names
def as_xml_name(new: str) -> str:
    name = re.sub(r"[^\w.-]", "_", new)
    return name if name[:1].isalpha() or name.startswith("_") else f"_{name}"


def _digits_of(new: str) -> str:
    code = _PSEUDONYM_CODE.search(new)
    return code[0] if code else hashlib.sha256(new.encode()).hexdigest()[:10]


def kind_of_number(value: str, declared: Kind) -> Kind:
    """A number gets the pseudonym that it has elsewhere, and one that does not fit its kind is still replaced."""
    value = fold(value.strip())
    if shapes.is_resident_id(value):
        return Kind.ID
    return Kind.CODE if declared in NUMBERS and not shapes.is_possible(declared, value) else declared


def field_of_item(item: str, vocabulary: Vocabulary) -> Field | None:
    """Return the field for the answer to a question or the value of an observation, if its title names one."""
    label = vocabulary.label(item)
    if label is None or (label.kind not in IDENTIFIERS and label.kind not in _QUASI_ITEMS):
        return None
    # "Do you live with a partner?" asks for no name.
    return None if label.weak and len(item.split()) > 2 else Field(item, Form.CELL, beside_person=True)


class Values:
    """Adds such values to a splicer."""

    def __init__(self, splicer: Splicer) -> None:
        self.splicer = splicer

    def text(self, piece: Piece) -> str:
        return piece.escaping.read(self.splicer.text[piece.start : piece.end])

    def part(self, piece: Piece, start: int, end: int | None = None) -> Piece:
        """Narrow a piece to offsets in its text as read."""
        return piece._replace(
            start=self._raw_offset(piece, start), end=piece.end if end is None else self._raw_offset(piece, end)
        )

    def stripped(self, piece: Piece) -> Piece:
        raw = self.splicer.text[piece.start : piece.end]
        start = piece.end - len(raw.lstrip())
        return Piece(start, start + len(raw.strip()), piece.escaping)

    def _raw_offset(self, piece: Piece, offset: int) -> int:
        at = piece.start + offset
        if piece.escaping.sequence:
            for match in piece.escaping.sequence.finditer(self.splicer.text, piece.start, piece.end):
                if match.start() >= at:
                    break
                at += len(match[0]) - len(piece.escaping.unescape(match[0]))
        return at

    def add(self, field: Field, piece: Piece, conform: Callable[[str], str], shown: str | None = None) -> None:
        """The detectors see `shown`, if that is given."""
        if value := self.text(piece) if shown is None else shown:
            self.splicer.add_rewritten(
                field, value, lambda new: [Edit(piece.start, piece.end, piece.escaping.escape(conform(new)))]
            )

    def date(self, name: str, piece: Piece, separator: str = "") -> None:
        """The piece is a year, a month or a day, as in 20240318 or 2024-03-18, and keeps that precision."""
        digits = self.text(piece).replace("-", "")

        def conform(new: str) -> str:
            numbers = "".join(number.zfill(2) for number in re.findall(r"\d+", new))
            return _join_date((numbers + "0101" if numbers else _REDACTED_DATE)[: len(digits)], separator)

        self.add(Field(name, Form.DATE), piece, conform, _join_date(digits, "-"))

    def timestamp(self, name: str, piece: Piece) -> None:
        """HL7's own spelling, as in 202403180930+0800; any other is read as a table's date would be."""
        if match := TIMESTAMP.fullmatch(self.text(piece)):
            self.date(name, self.part(piece, *match.span(1)))
        else:
            self.splicer.add(cell(name, Kind.DATE), piece)

    def code(self, name: str, piece: Piece) -> None:
        """A code, a unit or the URI of a system stays, unless it plainly is something else."""
        text = self.text(piece)
        if not _CODE.fullmatch(text) or (len(text) > 5 and _PERSONAL.search(text)):
            self.splicer.add(cell(name, ascii_only=text.isascii()), piece)

    def identifier(self, name: str, piece: Piece, kind: Kind) -> None:
        self.splicer.add(cell(name, kind_of_number(self.text(piece), kind)), piece)

    def unique_id(self, name: str, piece: Piece) -> None:
        """A UUID or an OID."""
        old = self.text(piece)
        self.add(cell(name, Kind.CODE, True), piece, as_oid if OID.fullmatch(old) else lambda new: as_uuid(new, old))

    def organization_or_text(self, name: str, piece: Piece) -> None:
        is_named = shapes.is_typical(Kind.ORG, fold(self.text(piece)))
        self.splicer.add(cell(name, Kind.ORG if is_named else Kind.TEXT), piece)

    def contact(self, name: str, piece: Piece) -> None:
        """A phone number, an e-mail address or a URL. Its scheme stays."""
        text = self.text(piece)
        start = _CONTACT.match(text)
        assert start  # all of the pattern is optional
        if scheme := start[2]:
            self.add(cell(name, Kind.CODE, True), piece, lambda new: scheme + re.sub(r"[^\w.-]", "x", new))
            return
        kind = Kind.EMAIL if "@" in text else Kind.PHONE if shapes.digits_in(text) > 2 else Kind.CODE
        rest = self.part(piece, start.end())
        if start[1]:
            self.add(cell(name, kind, True), rest, lambda new: re.sub(r"[\[\]]", "", new))
        else:
            self.splicer.add(cell(name, kind), rest)

    def full_name(self, name: str, kind: Kind, family: str, given: str) -> None:
        """Teach the dictionary a Chinese name that stands in two fields, as text has it in one word."""
        family, given = family.strip(), given.strip()
        if has_han(family) and has_han(given) and (family + given).isalpha() and len(family + given) < 5:
            self.splicer.add_rewritten(cell(name, kind), family + given, lambda _: [])


def _join_date(digits: str, separator: str) -> str:
    return separator.join(filter(None, (digits[:4], digits[4:6], digits[6:8])))
