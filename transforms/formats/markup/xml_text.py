"""XML. A value goes by its element or attribute, the one above and those beside it; a health standard by its rules."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.schemas.kinds import IDENTIFIERS, KEYS, NUMBERS, PEOPLE, Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.fields.headings import KEYED
from medveil.transforms.fields.vocabulary import Vocabulary, names_a_value, names_an_item
from medveil.transforms.formats.base import Context, Document, Format, Stretch
from medveil.transforms.formats.clinical.cda import CdaWalker
from medveil.transforms.formats.clinical.fhir_tables import MASKED_XML
from medveil.transforms.formats.clinical.fhir_xml import walk_fhir_xml
from medveil.transforms.formats.clinical.hl7_fields import Hl7Walker
from medveil.transforms.formats.clinical.hl7_xml import as_segment, is_segment
from medveil.transforms.formats.constrained import BASE64, Values, as_xml_name, cell
from medveil.transforms.formats.framing import open_tree
from medveil.transforms.formats.markup.declared import decode_markup
from medveil.transforms.formats.markup.elements import as_tokens, attribute, own_text, text_of
from medveil.transforms.formats.markup.html_tokens import INLINE_TAGS, MAY_IDENTIFY
from medveil.transforms.formats.markup.page import PageWalker
from medveil.transforms.formats.markup.xml_records import XmlCutter
from medveil.transforms.formats.rows.in_trees import outline_of_xml
from medveil.transforms.formats.splicing import Splicer
from medveil.transforms.formats.xml_tree import Element, parse_xml

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml\s")
_PROLOGUE = re.compile(
    r"""<\?(?:xml\s.*|(?:xml-stylesheet|mso-application)(?:\s++\w++=["'][A-Za-z./_-]*+["'])*+\s*)""", re.S
)
_LOOSE_NAMES = re.compile(
    "(?i)id|type|caption|displayname|col(?:umn)?(?:name)?"
)  # attributes that only sometimes name an item
# Editors wrap a field's value in elements whose names say nothing.
_HOLDER = re.compile("(?i)x?elements?|(?:content|inner)_?(?:text|value)|text|span|run")
_CARRIED = KEYS | NUMBERS | PEOPLE | {Kind.AGE}
_COLUMN_NAME = re.compile("(?i)col(?:umn)?name")
_NAME = cell("")
_V3, _FHIR, _XHTML = "urn:hl7-org:v3", "http://hl7.org/fhir", "http://www.w3.org/1999/xhtml"


class Xml(Format):
    name = "xml"
    suffixes = (".xml", ".cda", ".ccd", ".ccda")

    def recognizes(self, name: str, head: bytes) -> bool:
        return super().recognizes(name, head) or ("." not in name and bool(_START.match(head)))

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        layout = layout or context.settings.policy.encoding
        document = open_tree(content, layout, decode_markup, lambda body: outline_of_xml(body, context))
        text, levels = document.splicer.text, context.settings.limits.nesting_levels
        root, asides, _ = parse_xml(text, levels)
        for aside in asides:
            if not _PROLOGUE.fullmatch(text, aside.start - 2, aside.end):
                document.splicer.add(Field(), aside)
        walker = XmlWalker(document.splicer, context.vocabulary)
        walker.walk(root, Field(root.local_name, Form.CELL, context.stem), {})
        walker.add_names(root)
        unmasked = parse_xml(text.replace(MASKED_XML, ""), levels).root if MASKED_XML in text else root
        document.structure = _shape(unmasked)
        return document

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        return XmlCutter(context).split(stream, size)


def _shape(element: Element) -> int:
    """Names are left out, as they may be replaced too."""
    return hash(tuple(map(_shape, element.elements())))


class XmlWalker:
    def __init__(self, splicer: Splicer, vocabulary: Vocabulary) -> None:
        self.splicer, self.vocabulary, self.values = splicer, vocabulary, Values(splicer)
        self._hl7 = Hl7Walker(splicer, vocabulary)
        self._is_personal: dict[tuple[str, ...], bool] = {}

    def walk(self, element: Element, field: Field, namespaces: dict[str, str]) -> None:
        for name in element.attributes:
            if name[:5] == "xmlns":
                namespaces = namespaces | {name[6:]: attribute(element, name, self.values)}
        namespace = namespaces.get(element.name.rpartition(":")[0])
        if field.kind is not None:
            self._walk_plain(element, field, namespaces)
        elif namespace == _V3 or element.local_name == "ClinicalDocument":
            CdaWalker(self.splicer, self.vocabulary).walk(element)
        elif namespace == _FHIR:
            walk_fhir_xml(element, self.splicer, self.vocabulary)
        elif element.is_bare and namespace != _XHTML:
            self.splicer.add(field, *own_text(element, self.values))
        elif is_segment(element):
            self._hl7.walk(element.local_name, as_segment(element, self.values))
        elif namespace == _XHTML or self._is_shown(element, field):
            PageWalker(self.splicer, self.vocabulary).walk(as_tokens(element))
        else:
            self._walk_plain(element, field, namespaces)

    def add_names(self, element: Element) -> None:
        """An export that is keyed by patient has identifiers for the names of its elements."""
        if MAY_IDENTIFY.search(element.local_name):
            offset, width = len(element.name) - len(element.local_name), len(element.local_name)
            starts = [element.start + 1, *([element.content_end + 2] if element.end > element.content_end else [])]
            self._add_name(element.local_name, [start + offset for start in starts], width)
        for name, piece in element.attributes.items():
            if MAY_IDENTIFY.search(name):
                self._add_name(name, [self.splicer.text.rindex(name, element.start, piece.start)], len(name))
        for child in element.elements():
            self.add_names(child)

    def _add_name(self, name: str, starts: list[int], width: int) -> None:
        self.splicer.add_rewritten(_NAME, name, lambda new: [Edit(at, at + width, as_xml_name(new)) for at in starts])

    def _is_shown(self, element: Element, field: Field) -> bool:
        """Say whether it is a table of rows and cells, or text with inline markup."""
        for child in element.elements():
            name = child.local_name.lower()
            if name in ("tr", "row"):
                first = next(child.elements(), None)
                is_cell = first and first.local_name.lower() in ("td", "th", "cell")
                is_named = first and any(names_an_item(key) or _COLUMN_NAME.fullmatch(key) for key in first.attributes)
                return bool(is_cell and not is_named)
        names = {child.local_name for child in element.elements()}
        is_styled = bool(names) and names <= INLINE_TAGS | {"br"} and bool(own_text(element, self.values))
        return is_styled and self.vocabulary.of_field(field) is None

    def _walk_plain(self, element: Element, own: Field, namespaces: dict[str, str]) -> None:
        inner = list(element.elements())
        attributes = [(name.rpartition(":")[2], name, piece) for name, piece in element.attributes.items()]
        item = self._item_name(element, inner)
        keys = (*(name for name, _, _ in attributes), *dict.fromkeys(child.local_name for child in inner))
        if keys not in self._is_personal:
            self._is_personal[keys] = self.vocabulary.describes_person(keys)
        label = self.vocabulary.of_field(own)
        # All below a field that the user skips or blanks shares its fate.
        inherited = label.kind if label and label.kind in (Kind.KEEP, Kind.BLANK) else None
        items = [self._item_name(child, list(child.elements())) for child in inner if not child.is_bare]
        is_personal = self._is_personal[keys] or self.vocabulary.describes_person(filter(None, items))

        def field_of(name: str) -> Field:
            if item and names_a_value(name):
                return Field(item, Form.CELL, kind=inherited, beside_person=own.beside_person)
            if item and names_an_item(name):
                return cell(name)
            if _HOLDER.fullmatch(name) and (item or (label and label.kind in _CARRIED and not label.weak)):
                return field_of("value") if item else own
            return Field(name, Form.CELL, own.name, inherited, is_personal, table=KEYED)

        for local_name, name, piece in attributes:
            if name.startswith(("xmlns", "xml:", "xsi:")):
                for word in re.finditer(r"\S+", self.values.text(piece)[:2000]):
                    self.values.code(name, self.values.part(piece, *word.span()))
            else:
                self.splicer.add(field_of(local_name), piece)
        if any(self.values.text(piece).lower() in ("base64", "b64", "bin.base64") for _, _, piece in attributes):
            own = BASE64 if inherited is None else own
        elif item and not any(map(names_a_value, keys)):
            own = field_of("value")
        self.splicer.add(own, *own_text(element, self.values))
        for child in inner:
            self.walk(child, field_of(child.local_name), namespaces)

    def _item_name(self, element: Element, inner: list[Element]) -> str:
        """In <item name="姓名">…</item>, and in <item><name>姓名</name><value>…</value></item>, return 姓名."""
        has_value = any(names_a_value(child.local_name) or _HOLDER.fullmatch(child.local_name) for child in inner)
        names = [attribute(element, name, self.values) for name in element.attributes if names_an_item(name)]
        for name in filter(_LOOSE_NAMES.fullmatch, element.attributes):
            label = self.vocabulary.label(text := attribute(element, name, self.values))
            if label and label.kind in IDENTIFIERS and not (label.weak or label.needs_person):
                names.append(text)
        if has_value:
            names += (text_of(child, self.values) for child in inner if names_an_item(child.local_name))
        elif not (own_text(element, self.values) or any(map(names_a_value, element.attributes))):
            return ""
        return next((name for name in names if self.vocabulary.label(name)), "")
