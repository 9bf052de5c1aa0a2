"""A sheet's cells as columns, and the edits of those columns back in its cells."""

import re
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Edit, Edits, Field, Form, apply_edits
from medveil.transforms.fields.grid import Grid, Indices, Layout
from medveil.transforms.formats.office.cell_scan import Area, CellScanner
from medveil.transforms.formats.office.cell_values import AS_TRUTH, FORMS, ROW, Book, CellValues, remember
from medveil.transforms.formats.office.copies import COPY, PIVOT_LABEL
from medveil.transforms.formats.office.formulas import add_number
from medveil.transforms.formats.office.numbers import Numbers
from medveil.transforms.formats.office.part import ISO_DATE, XmlPart
from medveil.transforms.formats.splicing import Piece

_LEFT_ALONE = Field(form=Form.CELL, kind=Kind.KEEP)
_FORMULA = re.compile(r"<(?:\w+:)?f(?=[\s/>])[^>]*?(?:/>|>[^<]*</[^>]*>)")
_TYPE = re.compile(r"""\st\s*=\s*["'][^"']*["']""")
_NO_EDITS: list[Edit] = []


class Cell(NamedTuple):
    field: Field
    text: str
    look: int


class PivotArea(NamedTuple):
    whole: Area
    totals: Area
    pages: Area  # the filters above it


class Holdings(NamedTuple):
    """What some cells hold."""

    stored: set[str]
    fetched: set[str]  # by formulas, from other cells
    strings: set[int]  # the shared ones


