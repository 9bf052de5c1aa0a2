"""An xlsx workbook: its sheets, and all that repeats or refers to their cells."""

import functools
import re
from collections.abc import Collection, Hashable, Iterable

from medveil.schemas.errors import Unreadable
from medveil.schemas.report import Hint
from medveil.schemas.segments import Edit, Edits, Field, Form
from medveil.transforms.fields.grid import Grid, Indices, Layout
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.formats.office import charts, sheet_rules
from medveil.transforms.formats.office.cell_scan import Area, read_area
from medveil.transforms.formats.office.cell_values import Book
from medveil.transforms.formats.office.copies import COPY, PIVOT_LABEL, follow, is_distinctive
from medveil.transforms.formats.office.document import OfficeDocument
from medveil.transforms.formats.office.formulas import Formulas
from medveil.transforms.formats.office.numbers import Numbers, look_of
from medveil.transforms.formats.office.package import SAVE_AGAIN
from medveil.transforms.formats.office.part import XmlPart, child, children, content, unusual_markup, without
from medveil.transforms.formats.office.pivots import PivotCache, pivot_areas
from medveil.transforms.formats.office.sheet import Sheet
from medveil.transforms.formats.office.strings import Excerpt, SharedStrings
from medveil.transforms.formats.rows.in_office import is_mentioned, lines_to_cut, rows_of_sheets, sheets_without
from medveil.transforms.formats.rows.model import Rows, cannot_cut

_CHAIN = re.compile(r"""(?:\s*+<(?:\w+:)?c(?:\s++[rislta]="\w{1,10}")*+\s*+/>)*+\s*""")


def _names_cells(name: str) -> bool:
    """Excel gives the range of a filter a name of its own."""
    return name != "_xlnm._filterdatabase"


