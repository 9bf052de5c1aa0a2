"""CSV and its relatives. Each distinct cell is handled once, and arrays do the rest."""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.errors import Held
from medveil.schemas.kinds import IDENTIFIERS
from medveil.schemas.records import Reversal
from medveil.schemas.report import Hint
from medveil.schemas.segments import Edit, Edits, apply_edits
from medveil.transforms.fields.grid import Grid, Header, Indices, to_columns
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.fields.naming import Naming
from medveil.transforms.formats.base import Context, Document, Format, Rewritten, Stretch, stretch_length
from medveil.transforms.formats.cells import find_cells
from medveil.transforms.formats.decoding import Text, cut_text, decode
from medveil.transforms.formats.row_ends import last_row_end
from medveil.transforms.formats.rows.model import Rows, hand_up_loose_rows

_SEPARATORS = (",", "\t", ";", "|", "，", "^")
_DECLARED = re.compile(r'(?i)"?sep=(.)"?[\r\n]')
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d\s().-]*\Z))")
_SAMPLE_CHARACTERS = 1 << 15
_STRETCH_BYTES = 1 << 23


class TableLayout(NamedTuple):
    encoding: str
    separator: str
    header: Header | None = None  # for a stretch that does not start the file
    keeps_header: bool = False  # the next stretch was given the same one, without this one being read
    naming: Naming | None = None  # from an earlier reading


class Delimited(Format):
    name = "csv"
    suffixes = (".csv", ".tsv", ".psv", ".tab")

    def read(self, content: bytes, context: Context, layout: Any = None) -> "Table":
        text = decode(content, layout.encoding if layout else context.settings.policy.encoding)
        return Table(text, layout or TableLayout(text.encoding, find_separator(text.body, context)), context)

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        separator, header = "", None

        def boundary(text: str) -> int:
            nonlocal separator
            separator = separator or find_separator(text.removeprefix("\ufeff"), context)
            return last_row_end(text, separator, context.vocabulary)

        limit = context.settings.limits.document_mib << 20
        length = stretch_length(size, _STRETCH_BYTES)
        for start, content, encoding in cut_text(stream, context.settings.policy.encoding, length, boundary, limit):
            has_next = start + len(content) < size
            keeps_header = has_next and header is not None and not _may_hold_a_header(content, encoding, separator)
            layout = TableLayout(encoding, separator, header, keeps_header) if separator else None
            yield Stretch(start, len(content), layout)
            if has_next and not keeps_header:
                header = self.read(content, context, layout).header


def _may_hold_a_header(content: bytes, encoding: str, separator: str) -> bool:
    """Another table may start below the first. Look for a line in which no cell starts with a digit, or has three."""
    mark = f"\\x{{{ord(separator):x}}}"
    word = rf'"?[^\d"\r\n{mark}](?:\d{{0,2}}[^\d\r\n{mark}])*\d{{0,2}}'
    line = rf'(?:(?:"")?{mark})*{word}(?:{mark}(?:{word}|"")?)*[\r\n]'
    data = content if encoding == "utf-8" else content.decode(encoding).encode()
    text = _cut_at(np.array([0, len(data)], np.int64), data)
    # From a literal start, RE2 skips to the next line at the speed of memory.
    return any(pc.match_substring_regex(text, start + line)[0].as_py() for start in "^\n\r")


def _cut_at(offsets: Indices, data: bytes) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


class _Trial(NamedTuple):
    """How well a separator explains the first rows; better is greater."""

    labels: int  # the most that stand in one row
    even_rows: int  # rows of the usual width, if that is more than one
    width: int
    identifier_labels: int
    rows: int


def _try(sample: str, separator: str, context: Context) -> _Trial:
    if separator not in sample:
        return _Trial(0, 0, 0, 0, 0)
    data = sample.encode()
    cells = find_cells(data, separator, may_be_cut=True)
    widths = np.bincount(cells.rows)
    filled = np.bincount(cells.rows, cells.ends - cells.starts) > 0
    width, even_rows = max(Counter(widths[widths > 1].tolist()).items(), key=lambda pair: pair[::-1], default=(0, 0))
    labels: Counter[int] = Counter()
    identifier_labels: Counter[int] = Counter()
    for start, end, row in zip(*(array[:200].tolist() for array in cells[:3]), strict=True):
        name = data[start:end].decode().strip('" ')
        if (
            widths[row] > 1
            and not any(other in name for other in ",\t;|")
            and (label := context.vocabulary.label(name))
        ):
            labels[row] += 1
            identifier_labels[row] += label.kind in IDENTIFIERS and not label.weak and widths[row] == width
    best_row = max(labels, key=labels.__getitem__, default=0)
    return _Trial(labels[best_row], even_rows, width, identifier_labels[best_row], int(filled.sum()))


