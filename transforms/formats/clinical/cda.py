"""Say what each value of a CDA document or an HL7 v3 message is."""

import itertools
import re
from typing import NamedTuple

from medveil.schemas.kinds import KEYS, NUMBERS, PEOPLE, WORDS, Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.clinical import cda_tables as tables
from medveil.transforms.formats.clinical.number_kinds import kind_of_system
from medveil.transforms.formats.constrained import BASE64, OID, UUID, Values, cell, field_of_item, term
from medveil.transforms.formats.markup.attributes import add_anchors
from medveil.transforms.formats.markup.elements import as_tokens, attribute, children, own_text, text_of
from medveil.transforms.formats.markup.page import PageWalker
from medveil.transforms.formats.splicing import Piece, Splicer
from medveil.transforms.formats.xml_tree import Element

_NUMBERED = KEYS | NUMBERS | {Kind.POSTAL}
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?|true|false")


class _Place(NamedTuple):
    name: str = ""  # of the element, or of the one that it only wraps a part of
    parent: str = ""
    kind: Kind | None = None  # inside a name, an address or a time, or what the user skips or blanks
    item: Field | None = None  # what an observation, or the one around a value, asks for


class CdaWalker:
    def __init__(self, splicer: Splicer, vocabulary: Vocabulary) -> None:
        self.splicer, self.vocabulary, self.values = splicer, vocabulary, Values(splicer)

    def walk(self, element: Element, above: _Place = _Place(), owner: Element | None = None) -> None:  # noqa: B008
        name = element.local_name
        if name == "text" and above.name == "section" and above.kind is None:
            PageWalker(self.splicer, self.vocabulary).walk(as_tokens(element))
            return
        place = above
        if name not in tables.WRAPPERS:
            item = above.item if name == "value" else self._item(element)
            place = _Place(name, above.name, self._kind(element, above, owner), item)
        if place.kind is Kind.KEEP:
            return
        for key, piece in element.attributes.items():
            self._attribute(key, piece, element, place)
        is_encoded = self._get(element, "representation") == "B64" and place.kind is None
        self.splicer.add(BASE64 if is_encoded else self._field(element, place), *own_text(element, self.values))
        if name == "name" and place.kind in PEOPLE:
            family, given = (
                "".join(text_of(part, self.values) for part in children(element, part_name))
                for part_name in ("family", "given")
            )
            self.values.full_name(name, place.kind, family, given)
        for child in element.elements():
            self.walk(child, place, element)

    def _get(self, element: Element, name: str) -> str:
        return attribute(element, name, self.values)

    def _type(self, element: Element) -> str:
        return next((self._get(element, key) for key in element.attributes if key.endswith(":type")), "")

    def _kind(self, element: Element, above: _Place, owner: Element | None) -> Kind | None:
        name, data_type = element.local_name, self._type(element).rpartition(":")[2]
        label = self.vocabulary.label(name)
        if label and label.by_policy:
            return label.kind
        if above.kind is Kind.BLANK:
            return above.kind
        if name in tables.TIMES or data_type.endswith("TS") or (above.kind is Kind.DATE and name in tables.BOUNDS):
            return Kind.DATE
        if above.kind is Kind.ADDRESS:
            return tables.ADDRESS_PARTS.get(name, Kind.ADDRESS)
        if name == "addr" or data_type == "AD":
            return Kind.ADDRESS
        if above.kind in PEOPLE:
            return above.kind if name in tables.NAME_PARTS else Kind.TEXT
        if name == "name" and owner:
            return self._kind_of_name(element, owner)
        return Kind.NAME if data_type == "PN" or name in ("given", "family") else None

    def _kind_of_name(self, element: Element, owner: Element) -> Kind:
        role = owner.local_name
        if role in tables.OWNERS:
            return tables.OWNERS[role]
        if "Person" in role:
            return Kind.STAFF
        if "Organization" in role:
            roots = {self._get(child, "root") for child in itertools.islice(owner.elements(), 8)}  # ids come first
            # A hospital under such a root is still found by its name.
            return Kind.TEXT if roots & tables.DEPARTMENT_ROOTS else Kind.ORG
        class_code = self._get(owner, "classCode")
        if class_code == "PSN" or any(child.local_name in tables.NAME_PARTS for child in element.elements()):
            return Kind.NAME
        return Kind.ORG if class_code in ("PLC", "ORG") else Kind.TEXT

    def _item(self, observation: Element) -> Field | None:
        for code in children(observation, "code"):
            if self._get(code, "code") in tables.AGE_CODES:
                return cell("age", Kind.AGE)
            return field_of_item(self._get(code, "displayName"), self.vocabulary)
        return None

    def _field(self, element: Element, place: _Place) -> Field:
        if place.kind is Kind.ADDRESS and element.local_name == "part":
            return cell(place.name, tables.ADDRESS_PARTS.get(self._get(element, "type"), Kind.ADDRESS))
        if place.kind or place.name in ("text", "title", "originalText"):
            return cell(place.name, place.kind or Kind.TEXT)
        return (place.item if place.name == "value" else None) or Field(place.name, Form.CELL, place.parent)

    def _attribute(self, key: str, piece: Piece, element: Element, place: _Place) -> None:
        name, text = key.rpartition(":")[2], self.values.text(piece)
        if key.startswith("xmlns") or name == "schemaLocation":
            for word in re.finditer(r"\S+", text[:2000]):
                self.values.code(name, self.values.part(piece, *word.span()))
        elif place.name in tables.DEFINITIONS:
            self.values.code(name, piece)
        elif name == "extension":
            self._extension(piece, element, place)
        elif name == "root" and _is_an_instance(text, element):
            self.values.unique_id(place.name, piece)
        elif name == "ID":
            add_anchors(piece, self.values)
        elif name == "value":
            self._value(piece, text, element, place)
        elif place.name == "administrativeGenderCode" and name in ("code", "displayName"):
            unknown = "UN" if self._get(element, "codeSystem") == tables.GENDER_SYSTEM else "0"
            self.values.add(cell(name, Kind.SEX), piece, lambda new: unknown if name == "code" else new)
        elif name == "code" and text.isdigit() and self._get(element, "codeSystem") in tables.LONG_NUMERIC_SYSTEMS:
            return
        elif name in tables.CODE_ATTRIBUTES or (name == "codeSystemName" and re.fullmatch(r"[\w.-]+", text, re.A)):
            self.values.code(name, piece)
        elif name == "assigningAuthorityName":
            self.values.organization_or_text(name, piece)
        elif name == "displayName" and place.name == "value" and self._asks_for_words(place):
            self.splicer.add(self._field(element, place), piece)
        elif name in ("displayName", "codeSystemName"):
            self.splicer.add(term(name), piece)
        else:
            self.splicer.add(Field(name, Form.CELL, place.name), piece)

    def _asks_for_words(self, place: _Place) -> bool:
        label = self.vocabulary.of_field(place.item) if place.item else None
        return label is not None and label.kind in WORDS

    def _extension(self, piece: Piece, element: Element, place: _Place) -> None:
        root = self._get(element, "root")
        if root in tables.DEPARTMENT_ROOTS:
            self.splicer.add(cell(place.name), piece)
        else:
            usual = Kind.RECORD if place.parent.startswith("patient") else Kind.CODE
            self.values.identifier(place.name, piece, kind_of_system(root) or usual)

    def _value(self, piece: Piece, text: str, element: Element, place: _Place) -> None:
        unit = self._get(element, "unit")
        label = self.vocabulary.of_field(place.item) if place.item and place.name == "value" else None
        if place.name == "telecom" or self._type(element).endswith("TEL"):
            self.values.contact(place.name, piece)
        elif place.name == "reference" and text.startswith("#"):
            add_anchors(piece, self.values)
        elif place.kind is Kind.DATE and not unit:
            self.values.timestamp(place.name, piece)
        elif place.name == "age" or (label and label.kind is Kind.AGE):
            if not unit or unit in tables.YEARS:
                self._age(piece, element)
        elif place.kind or not _NUMBER.fullmatch(text) or (label and label.kind in _NUMBERED):
            self.splicer.add(self._field(element, place), piece)
        elif not unit and place.name != "value":  # a number in an element that the standard does not know
            self.splicer.add(Field(place.name, Form.CELL, place.parent), piece)
        else:
            self.values.code(place.name, piece)

    def _age(self, piece: Piece, element: Element) -> None:
        start = self.splicer.text.rindex("value", element.start, piece.start)

        def rewrite(new: str) -> list[Edit]:
            if _NUMBER.fullmatch(new) or "nullFlavor" in element.attributes:
                return [Edit(piece.start, piece.end, new)]
            return [Edit(start, piece.end + 1, 'nullFlavor="MSK"')]

        if _NUMBER.fullmatch(text := self.values.text(piece)):
            self.splicer.add_rewritten(cell("age", Kind.AGE), text, rewrite)
        else:
            self.splicer.add(cell("age", Kind.AGE), piece)


def _is_an_instance(root: str, element: Element) -> bool:
    """Without an extension, the root is the identifier itself."""
    is_alone = "extension" not in element.attributes and "nullFlavor" not in element.attributes
    return bool(UUID.fullmatch(root) or (is_alone and OID.fullmatch(root) and not root.startswith(tables.PUBLIC_ROOTS)))
