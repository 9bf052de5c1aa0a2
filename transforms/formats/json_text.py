"""JSON and JSON Lines. A value goes by its key, the key above that, and the keys beside it; FHIR by its standard."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.fields.layout import Grid, lay_out
from medveil.transforms.fields.vocabulary import names_a_value, names_an_item
from medveil.transforms.formats.base import Context, Document, Format, Stretch
from medveil.transforms.formats.clinical.fhir import FhirWalker, is_resource
from medveil.transforms.formats.clinical.fhir_tables import MASKED_JSON
from medveil.transforms.formats.decoding import cut_text, decode, last_line_end
from medveil.transforms.formats.json_tree import Node, Object, Scalar, add_scalar, parse
from medveil.transforms.formats.splicing import SplicedDocument, Splicer

_STRETCH_BYTES = 1 << 21
_KEY = Field(form=Form.CELL, kind=Kind.TEXT)
_HEADER_KEYS = ("columns", "header", "headers", "fields")


class Json(Format):
    name = "json"
    suffixes: tuple[str, ...] = (".json",)

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        document = SplicedDocument(decode(content, layout or context.settings.policy.encoding))
        text, levels = document.text.body, context.settings.limits.nesting_levels
        roots, document.structure = parse(text, levels)
        if MASKED_JSON in text:  # it stands for one value
            document.structure = parse(text.replace(MASKED_JSON, "null"), levels)[1]
        walker = JsonWalker(document.splicer, context)
        for root in roots:
            walker.walk(root, Field(form=Form.CELL), context.stem)
        return document


class JsonLines(Json):
    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        limit = context.settings.limits.document_mib << 20
        stretches = cut_text(stream, context.settings.policy.encoding, _STRETCH_BYTES, last_line_end, limit)
        return (Stretch(start, len(content), encoding) for start, content, encoding in stretches)


class JsonWalker:
    def __init__(self, splicer: Splicer, context: Context) -> None:
        self.splicer, self.vocabulary = splicer, context.vocabulary
        self._fhir = FhirWalker(splicer, context.vocabulary)
        self._is_personal: dict[tuple[str, ...], bool] = {}

    def walk(self, node: Node, field: Field, owner: str = "") -> None:
        """`field` is the node's own; `owner` stands in for its name where it has none."""
        if isinstance(node, Scalar):
            add_scalar(self.splicer, node, field)
        elif isinstance(node, Object) and is_resource(node) and field.kind is None:
            self._fhir.walk(node)
        elif isinstance(node, Object):
            self._walk_object(node, field, field.name or owner)
        elif not self._walk_rows(node, field):
            for item in node:
                self.walk(item, field, owner)

    def _walk_object(self, node: Object, own: Field, parent: str) -> None:
        keys = tuple(key.text for key, _ in node.members)
        if keys not in self._is_personal:
            self._is_personal[keys] = self.vocabulary.describes_person(keys)
        label = self.vocabulary.of_field(own)
        # All below a field that the user skips or blanks shares its fate.
        inherited = label.kind if label and label.kind in (Kind.KEEP, Kind.BLANK) else None
        item = self._item_name(node)
        header = next(filter(None, map(node.get, _HEADER_KEYS)), None)
        # In {"姓名": {"0": …, "1": …}}, as pandas writes a table, the keys are only row numbers.
        is_indexed = bool(own.name) and all(key.isdecimal() for key in keys)
        for key, value in node.members:
            add_scalar(self.splicer, key, _KEY)
            if is_indexed:
                field = own
            elif item and names_a_value(key.text):
                field = Field(item, Form.CELL, kind=inherited, beside_person=own.beside_person)
            else:
                personal = self._is_personal[keys] and not (item and names_an_item(key.text))
                field = Field(key.text, Form.CELL, parent, inherited, personal)
            if not (isinstance(value, list) and isinstance(header, list) and self._walk_rows(value, field, header)):
                self.walk(value, field)

    def _item_name(self, node: Object) -> str:
        """In {"ITM_NM": "姓名", "ITM_VLU": …}, return 姓名."""
        for key, value in node.members:
            if isinstance(value, Scalar) and names_an_item(key.text) and self.vocabulary.label(value.text):
                return value.text if any(names_a_value(other.text) for other, _ in node.members) else ""
        return ""

    def _walk_rows(self, rows: list[Node], field: Field, header: list[Node] | None = None) -> bool:
        """Read an array of arrays of plain values as a table, if it is one."""
        table = [row for row in rows if isinstance(row, list) and all(isinstance(cell, Scalar) for cell in row)]
        if not rows or len(table) < len(rows) or self.vocabulary.of_field(field):
            return False
        cells = [
            (number, column, cell)
            for number, row in enumerate([header or [], *table])
            for column, cell in enumerate(row)
            if isinstance(cell, Scalar) and cell.text
        ]
        layout = lay_out(Grid.of_cells([(row, column, cell.text) for row, column, cell in cells]), self.vocabulary)
        for cell_field, (row, _, cell) in zip(layout.cell_fields(), cells, strict=True):
            if row:  # the header is added where it stands
                add_scalar(self.splicer, cell, cell_field)
        return True