def find_separator(text: str, context: Context) -> str:
    if declared := _DECLARED.match(text):
        return declared[1]
    trials = {separator: _try(text[:_SAMPLE_CHARACTERS], separator, context) for separator in _SEPARATORS}
    most_even = max(trial.even_rows for trial in trials.values())
    # The last two are common inside cells, so only a header can speak for them.
    plausible = [
        separator
        for separator, trial in trials.items()
        if trial.labels > 1 or (trial.even_rows * 2 >= most_even and separator in _SEPARATORS[:4])
    ]
    return max(plausible, key=lambda separator: trials[separator][:3], default=",")


def is_table(text: str, context: Context) -> bool:
    """Say whether a plain text is really a table with a header that names an identifier."""
    trials = (_try(text[:_SAMPLE_CHARACTERS], separator, context) for separator in _SEPARATORS[:4])
    return not text.lstrip().startswith("|") and any(
        trial.identifier_labels
        and trial.even_rows > 1
        and trial.even_rows >= 0.6 * trial.rows
        and "--" not in text[:400]
        for trial in trials
    )


def _is_quoted(raw: str) -> bool:
    return raw.endswith('"') and raw.startswith(('"', ' "')) and len(raw.strip()) > 1


def _unquote(raw: str) -> str:
    return raw[raw.index('"') + 1 : -1].replace('""', '"') if _is_quoted(raw) else raw


def _rewrite(raw: str, value: str, edits: list[Edit], separator: str) -> str:
    if raw == value:  # it has no quotes
        new = apply_edits(value, edits)
        return '"' + new.replace('"', '""') + '"' if separator in new else new
    opening = raw.index('"') + 1
    if '"' not in value:
        return raw[:opening] + apply_edits(value, edits) + '"'
    places = [match.start() for match in re.compile('""|.', re.S).finditer(raw, opening, len(raw) - 1)] + [len(raw) - 1]
    return apply_edits(raw, (Edit(places[start], places[end], text.replace('"', '""')) for start, end, text in edits))


def _rewrite_as_text(raw: str, value: str, edits: list[Edit], separator: str) -> str:
    """An original may hold anything, and must not become a spreadsheet's formula. A phone number's + stays."""
    new = apply_edits(value, edits)
    if _FORMULA.match(new) and not _FORMULA.match(value):
        new = "'" + new
    return '"' + new.replace('"', '""') + '"' if _is_quoted(raw) or {separator, *'"\r\n'} & set(new) else new


def _cells_of(tokens: pa.Array, separator: str) -> pa.Array:
    """No cell ends in a separator or a line end of its own: it would be quoted."""
    return pc.utf8_rtrim(tokens, separator + "\r\n")


