"""Decide, for each cell of a grid, which other cell names it.

Sheets hold title rows, one or two header rows or none, several tables, and forms with a label in one cell and its
value in the next. A row with labels is a header when what stands below them fits better than what stands beside them.
"""

import itertools
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medveil.schemas.kinds import IDENTIFIERS, Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.batches import unmatched
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import fold
from medveil.transforms.fields.grid import Grid, Header, Indices, Layout
from medveil.transforms.fields.headings import HEADERLESS, heading
from medveil.transforms.fields.labels import Label
from medveil.transforms.fields.vocabulary import Vocabulary, names_a_value, names_an_item, split_date_kinds

_SAMPLE_CELLS = 2000
ROWS_BELOW = 5  # that speak for a header
_TOP_ROWS = 30  # a header of unknown names is looked for only here
_DATA = re.compile(r"\d{3}|-[0-9A-F]{10}|\d[.:/-]\d|^[-+]?\d+$|@|[。；;]|[:：] ?\S")
# A form may have a box for each digit of a number. A pseudonym for each would be a cipher, so they are emptied.
_BOX, _FEWEST_BOXES = Field(form=Form.CELL, kind=Kind.BLANK), 6
_LOOSE_CELL = Field(form=Form.CELL, position=-1)


def lay_out(grid: Grid, vocabulary: Vocabulary, table: str = "", header: Header | None = None) -> Layout:
    """Name every cell. `header` carries on from an earlier stretch of the same table."""
    analysis = _Analysis(grid, vocabulary, table)
    if header and any(_is_telling(vocabulary.label(header[column].name)) for column in sorted(header)[1:]):
        analysis.is_sideways = False  # as the header's row would show, if it were in the grid
    return analysis.run(header)


def lay_out_under(header: Header, grid: Grid, vocabulary: Vocabulary, is_certain: bool) -> Layout:
    """Name every cell of a table that starts under a header. Unless that is certain, a row may hold another."""
    return _Analysis(grid, vocabulary, "").run(header, is_certain)


def says_something(header: Header, vocabulary: Vocabulary) -> bool:
    return any(map(vocabulary.of_field, header.values())) or _has_item_column(header)


def headed(header: Header, is_sure: bool = True) -> Header:
    """Let each field know the names of all."""
    table = heading({column: field.name for column, field in header.items()}, is_sure)
    return {column: field._replace(table=table) for column, field in header.items()}


def possible_headers(grid: Grid, vocabulary: Vocabulary) -> list[int]:
    """Return rows below the top of a table, by their order among those that have cells."""
    return _Analysis(grid, vocabulary, "").candidates(at_top=False)


def labels_among(texts: list[str], vocabulary: Vocabulary) -> Iterator[tuple[int, Label]]:
    for pick in unmatched(_DATA.search, texts, sure=r"\d[\d.:/-]\d"):
        if label := vocabulary.label(texts[pick].strip()):
            yield pick, label


def may_be_header(labelled: Indices | int, widths: Indices | int, after_break: NDArray[np.bool_] | bool) -> Any:
    """For a row below the top ones, or for each, from its counts of labels and of cells. The others are data."""
    return ((labelled >= 2) & (labelled * 2 >= widths)) | ((labelled >= 1) & after_break)


class _Row(Enum):
    HEADER = auto()
    PAIRS = auto()
    DATA = auto()


