"""Decide the field of each cell: its column's, an item's that stands beside it, or its key's in a map."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.fields.grid import Grid, Header, Indices, Layout
from medveil.transforms.fields.layout import headed, lay_out_under, says_something
from medveil.transforms.fields.vocabulary import Vocabulary, names_a_value, names_an_item
from medveil.transforms.formats.base import Context
from medveil.transforms.formats.columnar.arrays import Place
from medveil.transforms.formats.columnar.leaves import Leaf
from medveil.transforms.formats.json_text import KEY, NUMERIC_KEY

_MOST_KEY_FIELDS = 1000  # past that, the keys of a map are data, and only the known ones name their values
_OTHER_KEY = "map entry"
_ROWS_CARRIED, _LONGEST_CARRIED = 2, 200


@dataclass
class Named:
    """Cell n holds `texts[picks[n]]`, under `fields[field_picks[n]]`."""

    leaf: Leaf
    texts: list[str]
    picks: Indices
    is_searched: np.typing.NDArray[np.bool_]
    fields: list[Field]
    field_picks: Indices


class Carried(NamedTuple):
    """A header is told by the rows around it, so the next unit also sees the last rows of this one."""

    header: Header
    last_cells: list[tuple[int, int, str]]
    rows: int  # from the first of those to the unit's end


Headers = dict[Place, Carried]  # for each level in which a row may hold one


def name_cells(leaves: list[Leaf], context: Context, carried: Headers) -> tuple[list[Named], Headers]:
    """Also return the headers that the next unit starts under."""
    by_place: dict[Place, Named] = {}
    levels: dict[Place, list[Named]] = defaultdict(list)
    for leaf in leaves:
        texts, picks = leaf.show(context)
        is_searched = np.array([bool(text) and not text.isspace() for text in texts] + [False])[picks]
        named = Named(leaf, texts, picks, is_searched, [leaf.site.field], np.zeros(len(picks), np.int64))
        by_place[leaf.site.place] = named
        if leaf.site.maps is not None:
            _name_keys(named, context.vocabulary)
        elif leaf.site.keys and leaf.site.keys.place in by_place:
            _name_by_keys(named, by_place[leaf.site.keys.place], leaf.site.keys.picks, context.vocabulary)
        else:
            levels[leaf.site.level].append(named)
    headers = dict(carried)
    for level, side_by_side in levels.items():
        if len(side_by_side) > 1 and (found := _name_as_table(side_by_side, context.vocabulary, carried.get(level))):
            headers[level] = found
    return list(by_place.values()), headers


def _fate_of(own: Field, vocabulary: Vocabulary) -> Kind | None:
    label = vocabulary.of_field(own)
    return label.kind if label and label.kind in (Kind.KEEP, Kind.BLANK) else None


def _name_keys(keys: Named, vocabulary: Vocabulary) -> None:
    if _fate_of(keys.fields[0], vocabulary) is not Kind.KEEP:
        keys.fields = [KEY, NUMERIC_KEY]
        keys.field_picks = np.array([text.isdecimal() for text in keys.texts] + [False], np.int64)[keys.picks]


def _name_by_keys(values: Named, keys: Named, key_cells: Indices, vocabulary: Vocabulary) -> None:
    """As in JSON, a value goes by its key, the map's name, and the keys beside it."""
    own, is_few = values.fields[0], len(keys.texts) <= _MOST_KEY_FIELDS
    fate, is_personal = _fate_of(own, vocabulary), vocabulary.describes_person(keys.texts)
    numbers: dict[Field, int] = {own: 0}
    by_key = []
    for text in keys.texts:
        field = Field(text, Form.CELL, own.name, fate, is_personal)
        if not text.strip("0123456789-"):  # a row's number or a day
            field = own
        elif not is_few and not vocabulary.of_field(field):
            field = field._replace(name=_OTHER_KEY)
        by_key.append(numbers.setdefault(field, len(numbers)))
    values.fields, values.field_picks = list(numbers), np.array([*by_key, 0])[keys.picks[key_cells]]


def _name_as_table(columns: list[Named], vocabulary: Vocabulary, carried: Carried | None) -> Carried | None:
    """Return what the next unit starts under, or None if no row can hold a header."""
    if any(names_an_item(column.fields[0].name) for column in columns):  # a value is looked for after its item
        columns = sorted(columns, key=lambda column: names_a_value(column.fields[0].name))
    firsts = np.cumsum([0, *(len(column.texts) for column in columns)])
    picks = np.column_stack([column.picks for column in columns]) + firsts[:-1]
    is_filled = np.column_stack([column.is_searched for column in columns])
    rows, numbers = np.nonzero(is_filled)
    grid = Grid(rows, numbers, picks[is_filled], [text for column in columns for text in column.texts])
    of_schema = {number: column.fields[0]._replace(position=number) for number, column in enumerate(columns)}
    is_certain = says_something(of_schema, vocabulary) or not any(one.leaf.cell_type.holds_words for one in columns)
    grid = _behind(carried, grid) if carried else grid
    layout = lay_out_under(carried.header if carried else headed(of_schema), grid, vocabulary, is_certain)
    picks[:], picks[is_filled] = 0, layout.picks[len(grid.picks) - len(rows) :]
    for number, column in enumerate(columns):
        column.fields, column.field_picks = layout.fields, picks[:, number]
    return None if is_certain else _carry(grid, layout, len(picks) + (carried.rows if carried else 0))


def _behind(carried: Carried, grid: Grid) -> Grid:
    above = Grid.of_cells(carried.last_cells)
    return Grid(
        np.concatenate([above.rows, grid.rows + carried.rows]),
        np.concatenate([above.columns, grid.columns]),
        np.concatenate([above.picks + len(grid.texts), grid.picks]),
        grid.texts + above.texts,
    )


def _carry(grid: Grid, layout: Layout, row_count: int) -> Carried:
    """Rows above a header that was found have no more to say."""
    top = int(np.unique(grid.rows)[-_ROWS_CARRIED:].min(initial=row_count))
    first = int(np.searchsorted(grid.rows, top))
    if max(layout.headers, default=-1) >= first:
        return Carried(layout.header, [], 0)
    cells = zip(*(figures[first:].tolist() for figures in (grid.rows, grid.columns, grid.picks)), strict=True)
    last = [(row - top, column, grid.texts[pick][:_LONGEST_CARRIED]) for row, column, pick in cells]
    return Carried(layout.header, last, row_count - top)
