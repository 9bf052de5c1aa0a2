"""Search all of a part that no reader has claimed.

In the parts that medveil knows, most attributes are geometry, style and references, and an edit would break them, so
only those that can hold a person's words are searched. In any other part, and in foreign markup, everything is.
"""

import re

from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.office.authors import add_unless_nobody, field_of_attribute
from medveil.transforms.formats.office.copies import COPY
from medveil.transforms.formats.office.links import add_link
from medveil.transforms.formats.office.names import is_stock
from medveil.transforms.formats.office.part import ISO_DATE, TEXT, XmlPart, child, content, without
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING, in_office
from medveil.transforms.formats.office.runs import read_runs
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OFFICE_NAMESPACE = re.compile(
    r"http://(?:schemas\.openxmlformats\.org|schemas\.microsoft\.com|purl\.oclc\.org/ooxml|purl\.org/dc|www\.w3\.org)/"
    r"|urn:schemas-microsoft-com:"
)
_KNOWN_ROOTS = _words(
    "Types Relationships coreProperties Properties workbook worksheet chartsheet sst styleSheet calcChain table"
    " comments ThreadedComments personList pivotTableDefinition pivotCacheDefinition pivotCacheRecords externalLink"
    " chartSpace chartStyle colorStyle userShapes wsDr xml theme themeOverride document glossaryDocument hdr ftr"
    " footnotes endnotes styles numbering settings webSettings fonts people commentsEx commentsIds commentsExtensible"
    " datastoreItem dataModel layoutDef styleDef colorsDef drawing"
)
_FREE_ATTRIBUTES = _words(
    "name title descr description alt altText altTextSummary tooltip tip display displayText caption comment text"
    " prompt promptTitle error errorTitle totalsRowLabel string instr value statusBar help customMenu dataCaption"
    " rowHeaderCaption colHeaderCaption grandTotalCaption errorCaption missingCaption subtotalCaption stringValue1"
    " stringValue2 uniqueName n v customList suggestedsigner suggestedsigner2 suggestedsigneremail signinginstructions"
)
_FREE_VALUES = _words(
    "alias tag default listEntry statusText helpText tblCaption tblDescription query mailSubject name aliases"
    " description inputCells item lvlText"
)
_LOOKS = _words(
    "latentStyles rFonts font fonts rFont fontScheme latin ea cs sym buFont clrScheme fmtScheme compat"
    " tableStyleInfo pivotTableStyleInfo tableStyles scheme"
)
_CODED_TEXTS = _words(
    "align Anchor styleId guid TextHAlign TextVAlign SelType LCT DropStyle CF Application AppVersion language"
)
_PACKED_COPIES = _words("gfxdata equationxml")  # a shape or a formula once more, for other versions of Office
# Binary data, and what Word recognized in a text: a smart tag repeats a name, or a date in three numbers.
_DROPPED = _words("binData fldData ink smartTagPr")
_PARAGRAPHS = _words("p text is rt")
_MACHINE_VALUE = re.compile(
    r"(?i)-?\d{1,9}(?:\.\d+)?|true|false|\{?[\dA-F]{8}(?:-[\dA-F]{4}){3}-[\dA-F]{12}\}?|rId\d+|"
)
_QUOTED = re.compile(r'"[^"]*"|(?:\\.)+|[^\x00-\x7f]+')