class Workbook(OfficeDocument):
    excerpt: Excerpt | None = None  # if it has only some of its strings

    def read_parts(self, main: XmlPart) -> Hashable:
        if main.root.local_name != "workbook":
            raise Unreadable("it is neither a workbook nor a Word document; give it the suffix of what it is")
        if len(tables := self.rooted("sst")) > 1:
            raise Unreadable(f"it has more than one table of strings; {SAVE_AGAIN}")
        self._formulas = Formulas(self.builder)
        self._strings = SharedStrings(tables[0], self.excerpt) if tables else None
        from_1904 = any(main.get(found, "date1904") in ("1", "true") for found in main.find("workbookPr"))
        self.numbers = Numbers(from_1904, keeps_digits=self.context.is_restoring)
        self.looks = self._read_looks()
        book = Book(self.builder, self.context.vocabulary, self.numbers, self.looks, self._formulas, self._strings)
        self._areas: dict[str, str] = {}  # what names and tables stand for
        titles = self._read_names(main)

        self.sheets: list[Sheet] = []
        for part in self.rooted("worksheet"):
            pivots = [area for table in self.related(part.name, "pivotTable") for area in pivot_areas(table)]
            naming = functools.partial(self.lay_out, part=part, title=titles.get(part.name.lower(), ""))
            self.sheets.append(Sheet(part, naming, book, pivots))
        self._by_title = {titles.get(sheet.part.name.lower(), "").casefold(): sheet for sheet in self.sheets}
        if self._strings:
            self._strings.empty_unused()
        for title, sheet in self._by_title.items():
            self._read_around(sheet, title, book)
        for sheet in self.sheets:
            while sheet.formulas:
                self._formulas.add(sheet.part, sheet.formulas.pop())
        self._read_copies()
        for key, part in self.parts.items():
            if not key.startswith(("customxml/", "docprops/")):
                sheet_rules.read_formulas(part, self._formulas)
                sheet_rules.read_margins(part)
        self._read_mentions()
        return len(titles), tuple(sheet.structure for sheet in self.sheets)

    def lay_out(self, grid: Grid, part: XmlPart, title: str) -> Layout:
        return lay_out(grid, self.context.vocabulary, title)

    def _read_looks(self) -> list[int]:
        for part in self.rooted("styleSheet"):
            formats = children(child(part.root, "numFmts"), "numFmt")
            codes = {part.number(found, "numFmtId"): part.get(found, "formatCode") for found in formats}
            ids = [part.number(style, "numFmtId") for style in children(child(part.root, "cellXfs"), "xf")]
            looks = {number: look_of(codes.get(number, ""), number) for number in set(ids)}
            return [looks[number] for number in ids]
        return []

    def _read_names(self, main: XmlPart) -> dict[str, str]:
        """Return the sheets' titles, by their parts."""
        targets = {link.id: link.target for link in self.relationships(main.name)}
        titles = {}
        for sheet in main.find("sheet"):
            titles[targets.get(main.get(sheet, "id"), "")] = main.get(sheet, "name")
            self._formulas.sheets.add(main, main.attribute(sheet, "name"))
        for name in main.find("definedName"):
            self._areas[main.get(name, "name").casefold()] = main.read(content(name))
        for part in (main, *self.rooted("externalLink")):
            for name in part.find("definedName"):
                if part.get(name, "name").startswith("_xl"):
                    part.claim(part.attribute(name, "name"))
                else:
                    self._formulas.ranges.add(part, part.attribute(name, "name"))
            for sheet in part.find("sheetName"):
                self._formulas.sheets.add(part, part.attribute(sheet, "val"))
        return titles

    def _read_around(self, sheet: Sheet, title: str, book: Book) -> None:
        sheet_rules.read_filters(sheet.part, sheet, book)
        sheet_rules.read_conditions(sheet.part, sheet, book)
        for table in self.related(sheet.part.name, "table"):
            sheet_rules.read_table_names(table, sheet, self._formulas)
            sheet_rules.read_filters(table, sheet, book)
            self._areas[table.get(table.root, "displayName").casefold()] = f"{title}!{table.get(table.root, 'ref')}"

    def resolve(self, reference: str) -> tuple[Sheet, Area] | None:
        reference = self._areas.get(reference.rpartition("!")[2].casefold(), reference)
        title, _, cells = reference.strip("()").partition(",")[0].rpartition("!")
        if title.startswith("'"):
            title = title[1:-1].replace("''", "'")
        sheet, area = self._by_title.get(title.casefold()), read_area(cells)
        return (sheet, area) if sheet and area else None

    def _read_copies(self) -> None:
        for chart in self.rooted("chartSpace"):
            charts.read_chart(chart, self.resolve, self.numbers)
            charts.read_pivot_source(chart, self._formulas)
        self._label_fields: set[Field] = set()
        unread = set(self.rooted("pivotCacheRecords"))
        for definition in self.rooted("pivotCacheDefinition"):
            names = (definition.get(column, "name") for column in definition.find("cacheField"))
            cache = PivotCache(definition, self.resolve, self.numbers, self.context.vocabulary.describes_person(names))
            for table in self.rooted("pivotTableDefinition"):
                if definition in self.related(table.name, "pivotCacheDefinition"):
                    self._label_fields |= cache.label_fields(table)
            for records in unread.intersection(self.related(definition.name, "pivotCacheRecords")):
                cache.read_records(records)
                unread.remove(records)
        for records in unread:
            records.edits.append(Edit(*records.bulk, ""))
        for link in self.rooted("externalLink"):
            # Cells of another file, without the headers and styles that would say what they are.
            for row in (rows := link.find("row")):
                link.drop(row)
            if rows:
                self.hints[Hint.REMOVED_OBJECT] += 1
        if not all(_CHAIN.fullmatch(chain.text, *chain.bulk) for chain in self.rooted("calcChain")):
            raise unusual_markup()

    def _read_mentions(self) -> None:
        for part in self.rooted("Properties"):
            for titles in part.find("TitlesOfParts"):
                for pieces in map(content, children(child(titles, "vector"), "lpstr")):
                    if part.read(pieces) in self._formulas.sheets:
                        self._formulas.sheets.add(part, pieces)
                    else:
                        self._formulas.claim(part, pieces)
        for part in self.rooted("Relationships"):
            for link in part.find("Relationship"):
                if part.get(link, "Target").startswith("#"):
                    passage = part.passage(part.attribute(link, "Target"))
                    self._formulas.add(part, passage.slice(1, len(passage.text)))
        for part in self.rooted("ThreadedComments"):
            for comment in part.find("threadedComment"):
                if text := child(comment, "text"):  # mentions are offsets into it
                    part.tie(text, list(map(without, children(comment, "mentions"))))

    def rows(self) -> Rows:
        return rows_of_sheets(self.sheets, self.columns)

    def repoint(self, indices: Indices) -> None:
        for sheet in self.sheets:
            own, indices = indices[: len(sheet.row_numbers)], indices[len(sheet.row_numbers) :]
            sheet.repoint(own)

    def without(self, rows: Collection[int]) -> bytes:
        cuts = list(lines_to_cut(self.sheets, rows))
        for sheet, lines in cuts:
            around = (self.related(sheet.part.name, kind) for kind in ("comments", "threadedComment", "drawing"))
            if is_mentioned(lines, sheet, [part for parts in around for part in parts]):
                raise cannot_cut("comments, links or pictures hang on them")
        return self._source_with(sheets_without(cuts, self._strings, not any(map(_names_cells, self._areas))))

    def prepare(self, edits: Edits) -> dict[str, Iterable[Edit]]:
        copied: dict[str, list[Edit]] = {}
        for number in sorted({number for sheet in self.sheets for number in sheet.column_numbers}):
            values = self.columns[number].values
            for index, own in edits[number].items():
                if is_distinctive(values[index]):
                    copied.setdefault(values[index], own)
        labels: dict[str, list[Edit]] = {}
        for column, own_edits in zip(self.columns, edits, strict=True):
            if column.field._replace(form=Form.CELL) in self._label_fields:
                labels.update((column.values[index], own) for index, own in own_edits.items())
        follow(self.columns, edits, PIVOT_LABEL, labels)
        follow(self.columns, edits, COPY, copied)
        for names in (self._formulas.sheets, self._formulas.ranges, self._formulas.columns):
            names.settle(edits)

        if self._strings:
            self._strings.begin()
        raw_edits: dict[str, Iterable[Edit]] = {
            sheet.part.name: list(sheet.raw_edits(edits, copied)) for sheet in self.sheets
        }
        if self._strings:
            raw_edits[self._strings.part.name] = self._strings.raw_edits()
        return raw_edits
