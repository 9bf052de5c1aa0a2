"""Read and write the units of a large workbook."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medveil.schemas.errors import Held
from medveil.schemas.records import Reversal
from medveil.schemas.segments import Edits
from medveil.transforms.fields.grid import Grid, Header, Layout
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.formats.base import Context, Document, Rewritten
from medveil.transforms.formats.office.cell_values import Book
from medveil.transforms.formats.office.copies import COPY, is_distinctive
from medveil.transforms.formats.office.document import OpenEmbedded
from medveil.transforms.formats.office.formulas import Formulas
from medveil.transforms.formats.office.large.packages import EXCERPT, Cut, Parts, excerpt_of, note_on
from medveil.transforms.formats.office.large.raw import CUT, names_rooted
from medveil.transforms.formats.office.numbers import Numbers
from medveil.transforms.formats.office.package import pack
from medveil.transforms.formats.office.part import XmlPart
from medveil.transforms.formats.office.sheet import Sheet
from medveil.transforms.formats.office.strings import SharedStrings
from medveil.transforms.formats.office.workbook import Workbook
from medveil.transforms.formats.splicing import ColumnBuilder


class Surroundings(NamedTuple):
    """What a run of rows must know of its workbook."""

    cut: Cut
    title: str
    header: Header
    numbers: Numbers
    looks: list[int]
    holds_chinese: bool


def pack_unit(unit: Parts) -> bytes:
    return pack(unit, level=1)


def _rewritten(unit: Parts, reversals: list[Reversal], cut: Cut | None) -> Rewritten:
    return Rewritten(pack_unit(unit), [note_on(unit, cut), *reversals])


class Head(Workbook):
    def __init__(self, unit: Parts, context: Context, open_embedded: OpenEmbedded) -> None:
        self.excerpt, self._excerpt_part = excerpt_of(unit), unit.pop(EXCERPT)
        self._last_rows = {name: list(map(int, CUT.findall(unit[name]))) for name in names_rooted(unit, b"worksheet")}
        self._places: dict[tuple[str, int], tuple[str, Header]] = {}  # by sheet and last row
        super().__init__(unit, context, open_embedded)

    def lay_out(self, grid: Grid, part: XmlPart, title: str) -> Layout:
        """The rows around a cut count as neighbours: a gap would announce another table."""
        last_rows, rows = self._last_rows.get(part.name, []), grid.rows.copy()
        cells = np.searchsorted(grid.rows, last_rows).tolist()
        for cell in cells:
            if 0 < cell < len(rows):
                rows[cell:] -= rows[cell] - rows[cell - 1] - 1
        layout = super().lay_out(dataclasses.replace(grid, rows=rows), part, title)
        for last_row, cell in zip(last_rows, cells, strict=True):
            self._places[part.name, last_row] = title, layout.header_before(cell)
        return layout

    def surroundings(self, cut: Cut) -> Surroundings:
        title, header = self._places[cut.sheet, cut.last_row]
        return Surroundings(cut, title, header, self.numbers, self.looks, self.holds_chinese)

    def copies(self) -> Iterator[str]:
        """Yield the values that would get the replacement of an equal cell."""
        for column in self.columns:
            if column.field._replace(form=COPY.form) == COPY:
                yield from filter(is_distinctive, column.values)
        for sheet in self.sheets:
            yield from filter(is_distinctive, sheet.fetched())

    def write(self, edits: Edits) -> Rewritten:
        unit, reversals = self.write_parts(edits)
        return _rewritten(unit | {EXCERPT: self._excerpt_part}, reversals, None)


class Run(Document):
    def __init__(self, unit: Parts, context: Context, around: Surroundings) -> None:
        super().__init__()
        self._around, self._excerpt_part, self.holds_chinese = around, unit[EXCERPT], around.holds_chinese
        self._vocabulary, builder = context.vocabulary, ColumnBuilder(self.columns)
        levels = context.settings.limits.nesting_levels
        part, *tables = (XmlPart(name, content, builder, levels) for name, content in unit.items() if name != EXCERPT)
        self._strings = SharedStrings(tables[0], excerpt_of(unit)) if tables else None
        book = Book(builder, context.vocabulary, around.numbers, around.looks, Formulas(builder), self._strings)
        self._sheet = Sheet(part, self._lay_out, book, [])
        self.structure = self._sheet.structure
        if self._strings:
            self._strings.empty_unused()
        if self._sheet.formulas or self._sheet.fetched():
            self._hold()

    def _lay_out(self, grid: Grid) -> Layout:
        grid = dataclasses.replace(grid, rows=grid.rows - grid.rows[:1].sum())
        layout = lay_out(grid, self._vocabulary, self._around.title, self._around.header)
        if layout.headers:
            self._hold()
        return layout

    def _hold(self) -> None:
        self.stop = Held("it was cut where its rows cannot be read apart; export it as CSV, and please report this")

    def write(self, edits: Edits) -> Rewritten:
        if self._strings:
            self._strings.begin()
        written = {self._sheet.part.name: self._sheet.part.write(edits, self._sheet.raw_edits(edits, {}))}
        if self._strings:
            written[self._strings.part.name] = self._strings.part.write(edits, self._strings.raw_edits())
        unit = {name: content for name, (content, _) in written.items()} | {EXCERPT: self._excerpt_part}
        return _rewritten(unit, [reversal for _, reversal in written.values()], self._around.cut)