class Table(Document):
    def __init__(self, text: Text, layout: TableLayout, context: Context) -> None:
        super().__init__()
        self.text, self.layout, self.holds_chinese = text, layout, text.holds_chinese
        self._rewrite = _rewrite_as_text if context.is_restoring else _rewrite
        data = text.as_utf8()
        cells = find_cells(data, layout.separator)
        shape = hashlib.sha256(np.flatnonzero(cells.columns == 0).data).digest(), len(cells.columns)
        self.structure = text.mark, shape

        # A token is a cell with the separator or the line end behind it, so the tokens are the whole text.
        distinct = _cut_at(np.append(cells.starts, len(data)), data).dictionary_encode()
        self._distinct, self._raw_picks = distinct.dictionary, distinct.indices.to_numpy().astype(np.int64)
        self._raw: list[str] = _cells_of(self._distinct, layout.separator).to_pylist()

        texts = list(map(_unquote, self._raw)) if b'"' in data else self._raw
        is_filled = np.fromiter(map(bool, map(str.strip, texts)), bool, len(texts))
        self._shown = np.flatnonzero(is_filled[self._raw_picks])
        grid = Grid(cells.rows[self._shown], cells.columns[self._shown], self._raw_picks[self._shown], texts)
        if layout.naming and layout.naming.shape == shape:
            named = layout.naming.of(cells.columns, self._shown)
        else:
            named = lay_out(grid, context.vocabulary, context.stem, layout.header)
            self.layout = layout._replace(naming=Naming.keep(shape, named, cells.columns, self._shown))
        self.columns, self._places = to_columns(grid, named)
        self.header, self._row_numbers = named.header, grid.rows
        if layout.keeps_header and self.header != layout.header:
            self.stop = Held(
                "another table starts in it, with numbers in its header; give each table a file of its own"
            )
        if self.header and (ragged := len(np.unique(grid.rows[grid.columns > max(self.header)]))):
            self.hints[Hint.RAGGED_ROW] = ragged

    def write(self, edits: Edits) -> Rewritten:
        value_count = sum(len(column.values) for column in self.columns)
        raw_of = np.zeros(value_count, np.int64)
        raw_of[self._places] = self._raw_picks[self._shown]
        edited: list[int] = []
        values: list[str] = []
        changes: list[list[Edit]] = []
        for column, own, first in zip(self.columns, edits, self._firsts()[:-1].tolist(), strict=True):
            indices = list(filter(column.counts.__getitem__, own))  # copies may have taken all of a value's places
            edited += [first + index for index in indices]
            values += map(column.values.__getitem__, indices)
            changes += map(own.__getitem__, indices)
        originals = list(map(self._raw.__getitem__, raw_of[edited].tolist()))
        replacements = list(map(self._rewrite, originals, values, changes, itertools.repeat(self.layout.separator)))
        pick_of = np.full(value_count, -1, np.int64)
        pick_of[edited] = np.arange(len(edited))

        picks = pick_of[self._places]
        cells, picks = self._shown[picks >= 0], picks[picks >= 0]
        new = pa.array(replacements, pa.large_string())
        old_tokens = self._distinct.take(raw_of[edited])
        ends = pa.array(list(map(str.removeprefix, old_tokens.to_pylist(), originals)), new.type)
        tokens = pa.concat_arrays([self._distinct, pc.binary_join_element_wise(new, ends, pa.scalar("", new.type))])
        order = self._raw_picks.copy()
        order[cells] = len(self._distinct) + picks
        result = tokens.take(order)
        size = int(np.frombuffer(result.buffers()[1], np.int64)[len(result)])
        data = result.buffers()[2].slice(0, size).to_pybytes() if size else b""

        lengths = pc.utf8_length(tokens).to_numpy()[order]
        starts = np.cumsum(lengths)[cells] - lengths[cells]
        gaps = starts - np.concatenate([[0], starts + pc.utf8_length(new).to_numpy()[picks]])[:-1]
        arrays = (array.astype("<i4").tobytes() for array in (gaps, picks))
        return Rewritten(
            self.text.from_utf8(data), [Reversal("", self.text.encoding, originals, replacements, *arrays)]
        )

    def _firsts(self) -> Indices:
        return np.cumsum([0, *(len(column.values) for column in self.columns)])

    def rows(self) -> Rows:
        firsts = self._firsts()
        self._column_numbers = numbers = np.searchsorted(firsts, self._places, "right") - 1
        places = np.column_stack([self._row_numbers + 1, numbers, self._places - firsts[numbers]])
        return hand_up_loose_rows(Rows(np.zeros(self._row_numbers.max(initial=0) + 2, np.int64), places), self.columns)

    def repoint(self, indices: Indices) -> None:
        self._places = self._firsts()[self._column_numbers] + indices

    def without(self, rows: Collection[int]) -> bytes:
        data = self.text.as_utf8()
        cells = find_cells(data, self.layout.separator)
        lengths = np.diff(cells.starts[cells.columns == 0], append=len(data))
        is_kept = ~np.isin(np.arange(1, len(lengths) + 1), list(rows))
        return self.text.from_utf8(np.frombuffer(data, np.uint8)[np.repeat(is_kept, lengths)].tobytes())
