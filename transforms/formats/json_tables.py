"""Arrays of arrays are tables. A large one is cut between its rows, once all its cells have been named."""

import bisect
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from medveil.schemas.segments import Field
from medveil.transforms.fields.grid import Grid
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.base import Context, Stretch
from medveil.transforms.formats.framing import Frame, Path, Record
from medveil.transforms.formats.json_records import JsonCutter
from medveil.transforms.formats.json_tree import STRING, TOKEN, Scalar, text_of
from medveil.transforms.formats.packed_fields import PackedFields

_ROW = re.compile(rf'\[(?:[^\[\]{{}}"]++|{STRING})*+\]', re.S)
_STAND_IN = "[0]"

# Given the names beside a table, and its rows.
NameCells = Callable[[list[str], list[list[Scalar]]], Iterable[tuple[Scalar, Field]]]


def lay_out_rows(header: list[str], rows: Iterable[Iterable[str]], vocabulary: Vocabulary) -> Iterator[Field]:
    """Yield a field for every cell of the rows, empty or not."""
    lines = list(map(list, itertools.chain([header], rows)))
    cells = [(row, column, text) for row, line in enumerate(lines) for column, text in enumerate(line) if text]
    fields = lay_out(Grid.of_cells(cells), vocabulary).cell_fields()
    below, nameless = itertools.islice(fields, sum(map(bool, header)), None), Field()
    return (next(below) if text else nameless for line in lines[1:] for text in line)


def name_cells(header: list[str], rows: list[list[Scalar]], vocabulary: Vocabulary) -> Iterator[tuple[Scalar, Field]]:
    fields = lay_out_rows(header, ([cell.text for cell in row] for row in rows), vocabulary)
    return zip(itertools.chain.from_iterable(rows), fields, strict=True)


class NamedFrame(NamedTuple):
    frame: Frame
    fields: PackedFields  # of the cells in the stretch, in order

    def name_cells(self, framed: str) -> NameCells:
        own, fields = range(len(self.frame.before), len(framed) - len(self.frame.after)), iter(self.fields.unpack())
        return lambda _, rows: [
            (cell, next(fields, Field())) for row in rows for cell in row if cell.piece.start in own
        ]


class JsonTableCutter(JsonCutter):
    """Its records are the rows. `walk` reads a text, and has the cells of its tables named."""

    def __init__(self, context: Context, walk: Callable[[str, NameCells], object]) -> None:
        super().__init__(context)
        self._walk, self._text_of = walk, functools.cache(text_of)
        # By where their stand-in ends in the skeleton, each with the number of its stretch.
        self._rows: dict[int, list[tuple[int, list[str]]]] = defaultdict(list)
        self._fields: dict[int, list[Field]] = defaultdict(list)  # by stretch

    def stand_in_for(self, text: str, start: int, path: Path) -> str:
        return _STAND_IN if path[-1:] == ("[",) and _ROW.match(text, start) else ""

    def records_in(self, text: str, path: Path | None) -> Iterator[Record]:
        for record in super().records_in(text, path):
            yield record
            texts = list(map(self._text_of, TOKEN.findall(text, record.start + 1, record.end - 1)))
            self._rows[len(self._skeleton)].append((len(self._cuts) - 1, texts))

    def _stretches(self, stream: BinaryIO, length: int) -> list[Stretch]:
        stretches = super()._stretches(stream, length)
        self._walk(self._skeleton, self._name_cells)
        return [
            stretch._replace(layout=NamedFrame(stretch.layout, PackedFields.of(self._fields[number])))
            for number, stretch in enumerate(stretches)
        ]

    def _name_cells(self, header: list[str], in_skeleton: list[list[Scalar]]) -> list[tuple[Scalar, Field]]:
        rows = [row for cells in in_skeleton for row in self._rows_at(cells)]
        fields = lay_out_rows(header, (texts for _, texts in rows), self.context.vocabulary)
        for stretch, texts in rows:
            self._fields[stretch] += itertools.islice(fields, len(texts))
        return []

    def _rows_at(self, cells: list[Scalar]) -> list[tuple[int, list[str]]]:
        """A short table is in the skeleton itself."""
        end = cells[0].piece.end if cells else 0
        return self._rows.get(end + 1) or [(bisect.bisect(self._cuts, end) - 1, [cell.text for cell in cells])]
