"""Say what each value of an HL7 v2 segment is, however the message is encoded."""

import re
import zlib

from medveil.schemas.kinds import KEYS, NUMBERS, PEOPLE, Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.dates.spellings import read_date
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import has_han
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.clinical import hl7_tables as tables
from medveil.transforms.formats.clinical.number_kinds import BY_TYPE
from medveil.transforms.formats.constrained import BASE64, OID, TIMESTAMP, UUID, Values, cell, field_of_item, term
from medveil.transforms.formats.splicing import Piece, Splicer

# One repetition of a field: what is not empty, by component and subcomponent, counted from 1.
Repetition = dict[tuple[int, int], Piece]
Segment = dict[int, list[Repetition]]

_NUMERIC = re.compile(r"[-+<>=≤≥~:/. \d]+")
_SYSTEM = re.compile(rf"(?i){tables.CODING_SYSTEMS}")
_TABLE_VALUE = re.compile(r"[A-Z]{3,4}|[ -~]{1,2}")
_TITLE = re.compile(r"(?i)(?:mrs?|ms|dr|md|jr|sr|v[ao]n|de[lr]?|[dl]a)\.?")
_NAME_WORD = re.compile(r"[A-Z][A-Za-z'-]{1,24}")
_NULL = '""'


class Hl7Walker:
    def __init__(self, splicer: Splicer, vocabulary: Vocabulary) -> None:
        self.splicer, self.vocabulary, self.values = splicer, vocabulary, Values(splicer)
        self._facilities: set[str] = set()  # the message's own, which recur as assigning authorities

    def walk(self, name: str, segment: Segment) -> None:
        types = tables.FIELD_TYPES.get(name, {})
        if name == "MSH":
            self._facilities = {self._first(segment, number) for number in (4, 6)}
        for number, repetitions in segment.items():
            place, data_type = f"{name}-{number}", types.get(number, "")
            label = self.vocabulary.label(place)
            for repetition in repetitions:
                if label and label.by_policy:
                    for piece in repetition.values():
                        self.splicer.add(Field(place, Form.CELL), piece)
                elif place == "OBX-5":
                    self._observation(segment, repetition)
                else:
                    self._field(place, data_type, repetition)

    def _text(self, repetition: Repetition, component: int) -> str:
        piece = repetition.get((component, 1))
        return self.values.text(piece) if piece else ""

    def _first(self, segment: Segment, number: int, component: int = 1) -> str:
        return self._text(segment[number][0], component) if segment.get(number) else ""

    def _observation(self, segment: Segment, repetition: Repetition) -> None:
        """OBX-2 gives the value's type, and OBX-3 what it is."""
        data_type = self._first(segment, 2).upper() or "ST"
        data_type = tables.SAME_AS.get(data_type, data_type)
        item = field_of_item(self._first(segment, 3, 2) or self._first(segment, 3), self.vocabulary)
        label = self.vocabulary.of_field(item) if item else None
        if item and label and (data_type in tables.TEXT_TYPES or data_type == "NM"):
            is_in_years = self._first(segment, 6).lower()[:1] in ("", "a", "y", "岁", "年")
            is_sure = not (label.weak and data_type == "NM")
            if is_sure and (label.kind is not Kind.AGE or is_in_years):
                for piece in repetition.values():
                    self.splicer.add(item._replace(form=Form.NUMBER) if data_type == "NM" else item, piece)
                return
        self._field("OBX-5", "" if data_type == "ID" else data_type, repetition)  # here ID is a coded value

    def _field(self, place: str, data_type: str, repetition: Repetition) -> None:
        rest = {key: piece for key, piece in repetition.items() if self.values.text(piece) != _NULL}
        if data_type == "XTN":
            self._split_phone(place, rest)
        elif data_type == "ED":
            self._payload(rest)
        elif family := tables.FAMILY_NAME.get(data_type):
            person = tables.COMPONENTS[data_type][family, 0]
            self.values.full_name(place, person, self._text(rest, family), self._text(rest, family + 1))
        elif place[:3] not in tables.FIELD_TYPES:
            self._possible_name(place, rest)
        components = tables.COMPONENTS.get(data_type, {})
        is_coded = not components and not place.startswith("Z") and self._is_coded(rest)
        for (component, sub), piece in rest.items():
            text, kind = self.values.text(piece), components.get((component, sub)) or components.get((component, 0))
            if kind and not (data_type == "NDL" and component > 1 and TIMESTAMP.fullmatch(text)):
                declared = BY_TYPE.get(self._text(rest, 5)) if data_type == "CX" and component == 1 else None
                self._typed(place, declared if declared and declared in (Kind.ID, Kind.INSURANCE) else kind, piece)
            elif data_type == "TS" and component == 1:
                self.values.timestamp(place, piece)
            elif is_coded and component == 1 and self._text(rest, 3) in tables.LONG_NUMERIC_SYSTEMS and text.isdigit():
                continue
            elif data_type == "KEEP" or (is_coded and component in tables.CODE_COMPONENTS):
                self.values.code(place, piece)
            elif data_type == "NM" and _NUMERIC.fullmatch(text):
                self.values.code(place, self.values.stripped(piece))
            elif data_type == "KEY" and len(text) > 5 and shapes.digits_in(text) > 3:
                self.splicer.add(cell(place, Kind.CODE), piece)
            elif (data_type in tables.TEXT_TYPES or data_type == "KEY") and not _is_full_date(text):
                self.splicer.add(cell(place), piece)
            elif is_coded and component in (2, 5):
                self.splicer.add(term(place), piece)
            elif not (
                _TABLE_VALUE.fullmatch(text) and place[:3] in tables.FIELD_TYPES and text not in self._facilities
            ):
                self._untyped(place, component, piece, is_authority=bool(components))

    def _possible_name(self, place: str, rest: Repetition) -> None:
        """In an unknown segment, SMITH^JOHN is shown whole, as neither word alone can be told to be a name."""
        family, given = self._text(rest, 1), self._text(rest, 2)
        if _NAME_WORD.fullmatch(family) and _NAME_WORD.fullmatch(given) and not self._is_coded(rest):
            self.splicer.add(cell(place), rest.pop((1, 1)), ", ", rest.pop((2, 1)))

    def _is_coded(self, repetition: Repetition) -> bool:
        return any(_SYSTEM.fullmatch(self._text(repetition, component)) for component in (3, 6))

    def _typed(self, place: str, kind: Kind, piece: Piece) -> None:
        text = self.values.text(piece).strip()
        if kind in (Kind.PHONE, Kind.EMAIL):
            self.values.contact(place, piece)
        elif kind is Kind.SEX:
            self.values.add(cell(place, kind), piece, lambda _: "U")
        elif kind in PEOPLE and _TITLE.fullmatch(text) and text not in ("Van", "Da", "La", "De"):
            return
        elif kind is Kind.CODE and (" " in text or has_han(text)) and shapes.is_typical_name(text):
            self.splicer.add(cell(place, Kind.STAFF), piece)  # a name where the doctor's number should be
        elif kind in KEYS or kind in NUMBERS:
            self.values.identifier(place, piece, kind)
        else:
            self.splicer.add(cell(place, kind), piece)

    def _untyped(self, place: str, component: int, piece: Piece, is_authority: bool) -> None:
        text = self.values.text(piece)
        if text in self._facilities:
            self.splicer.add(cell(place, Kind.ORG), piece)
        elif is_authority and (OID.fullmatch(text) or UUID.fullmatch(text)):
            return
        elif _is_full_date(text):
            self.values.timestamp(place, piece)
        elif is_authority and text.isupper() and " " not in text and text.isascii():
            self.splicer.add(term(place), piece)
        elif is_authority:
            self.values.organization_or_text(place, piece)
        elif place[:3] in tables.FIELD_TYPES:
            self.splicer.add(cell(place), piece)
        else:  # like a column without a header, it is judged by its values
            self.splicer.add(Field(form=Form.CELL, position=zlib.crc32(f"{place}.{component}".encode())), piece)

    def _payload(self, rest: Repetition) -> None:
        """The data belong in the fifth component, but senders leave out some of those before it."""
        for component in range(1, 5):
            if self._text(rest, component).lower() in ("base64", "hex") and (component + 1, 1) in rest:
                self.splicer.add(BASE64, rest.pop((component + 1, 1)))

    def _split_phone(self, place: str, rest: Repetition) -> None:
        """The area code and the local number are one phone number, and each must stay a number."""
        if (8, 1) in rest:
            self._digits(place, [rest.pop((8, 1))])
        if pieces := [rest.pop(key) for key in ((6, 1), (7, 1)) if key in rest]:
            self._digits(place, pieces)

    def _digits(self, place: str, pieces: list[Piece]) -> None:
        def rewrite(new: str) -> list[Edit]:
            digits = "" if "*" in new else re.sub(r"\D", "", new)[-10:]
            parts = [digits[:3], digits[3:]] if len(pieces) > 1 else [digits]
            return [Edit(piece.start, piece.end, part) for piece, part in zip(pieces, parts, strict=True)]

        number = "".join(map(self.values.text, pieces))
        self.splicer.add_rewritten(Field(place, Form.NUMBER, kind=Kind.PHONE), number, rewrite)


def _is_full_date(text: str) -> bool:
    match = TIMESTAMP.fullmatch(text)
    return bool(match and len(match[1]) == 8 and read_date(match[1]))
