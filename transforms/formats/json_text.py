"""JSON and JSON Lines. A value goes by its key, the key above that, and the keys beside it; FHIR by its standard."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, TypeGuard

from medveil.schemas.kinds import IDENTIFIERS, Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.dates.spellings import read_date
from medveil.transforms.fields.headings import KEYED, names_in
from medveil.transforms.fields.vocabulary import names_a_value, names_an_item, split_date_kinds
from medveil.transforms.formats.base import HEAD_BYTES, Context, Document, Format, Stretch, stretch_length
from medveil.transforms.formats.clinical.fhir import FhirWalker, is_resource
from medveil.transforms.formats.clinical.fhir_bundles import BundleCutter, starts_a_bundle
from medveil.transforms.formats.clinical.fhir_tables import MASKED_JSON
from medveil.transforms.formats.decoding import cut_text, decode, last_line_end
from medveil.transforms.formats.framing import MOST_SKELETON, Frame, open_tree
from medveil.transforms.formats.json_records import JsonCutter
from medveil.transforms.formats.json_tables import JsonTableCutter, NameCells, NamedFrame, name_cells
from medveil.transforms.formats.json_tree import Node, Object, Scalar, add_scalar, parse
from medveil.transforms.formats.rows.in_trees import outline_of_json
from medveil.transforms.formats.splicing import ColumnBuilder, Splicer

_STRETCH_BYTES = 1 << 21
_TOP_ROWS = re.compile(r"(?:\s*+\[[^\r\n]*\][ \t]*+[\r\n]){1,30}")
_SPREAD_OUT = re.compile(r"\s*+[^\r\n]*[\[{,][ \t]*+[\r\n]")  # over lines, whatever the suffix says
KEY = Field(form=Form.CELL, kind=Kind.TEXT)
NUMERIC_KEY = Field("object key", Form.CELL)  # it may be a record's number
_DATE_PARTS = (Kind.DATE, Kind.MONTH, Kind.DAY)
# MongoDB, DynamoDB and Avro wrap a value in an object that names its type.
_TYPE_TAG = re.compile(r"\$(?:number\w{3,7}|date|oid|uuid)|[SNML]|[SN]S|string|int|long|double")
_TYPE_KEYS = ("type", "kind", "system", "类型")
_HEADER_KEYS = ("columns", "header", "headers", "fields")


class Json(Format):
    name = "json"
    suffixes: tuple[str, ...] = (".json",)

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        find_rows = functools.partial(outline_of_json, context=context, has_lines=isinstance(self, JsonLines))
        named = layout if isinstance(layout, NamedFrame) else None
        layout = named.frame if named else layout or context.settings.policy.encoding
        document = open_tree(content, layout, decode, find_rows)
        document.layout = named or document.layout
        text, levels = document.splicer.text, context.settings.limits.nesting_levels
        roots, document.structure = parse(text, levels)
        if MASKED_JSON in text:  # it stands for one value
            document.structure = parse(text.replace(MASKED_JSON, "null"), levels)[1]
        _walk_roots(roots, document.splicer, context, named.name_cells(text) if named else None)
        return document

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        def walk(text: str, name: NameCells) -> None:
            _walk_roots(parse(text, limits.nesting_levels)[0], Splicer(text, ColumnBuilder([])), context, name)

        cutter = BundleCutter if starts_a_bundle(stream.read(HEAD_BYTES)) else JsonCutter
        stream.seek(0)
        limits, stretches = context.settings.limits, list(cutter(context).split(stream, size))
        if len(stretches) > 1 or size > limits.document_mib << 20:  # a table's texts are all kept while it is cut
            return iter(stretches)
        stream.seek(0)
        return JsonTableCutter(context, walk).split(stream, size)


class JsonLines(Json):
    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        limit = context.settings.limits.document_mib << 20
        length = stretch_length(size, _STRETCH_BYTES)
        stretches = cut_text(stream, context.settings.policy.encoding, length, last_line_end, limit)
        _, first, encoding = next(stretches, (0, b"", "utf-8"))
        text = first.decode(encoding).removeprefix("\ufeff")
        top = _TOP_ROWS.match(text, 0, MOST_SKELETON)  # lines that are arrays may stand under a header
        if _SPREAD_OUT.match(text) or (top and context.needs_rows):
            stream.seek(0)
            return super().split(stream, size, context)
        layout = Frame(encoding, top[0], "") if top else encoding
        later = (Stretch(start, len(content), layout) for start, content, _ in stretches)
        return itertools.chain([Stretch(0, len(first), encoding)], later)


def _walk_roots(roots: list[Node], splicer: Splicer, context: Context, name: NameCells | None) -> None:
    walker = JsonWalker(splicer, context, name or functools.partial(name_cells, vocabulary=context.vocabulary))
    are_rows = len(roots) > 1 and all(map(_is_row, roots))
    for root in [roots] if are_rows else roots:
        walker.walk(root, Field(form=Form.CELL), context.stem)


class JsonWalker:
    def __init__(self, splicer: Splicer, context: Context, name: NameCells) -> None:
        self.splicer, self.vocabulary, self._name_cells = splicer, context.vocabulary, name
        self._fhir = FhirWalker(splicer, context.vocabulary)
        self._is_personal: dict[tuple[str, ...], bool] = {}
        self._date_parts: dict[tuple[str, ...], dict[str, Kind]] = {}

    def walk(self, node: Node, field: Field, owner: str = "") -> None:
        """`field` is the node's own; `owner` stands in for its name where it has none."""
        if isinstance(node, Scalar):
            add_scalar(self.splicer, node, field)
            if node.text in ("true", "false") and not node.is_string and self.vocabulary.shows_truth_values(field):
                self.splicer.add_rewritten(field, node.text, lambda _: [Edit(*node.piece[:2], "null")])
        elif isinstance(node, Object) and is_resource(node) and field.kind is None:
            self._fhir.walk(node)
        elif isinstance(node, Object) and len(node.members) == 1 and _TYPE_TAG.fullmatch(node.members[0][0].text):
            self.walk(node.members[0][1], field, owner)
        elif isinstance(node, Object):
            self._walk_object(node, field, field.name or owner)
        elif self._holds_dates(field) and self._add_split_date(node[:3]):
            self.walk(node[3:], field._replace(name=""))
        elif not self._walk_rows(node, field):
            for item in node:
                self.walk(item, field, owner)

    def _walk_object(self, node: Object, own: Field, parent: str) -> None:
        keys = tuple(key.text for key, _ in node.members)
        if keys not in self._is_personal:
            self._is_personal[keys] = self.vocabulary.describes_person(keys)
            self._date_parts[keys] = split_date_kinds(keys) if len(set(keys)) == len(keys) else {}
        label = self.vocabulary.of_field(own)
        # All below a field that the user skips or blanks shares its fate.
        inherited = label.kind if label and label.kind in (Kind.KEEP, Kind.BLANK) else None
        item = self._item_name(node)
        header = next(filter(None, map(node.get, _HEADER_KEYS)), None)
        # In {"姓名": {"0": …, "1": …}}, as pandas writes a table, the keys are only row numbers.
        is_indexed = bool(own.name) and all(key.isdecimal() for key in keys)
        parts = {kind: name for name, kind in self._date_parts[keys].items()}
        is_moved = len(parts) == 3 and self._add_split_date([node.get(parts[kind]) for kind in _DATE_PARTS])
        for key, value in node.members:
            add_scalar(self.splicer, key, NUMERIC_KEY if key.text.isdecimal() else KEY)
            if kind := self._date_parts[keys].get(key.text):
                if not is_moved:
                    self.walk(value, Field(key.text, Form.CELL, parent, kind, table=KEYED))
                continue
            if is_indexed:
                field = own
            elif item and names_a_value(key.text):
                field = Field(item, Form.CELL, kind=inherited, beside_person=own.beside_person)
            else:
                personal = self._is_personal[keys] and not (item and names_an_item(key.text))
                field = Field(key.text, Form.CELL, parent, inherited, personal, table=KEYED)
            if not (isinstance(value, list) and isinstance(header, list) and self._walk_rows(value, field, header)):
                self.walk(value, field)

    def _holds_dates(self, field: Field) -> bool:
        label = self.vocabulary.of_field(field)
        return label is not None and label.kind is Kind.DATE

    def _add_split_date(self, nodes: Sequence[Node | None]) -> bool:
        """Show a year, a month and a day as one date, if they are one."""
        parts = [node for node in nodes if isinstance(node, Scalar) and node.text.isdecimal()]
        shown = "-".join(part.text.zfill(2) for part in parts)
        if len(parts) != 3 or len(parts[0].text) != 4 or not read_date(shown):
            return False

        def rewrite(new: str) -> Iterator[Edit]:
            for part, number in zip(parts, (new or "1900-01-01").split("-"), strict=True):
                width = len(part.text) if part.is_string else 0
                yield Edit(part.piece.start, part.piece.end, str(int(number)).zfill(width))

        self.splicer.add_rewritten(Field(form=Form.DATE), shown, rewrite)
        return True

    def _item_name(self, node: Object) -> str:
        """In {"ITM_NM": "姓名", "ITM_VLU": …}, return 姓名."""
        for key, value in node.members:
            is_type = key.text in _TYPE_KEYS
            if isinstance(value, Scalar) and (is_type or names_an_item(key.text)):
                label = self.vocabulary.label(value.text)
                if label and (not is_type or (label.kind in IDENTIFIERS and not label.weak)):
                    return value.text if any(names_a_value(other.text) for other, _ in node.members) else ""
        return ""

    def _walk_rows(self, rows: list[Node], field: Field, header: list[Node] | None = None) -> bool:
        """Read an array of arrays of plain values as a table, if it is one."""
        table = [row for row in rows if _is_row(row)]
        if not rows or len(table) < len(rows):
            return False
        label = self.vocabulary.of_field(field)
        if label and (label.by_policy or label.kind in (Kind.KEEP, Kind.BLANK)):
            return False
        names = [name.text if isinstance(name, Scalar) else "" for name in header or ()]  # added where they stand
        cells = self._name_cells(names, table)
        if label and label.kind is not Kind.TEXT and not self._is_header(names):
            cells = self._those_under_a_header(table, dict(cells), field)
        for cell, cell_field in cells:
            add_scalar(self.splicer, cell, cell_field)
        return True

    def _those_under_a_header(
        self, table: list[list[Scalar]], fields: dict[Scalar, Field], own: Field
    ) -> Iterator[tuple[Scalar, Field]]:
        """Under a key such as "phones", other rows are lists of what the key says."""
        for row in table:
            named = [(cell, fields[cell]) for cell in row if cell in fields]
            headings = (names_in(heading) for heading in {field.table for _, field in named})
            if any(map(self._is_header, headings)) or self._is_header([cell.text for cell in row]):
                yield from named
            else:
                self.walk(list(row), own)

    def _is_header(self, names: list[str]) -> bool:
        """One known word may be a surname."""
        return sum(not label.weak for label in map(self.vocabulary.label, names) if label) > 1


def _is_row(node: object) -> TypeGuard[list[Scalar]]:
    return isinstance(node, list) and all(isinstance(cell, Scalar) for cell in node)