class Sheet:
    def __init__(self, part: XmlPart, lay_out: Callable[[Grid], Layout], book: Book, pivots: list[PivotArea]) -> None:
        self.part, self._book, self._scanner = part, book, CellScanner(part)
        self.rows_asked: set[tuple[int, int]] = set()  # the first and the last, for each look at its cells
        values = CellValues(part, self._scanner, book)
        self.formulas = values.formulas  # added once all the names that they may use are known
        self.structure, texts = values.structure, values.texts
        table = np.frombuffer(values.table, np.int32).reshape(-1, 8)
        keys = table[:, 0].astype(np.int64) * ROW + table[:, 1]
        if (np.diff(keys) < 0).any():
            table, keys = table[np.argsort(keys, kind="stable")], np.sort(keys)
        rows, columns, self._starts, picks, forms, self._shared, self._looks, self._copies = table.T
        self._keys = keys

        grid = Grid(rows.astype(np.int64), columns.astype(np.int64), picks.astype(np.int64), list(texts))
        layout = lay_out(grid)
        # A pivot table's headers mislead: under "Count of MRN" stand counts, and under "Row Labels" anything.
        for pivot in pivots:
            for area, pick in ((pivot.pages, 0), (pivot.whole, 0), (pivot.totals, 1)):
                layout.picks[self._inside(area)] = len(layout.fields) + pick
        named = (*layout.fields, PIVOT_LABEL, COPY, _LEFT_ALONE)
        is_shown = np.array(list(map(book.vocabulary.shows_truth_values, named)))
        layout.picks[(self._looks == AS_TRUTH) & ~is_shown[layout.picks]] = len(named) - 1
        fields = [field._replace(form=form) for field in named for form in FORMS]
        width = max(1, len(texts))
        distinct, self._picks, counts = np.unique(
            (layout.picks * len(FORMS) + forms) * width + picks, return_inverse=True, return_counts=True
        )
        places = array("i")
        for pair, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            number, index = book.builder.add(fields[pair // width], grid.texts[pair % width])
            book.builder.columns[number].counts[index] += count - 1
            places.extend((number, index))
        self._places = np.frombuffer(places, np.int32).reshape(-1, 2)  # of each distinct value among the columns
        self.column_numbers: list[int] = np.unique(self._places[:, 0]).tolist()
        self._add_constants(values.constants)

    def _add_constants(self, constants: list[tuple[int, list[Piece]]]) -> None:
        for key, pieces in constants:
            if cell := self.cell(*divmod(key, ROW)):
                if self.part.text[pieces[0].start - 1] != ">":  # it stands in quotes
                    self.part.splicer.add(cell.field._replace(form=Form.CELL), *pieces)
                elif cell.field.form is Form.DATE:
                    add_stored_number(self.part, pieces, cell, self._book.numbers)
                else:
                    add_number(self.part, cell.field, pieces)

    def _cell(self, position: int) -> Cell:
        number, index = self._places[self._picks[position]].tolist()
        column = self._book.builder.columns[number]
        return Cell(column.field, column.values[index], int(self._looks[position]))

    def cell(self, row: int, column: int) -> Cell | None:
        self.rows_asked.add((row, row))
        position = int(np.searchsorted(self._keys, row * ROW + column))
        is_there = position < len(self._keys) and self._keys[position] == row * ROW + column
        return self._cell(position) if is_there else None

    def _inside(self, area: Area) -> np.ndarray:
        self.rows_asked.add((area.top, area.bottom))
        first, end = np.searchsorted(self._keys, [area.top * ROW, (area.bottom + 1) * ROW])
        columns = self._keys[first:end] % ROW
        return first + np.flatnonzero((columns >= area.left) & (columns <= area.right))

    def typical_cell(self, area: Area) -> Cell | None:
        """Return a cell of the field that most of the area's first cells stand under."""
        positions = self._inside(area._replace(bottom=min(area.bottom, area.top + 200)))
        if not len(positions):
            return None
        numbers = self._places[self._picks[positions], 0]
        return self._cell(int(positions[numbers == np.bincount(numbers).argmax()][0]))

    @property
    def row_numbers(self) -> Indices:
        return self._keys // ROW

    @property
    def places(self) -> Indices:
        """Each cell's column, and the index of its value."""
        return self._places[self._picks].astype(np.int64)

    def repoint(self, indices: Indices) -> None:
        places = self.places
        self._copies = self._copies * (places[:, 1] == indices)  # it goes by its own row
        self._places, self._picks = np.unique(np.column_stack([places[:, 0], indices]), axis=0, return_inverse=True)

    def fetched(self) -> set[str]:
        return self.holdings(self._copies != 0).fetched if self._copies.any() else set()

    def holdings(self, is_chosen: np.ndarray) -> Holdings:
        columns = self._book.builder.columns
        stored, fetched = (
            {columns[number].values[index] for number, index in self.places[is_chosen & is_sort].tolist()}
            for is_sort in (self._copies == 0, self._copies != 0)
        )
        return Holdings(stored, fetched, set(self._shared[is_chosen].tolist()) - {-1})

    def emptying(self, rows: set[int]) -> Iterator[Edit]:
        """A formula leaves one that is empty, as the calculation chain lists it, or itself if others share it."""
        prefix = self.part.prefix
        for row, _, cell in self._scanner.scan():
            if row in rows:
                formula = _FORMULA.search(cell["body"] or "")
                kept = (
                    formula[0] if formula and " ref=" in formula[0] else f'<{prefix}f>""</{prefix}f>' if formula else ""
                )
                attributes = _TYPE.sub("", cell["attributes"])
                yield Edit(
                    cell.start("attributes"),
                    cell.end(),
                    f"{attributes}>{kept}</{prefix}c>" if kept else f"{attributes}/>",
                )

    def raw_edits(self, edits: Edits, copied: dict[str, list[Edit]]) -> Iterator[Edit]:
        """`copied` has the edits for a cell that repeats another, where its own header says nothing."""
        columns, strings = self._book.builder.columns, self._book.strings
        is_open = {number: not self._book.vocabulary.of_field(columns[number].field) for number in self.column_numbers}
        own: list[list[Edit]] = []
        borrowed: list[list[Edit]] = []
        for number, index in zip(self._places[:, 0].tolist(), self._places[:, 1].tolist(), strict=True):
            own.append(edits[number].get(index, _NO_EDITS))
            borrowed.append((is_open[number] and copied.get(columns[number].values[index])) or own[-1])
        has_own, has_borrowed = (np.array(list(map(bool, lists)), bool)[self._picks] for lists in (own, borrowed))
        is_edited = np.where(self._copies, has_borrowed, has_own)
        chosen = np.flatnonzero(is_edited | (self._shared >= 0))
        facts = (each[chosen].data for each in (self._picks, self._copies, self._shared, self._starts))
        indices: dict[tuple[int, int, int], int] = {}
        known: dict[tuple[int, int, str], list[Edit]] = {}  # counted from the end of the cell's address
        for position, pick, is_copy, shared, start in zip(chosen.data, *facts, strict=True):
            cell_edits = (borrowed if is_copy else own)[pick]
            if strings and shared >= 0:
                if (index := indices.get(use := (shared, pick, is_copy))) is None:
                    remember(indices, use, index := strings.index_for(shared, cell_edits))
                if index != shared:
                    pieces = self._scanner.body(self._scanner.at(start)).value.pieces
                    yield Edit(pieces[0].start, pieces[-1].end, str(index))
                continue
            match = self._scanner.at(start)
            at = match.start("attributes")
            if (moved := known.get(key := (pick, is_copy, self.part.text[at : match.end()]))) is None:
                moved = [
                    Edit(first - at, end - at, new) for first, end, new in self._rewrite(match, position, cell_edits)
                ]
                remember(known, key, moved)
            for first, end, new in moved:
                yield Edit(first + at, end + at, new)

    def _rewrite(self, match: re.Match[str], position: int, edits: list[Edit]) -> Iterator[Edit]:
        field, text, _ = self._cell(position)
        body = self._scanner.body(match)
        pieces = body.value.pieces
        stored = self.part.read(pieces)
        if not pieces or (stored == "0" != text and body.formula):
            return  # only the formula holds the value
        if field.form is Form.CELL:
            yield from body.value.raw_edits(self.part.text, edits) if stored == text else [Edit(*body.extent, "")]
            return
        new = apply_edits(text, edits)
        if ISO_DATE.match(stored):
            number = new + stored[10:] if new else None
        else:
            number = self._book.numbers.store(stored.strip(), field.form, new)
        if number is None:
            yield from self._scanner.as_string(match, body, new)
        else:
            yield Edit(pieces[0].start, pieces[-1].end, number)


def add_stored_number(
    part: XmlPart, pieces: list[Piece], like: Cell, numbers: Numbers, removal: Edit | None = None
) -> None:
    """Add a number that is stored outside the cells, as the value of a cell like this one.

    Where its replacement is no number, it becomes 0, or else `removal` is made.
    """
    if not pieces:
        return
    stored, start, end = part.read(pieces).strip(), pieces[0].start, pieces[-1].end
    form, text = numbers.show(stored, like.look)
    if form is Form.CELL:
        part.add(like.field._replace(form=form), pieces)
        return

    def rewrite(new: str) -> list[Edit]:
        number = numbers.store(stored, form, new)
        return [Edit(start, end, number or "0") if number or not removal else removal]

    part.claim(pieces)
    part.splicer.add_rewritten(like.field._replace(form=form), text, rewrite)
