"""A table's cells as arrays, and the fields that they stand under."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from medveil.schemas.segments import Column, Field

Indices = NDArray[np.int64]
Header = dict[int, Field]  # by column


@dataclass
class Grid:
    """The cells that are not empty, row by row. Cell n holds `texts[picks[n]]`."""

    rows: Indices
    columns: Indices
    picks: Indices
    texts: list[str]

    @classmethod
    def of_cells(cls, cells: list[tuple[int, int, str]]) -> "Grid":
        numbers: dict[str, int] = {}
        triples = [(row, column, numbers.setdefault(text, len(numbers))) for row, column, text in cells]
        rows, columns, picks = np.array(triples, np.int64).reshape(-1, 3).T
        return cls(rows, columns, picks, list(numbers))


@dataclass
class Layout:
    """Cell n stands under `fields[picks[n]]`."""

    fields: list[Field]
    picks: Indices
    header: Header  # the one in force at the grid's end
    headers: dict[int, Header] = field(default_factory=dict)  # those found in it, by the first cell of their row

    def header_before(self, cell: int) -> Header:
        return next((header for first, header in reversed(self.headers.items()) if first < cell), {})

    def cell_fields(self) -> list[Field]:
        return [self.fields[pick] for pick in self.picks.tolist()]


def to_columns(grid: Grid, layout: Layout) -> tuple[list[Column], Indices]:
    """Group the cells into columns of distinct values. Also return each cell's place among all those values."""
    pairs = pa.array(layout.picks * len(grid.texts) + grid.picks).dictionary_encode()
    distinct, places = pairs.dictionary.to_numpy(), pairs.indices.to_numpy()
    field_of, text_of = np.divmod(distinct, max(1, len(grid.texts)))
    order = np.argsort(field_of, kind="stable")
    counts = np.bincount(places, minlength=len(distinct))
    text_at, ranks = grid.texts.__getitem__, np.empty_like(order)
    ranks[order] = np.arange(len(order))
    columns = [
        Column(layout.fields[field_of[run[0]]], list(map(text_at, text_of[run].tolist())), counts[run].tolist())
        for run in np.split(order, np.flatnonzero(np.diff(field_of[order])) + 1)
        if len(run)
    ]
    return columns, ranks[places]