class _Analysis:
    def __init__(self, grid: Grid, vocabulary: Vocabulary, table: str) -> None:
        self.grid, self.vocabulary, self.table = grid, vocabulary, table
        self.labels: list[Label | None] = [None] * len(grid.texts)
        is_label, is_telling = np.zeros((2, len(grid.texts)), bool)
        for pick, label in labels_among(grid.texts, vocabulary):
            self.labels[pick], is_label[pick], is_telling[pick] = label, True, _is_telling(label)
        self.is_label = is_label[grid.picks]
        # Rows are numbered here by their order among those that have cells.
        later_starts = np.flatnonzero(grid.rows[1:] != grid.rows[:-1]) + 1
        self.starts = np.concatenate([[0], later_starts, [len(grid.rows)]]) if len(grid.rows) else np.zeros(1, np.int64)
        self.row_count = len(self.starts) - 1
        # In a table on its side, all labels stand in the first column, and each names its whole row.
        telling = grid.columns[is_telling[grid.picks]] if is_telling.sum() > 1 else ()
        self.is_sideways = len(telling) > 1 and bool(np.all(telling == grid.columns.min()))
        self.fields: dict[Field, int] = {_LOOSE_CELL: 0}
        self.picks = np.zeros(len(grid.picks), np.int64)

    def run(self, carried: Header | None, is_certain: bool = False) -> Layout:
        header, first, forms = dict(carried or {}), 0, []
        header_row, headers = -2, {}
        for row in () if is_certain else self.candidates(at_top=carried is None):
            verdict = self._judge(row, header, follows_header=row == header_row + 1)
            if verdict is _Row.PAIRS:
                forms.append(row)
            elif verdict is _Row.HEADER:
                self._fill(first, row, header)
                header = self._header_of(row, header if row == header_row + 1 else {})
                header_row, headers[int(self.starts[row])] = row, header
                # A first row of unknown words may be data after all, so it stays in its columns.
                first = row + 1 if self.is_label[self._span(row)].any() else row
        self._fill(first, self.row_count, header, HEADERLESS)
        for row in forms:
            self._fill(row, row + 1, {})
        return Layout(list(self.fields), self.picks, header, headers)

    def _span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1]) if row < self.row_count else slice(0, 0)

    def _cells(self, row: int) -> dict[int, int]:
        span = self._span(row)
        return dict(zip(self.grid.columns[span].tolist(), self.grid.picks[span].tolist(), strict=True))

    def _number(self, field: Field) -> int:
        return self.fields.setdefault(field, len(self.fields))

    def candidates(self, at_top: bool) -> list[int]:
        if not self.row_count:
            return []
        widths = np.diff(self.starts)
        labelled = np.add.reduceat(self.is_label.astype(np.int64), self.starts[:-1])
        after_break = np.diff(self.grid.rows[self.starts[:-1]], prepend=-1) > 1
        after_break[1:] |= (widths[:-1] == 1) & (widths[1:] > 1)
        chosen = may_be_header(labelled, widths, after_break)
        chosen[:_TOP_ROWS] |= at_top
        return np.flatnonzero(chosen).tolist()

    def _fits(self, label: Label | None, pick: int | None) -> bool:
        if label is None or pick is None or self.labels[pick] is not None:
            return False
        return shapes.is_typical(label.kind, fold(self.grid.texts[pick].strip()))

    def _heads_column(self, label: Label, row: int, column: int) -> bool:
        """The next cell may be an odd one, so most of the next few may speak for it."""
        picks = [self._cells(row + step).get(column) for step in range(1, ROWS_BELOW + 1)]
        filled = [pick for pick in picks if pick is not None and not shapes.is_placeholder(self.grid.texts[pick])]
        return self._fits(label, picks[0]) or sum(self._fits(label, pick) for pick in filled) * 2 > len(filled)

    def _judge(self, row: int, header: Header, follows_header: bool) -> _Row:
        cells, below = self._cells(row), self._cells(row + 1)
        picks = list(cells.values())
        labels = {column: label for column, pick in cells.items() if (label := self.labels[pick])}
        has_data = any(_DATA.search(self.grid.texts[pick]) for pick in picks)
        if not labels:
            is_first_wide_row = not header and len(cells) > 1 and len(cells) * 2 > len(below)
            return _Row.HEADER if is_first_wide_row and not has_data and self._is_at_top(row) else _Row.DATA

        neighbours = list(itertools.pairwise(picks))
        beside = sum(self._fits(self.labels[left], right) for left, right in neighbours)
        in_a_row = sum(bool(self.labels[left] and self.labels[right]) for left, right in neighbours)
        stacked = any(column in below and self.labels[below[column]] for column in labels)
        known = {column: label for column, field in header.items() if (label := self.vocabulary.of_field(field))}
        if known:
            under = sum(self._fits(label, below.get(column)) for column, label in labels.items())
            fitting = [column for column, label in known.items() if self._fits(label, cells.get(column))]
            # PLT could be a surname, but not if counts stand below it.
            is_belied = all(column in below and not self._fits(known[column], below[column]) for column in fitting)
            if fitting and not (is_belied and under > beside and not has_data and self._follows_gap(row)):
                return _Row.DATA
            # Only strong evidence may end a header that is known: every row below depends on it.
            if follows_header and not has_data and not beside and (under or len(labels) * 2 > len(cells)):
                return _Row.HEADER
            if under > beside and len(cells) > 1 and any(not label.weak for label in labels.values()):
                return _Row.HEADER
            if in_a_row > beside and not has_data and all(not label.weak for label in labels.values()):
                return _Row.HEADER if self._follows_gap(row) or len(labels) == len(cells) > 2 else _Row.DATA
            return _Row.PAIRS if beside and min(cells) in labels and not _has_item_column(header) else _Row.DATA
        if len(cells) == 1 and len(below) > 1:
            return _Row.DATA  # a title
        under = sum(self._heads_column(label, row, column) for column, label in labels.items())
        if under + in_a_row > beside or (under == beside and not stacked and (under or not has_data)):
            return _Row.HEADER
        return _Row.PAIRS

    def _is_at_top(self, row: int) -> bool:
        return bool((np.diff(self.starts[: row + 1]) == 1).all())

    def _follows_gap(self, row: int) -> bool:
        start = self.starts[row]
        return bool(
            row and (self.grid.rows[start] - self.grid.rows[start - 1] > 1 or start - self.starts[row - 1] == 1)
        )

    def _header_of(self, row: int, upper: Header) -> Header:
        names = {column: self.grid.texts[pick].strip() for column, pick in self._cells(row).items()}
        personal = self.vocabulary.describes_person([*names.values(), *(field.name for field in upper.values())])
        header, parent, date_parts = {}, self.table, split_date_kinds(names.values())
        for column in sorted({*names, *upper}):
            above = upper[column].name if column in upper else ""
            parent = above or parent  # a merged upper cell spans the columns to its right
            name = names.get(column, "")
            if above and not self.vocabulary.label(name) and (self.vocabulary.label(above) or not name):
                name = above
            header[column] = Field(name, Form.CELL, parent, date_parts.get(name), personal, position=column)
        return headed(header, is_sure=bool(upper) or bool(self.is_label[self._span(row)].any()))

    def _fill(self, first_row: int, end_row: int, header: Header, table: str = "") -> None:
        """`table` is for rows without a header. A title or a form belongs to none."""
        if first_row >= end_row:
            return
        table = next((field.table for field in header.values()), table)
        span = slice(self.starts[first_row], self.starts[end_row])
        columns = self.grid.columns[span]
        numbers = np.zeros(columns.max() + 1, np.int64)
        is_open = np.ones(len(numbers), bool)  # no header says what the column holds
        fields = {
            column: header.get(column, Field(form=Form.CELL, position=column, table=table))
            for column in np.flatnonzero(np.bincount(columns)).tolist()
        }
        labels = {column: self.vocabulary.of_field(field) for column, field in fields.items()}
        if not any(labels.values()) and end_row - first_row > 1:
            fields = self._around_a_sex_column(span, fields)
        for column, field in fields.items():
            numbers[column], label = self._number(field), labels[column]
            is_open[column] = label is None or label.weak or names_a_value(field.name)
        self.picks[span] = numbers[columns]
        if self.is_label[span].any():
            self._pair_up(span, header, is_open)

    def _around_a_sex_column(self, span: slice, fields: Header) -> Header:
        """With no known header, a column of 男 and 女 shows that the rows are people, and an age may follow it."""
        sample = slice(span.start, min(span.stop, span.start + _SAMPLE_CELLS))
        values: dict[int, list[str]] = {}
        for column, pick in zip(self.grid.columns[sample].tolist(), self.grid.picks[sample].tolist(), strict=True):
            if self.grid.texts[pick] != fields[column].name:
                values.setdefault(column, []).append(fold(self.grid.texts[pick].strip()))

        def holds(kind: Kind, column: int) -> bool:
            return len(values.get(column, ())) > 1 and all(shapes.is_typical(kind, value) for value in values[column])

        sex = next((column for column in values if holds(Kind.SEX, column)), None)
        if sex is None:
            return fields
        age = (
            sex + 1
            if holds(Kind.AGE, sex + 1) and all(re.match(r"\d\d?\b|10\d|\d+岁", v) for v in values[sex + 1])
            else -1
        )
        return {
            column: field._replace(name="", parent="", kind=Kind.AGE if column == age else None, beside_person=True)
            for column, field in fields.items()
        }

    def _pair_up(self, span: slice, header: Header, is_open: NDArray[np.bool_]) -> None:
        """Put the cells to the right of a label under that label."""
        grid = self.grid
        heads = {column: self.vocabulary.of_field(field) for column, field in header.items()}
        taken = {column for column, head in heads.items() if head and head.kind in IDENTIFIERS and not head.weak}
        emptied = {column for column, head in heads.items() if head and head.kind is Kind.BLANK}
        items = {column for column, field in header.items() if names_an_item(field.name)}
        values = {column for column, field in header.items() if items and names_a_value(field.name)}
        values -= {column for column, head in heads.items() if head and head.kind in (Kind.KEEP, Kind.BLANK)}
        cells = (np.flatnonzero(self.is_label[span]) + span.start).tolist()
        personal = self.vocabulary.describes_person(grid.texts[pick] for pick in set(grid.picks[cells].tolist()))
        for cell in cells:
            label, name, column = (
                self.labels[grid.picks[cell]],
                grid.texts[grid.picks[cell]].strip(),
                grid.columns[cell],
            )
            if label is None or label.kind is Kind.TEXT:
                continue
            has_colon = name.endswith((":", "："))
            if column in taken - items and not has_colon:  # under "last name", Street is one
                continue
            if (has_colon or not label.weak) and column not in emptied:
                self.picks[cell] = 0
            field = Field(name, Form.CELL, beside_person=personal)
            end = self.starts[np.searchsorted(self.starts, cell, "right")]
            texts = [grid.texts[pick] for pick in grid.picks[cell + 1 : end]] if self.is_sideways else []
            is_uniform = len({any(map(str.isdigit, text)) for text in texts if not shapes.is_placeholder(text)}) == 1
            names_row = is_uniform and any(
                self._fits(label, pick) or shapes.digits_in(grid.texts[pick]) for pick in grid.picks[cell + 1 : end]
            )
            boxes = list(itertools.takewhile(self._is_one_box, range(cell + 1, end)))
            if len(boxes) >= _FEWEST_BOXES and label.kind in IDENTIFIERS and (has_colon or not header):
                self.picks[boxes] = self._number(_BOX)
                continue
            for other in range(cell + 1, end):
                if column in items and values:
                    if grid.columns[other] in values:
                        self.picks[other] = self._number(field)
                    continue
                is_next = other == cell + 1
                if self.is_label[other] or not (is_open[grid.columns[other]] or (has_colon and is_next)):
                    break
                if names_row or (is_next and (has_colon or not header)):
                    self.picks[other] = self._number(field)
                elif self._fits(label, grid.picks[other]) and (is_next or label.kind in IDENTIFIERS):
                    self.picks[other] = self._number(field._replace(guessed=True))

    def _is_one_box(self, cell: int) -> bool:
        text = self.grid.texts[self.grid.picks[cell]].strip()
        return len(text) == 1 and text.isascii()


def _is_telling(label: Label | None) -> bool:
    return bool(label and not label.weak and label.kind is not Kind.TEXT)


def _has_item_column(header: Header) -> bool:
    names = [field.name for field in header.values()]
    return any(map(names_an_item, names)) and any(map(names_a_value, names))