class Sweep:
    def __init__(self, part: XmlPart, vocabulary: Vocabulary) -> None:
        self._part, self._vocabulary = part, vocabulary
        self._is_known = part.root.local_name in _KNOWN_ROOTS

    def run(self) -> None:
        for aside in self._part.asides:
            if not self._part.text.startswith("xml ", aside.start):
                self._part.add(TEXT, [aside])
        self._visit(self._part.root, {"": self._part.root.name == "xml"}, "", False)

    def _visit(self, element: Element, is_office: dict[str, bool], parent: str, beside_person: bool) -> None:
        part = self._part
        if element in part.settled:
            return
        for name, piece in element.attributes.items():
            if name.startswith("xmlns"):
                is_office = {**is_office, name[6:]: bool(_OFFICE_NAMESPACE.match(part.text, piece.start))}
        prefix, _, name = element.name.rpartition(":")
        is_foreign = not is_office.get(prefix, False)
        is_look = name in _LOOKS or self._is_built_in_style(element)
        if not is_foreign and is_look and not self._has_text(element):
            return
        if not is_foreign and name in _DROPPED:
            part.drop(element)
            return
        is_personal = is_foreign and self._describes_person(element)
        for full_name, piece in element.attributes.items():
            if piece.start not in part.claimed and not full_name.startswith(("xmlns", "xsi:", "xml:", "mc:")):
                self._add_attribute(element, full_name.rpartition(":")[2], in_office(piece), is_foreign, is_personal)
        if name in _PARAGRAPHS and not is_foreign:
            for reading in read_runs(part, element).distinct():
                if any(isinstance(piece, Piece) and piece.start not in part.claimed for piece in reading):
                    part.add(TEXT, reading)
        if pieces := [piece for piece in content(element) if piece.start not in part.claimed]:
            if is_foreign:
                part.add(Field(name, Form.CELL, parent, beside_person=beside_person), pieces)
            else:
                self._add_text(element, pieces)
        for inner in element.elements():
            self._visit(inner, is_office, name, is_personal)

    def _add_text(self, element: Element, pieces: list[Piece]) -> None:
        part, name, text = self._part, element.local_name, self._part.read(pieces)
        if ISO_DATE.match(text):
            part.add_date(pieces, without(element))
        elif name == "formatCode":
            self._add_number_format(pieces)
        elif name in _CODED_TEXTS or is_stock(text):
            return
        elif part.root.local_name == "coreProperties" and name != "revision":
            part.add(COPY, pieces)
        elif not _MACHINE_VALUE.fullmatch(text.strip()):
            part.add(TEXT if self._is_known else Field(name, Form.CELL), pieces)

    def _has_text(self, element: Element) -> bool:
        return any(self._part.read(content(inner)).strip() for inner in (element, *element.descendants()))

    def _describes_person(self, element: Element) -> bool:
        return self._vocabulary.describes_person(
            {*element.attributes, *(inner.local_name for inner in element.elements())}
        )

    def _is_built_in_style(self, element: Element) -> bool:
        if element.local_name == "cellStyle":
            return "builtinId" in element.attributes
        is_style = element.local_name == "style" and self._part.root.local_name == "styles"
        # Word names the character style that it links to a paragraph style after that style.
        is_twin = is_style and self._part.get(child(element, "name"), "val").endswith((" Char", " 字符"))
        return is_twin or (is_style and not self._part.attribute(element, "customStyle"))

    def _add_attribute(self, element: Element, name: str, piece: Piece, is_foreign: bool, is_personal: bool) -> None:
        part, owner, value = self._part, element.local_name, self._part.read([piece])
        if is_foreign:
            if not (name == "uri" and "{" in value):
                part.add(Field(name, Form.CELL, owner, beside_person=is_personal), [piece])
        elif name in _PACKED_COPIES:
            part.drop_attribute(piece)
        elif field := field_of_attribute(owner, name):
            add_unless_nobody(part, field, [piece])
        elif ISO_DATE.match(value):
            part.add_date([piece], part.without_attribute(piece))
        elif name == "formatCode":
            self._add_number_format([piece])
        elif owner == "lvlText" and len(value) < 6:  # a list's bullet or number
            return
        elif name in ("href", "src", "url"):
            add_link(part, [piece])
        elif value.isdecimal() and len(value) >= 6 and _holds_words(owner, name, value):
            part.add(COPY, [piece])
        elif _MACHINE_VALUE.fullmatch(value) or is_stock(value) or name in ("style", "typeface", "uri", "face"):
            return
        elif _holds_words(owner, name, value) or not (self._is_known or _OFFICE_NAMESPACE.match(value)):
            part.add(COPY, [piece])

    def _add_number_format(self, code: list[Piece]) -> None:
        """Only its literal text can say anything, and a replacement must stay literal."""
        passage = self._part.passage(code)
        for match in _QUOTED.finditer(passage.text):
            pieces = passage.slice(*match.span())
            text = match[0][1:-1] if match[0][0] == '"' else match[0].replace("\\", "")
            if len(text.strip()) > 1:
                self._add_literal(text, pieces[0].start, pieces[-1].end)

    def _add_literal(self, text: str, start: int, end: int) -> None:
        self._part.splicer.add_rewritten(COPY, text, lambda new: [Edit(start, end, OFFICE_ESCAPING.escape(f'"{new}"'))])


def _holds_words(owner: str, name: str, value: str) -> bool:
    return name in _FREE_ATTRIBUTES or (name == "val" and owner in _FREE_VALUES) or not value.isascii()
