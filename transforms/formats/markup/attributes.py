"""The attributes of HTML tags."""

import re

from medveil.schemas.kinds import IDENTIFIERS, QUASI, Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.constrained import Values, as_xml_name, cell
from medveil.transforms.formats.markup.html_tokens import KNOWN_TAGS, TEXT_IN_STYLE, Tag
from medveil.transforms.formats.splicing import Piece

ANCHOR = cell("ID", ascii_only=True)
_NAMING = ("name", "id", "itemprop", "property", "data-field", "data-name", "data-label", "aria-label", "placeholder")
_PRESENTATION = frozenset(
    "align bgcolor border cellpadding cellspacing charset color colspan dir face height http-equiv lang media method"  # noqa: SIM905
    " rel role rowspan scope size stylecode target type valign width xml:lang viewbox d points transform fill stroke"
    " integrity".split()
)
_ANCHORS = ("id", "for", "idref", "headers", "referencedobject")
_CONTACT = re.compile("(?i)(?:tel|fax|sms|mailto):[^?,;]+")


def names_of(tag: Tag, values: Values) -> list[str]:
    """Return what may say, as a field's name would, what the element holds."""
    own = [] if tag.name in KNOWN_TAGS else [tag.name.rpartition(":")[2]]
    attributes = {name: values.text(piece) for name, piece in tag.attributes if name in _NAMING or name == "class"}
    return [*own, *attributes.pop("class", "").split(), *attributes.values()]


def add_anchors(piece: Piece, values: Values) -> None:
    """An element's id and the references to it are one field, so they change alike."""
    for word in re.finditer(r"[^\s#]+", values.splicer.text[piece.start : piece.end]):
        values.add(ANCHOR, piece._replace(start=piece.start + word.start(), end=piece.start + word.end()), as_xml_name)


def add_attributes(tag: Tag, text_before: str, values: Values, vocabulary: Vocabulary) -> None:
    for name, piece in tag.attributes:
        text = values.text(piece)
        if name in _ANCHORS or (name == "href" and text.startswith("#")):
            add_anchors(piece, values)
        elif name in _PRESENTATION or name.startswith(("xmlns", "ss:")) or name == "class":
            if not re.fullmatch(r"[A-Za-z _-]*", text):
                values.code(name, piece)
        elif name == "style":
            if TEXT_IN_STYLE.search(text):
                values.splicer.add(cell(name), piece)
        elif name == "href" and (contact := _CONTACT.match(text)):
            start = text.index(":") + 1
            kind = Kind.EMAIL if "@" in contact[0] else Kind.PHONE
            # A link that is percent-encoded, or holds no address, is searched as text.
            is_plain = "%" not in contact[0] and (kind is Kind.EMAIL or any(map(str.isdigit, contact[0])))
            values.splicer.add(cell(name, kind if is_plain else Kind.TEXT), values.part(piece, start, contact.end()))
            values.splicer.add(cell(name), values.part(piece, contact.end()))
        elif name in ("value", "content"):
            values.splicer.add(_field_of_value(tag, text_before, values, vocabulary) or cell(name), piece)
        elif name.startswith("data-") or not name.isascii() or tag.name not in KNOWN_TAGS:
            values.splicer.add(Field(name.removeprefix("data-"), Form.CELL, tag.name), piece)
        else:
            values.splicer.add(cell(name), piece)


def _field_of_value(tag: Tag, text_before: str, values: Values, vocabulary: Vocabulary) -> Field | None:
    """For a form's input, or a meta tag."""
    kinds = [values.text(piece).lower() for name, piece in tag.attributes if name == "type"]
    if tag.name not in ("input", "meta") or {"submit", "button", "reset", "checkbox", "radio"}.intersection(kinds):
        return None
    for name in (*names_of(tag, values), text_before, *kinds):
        label = vocabulary.label(name)
        if label and (label.kind in IDENTIFIERS or label.kind in QUASI or label.kind in (Kind.BLANK, Kind.KEEP)):
            return Field(name, Form.CELL, beside_person=True)
    return None
