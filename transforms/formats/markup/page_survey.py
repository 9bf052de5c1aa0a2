"""Cut a large page between the rows of its tables.

A cell's field may depend on any row above or below it. So one quick pass names all cells as a full reading would,
and each stretch is given the fields of its own.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.schemas.segments import Field
from medveil.transforms.fields.grid import Grid
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats import framing
from medveil.transforms.formats.base import Context, Stretch, stretch_length
from medveil.transforms.formats.decoding import Text, decode
from medveil.transforms.formats.framing import Uncuttable
from medveil.transforms.formats.markup.declared import decode_markup
from medveil.transforms.formats.markup.html_tokens import HTML_ESCAPING, Token, closed_names, tokenize
from medveil.transforms.formats.markup.page import Table
from medveil.transforms.formats.markup.page_stretch import Opening, PageLayout, SlotWalker
from medveil.transforms.formats.markup.plain_cells import ROW_OR_CELL, MarkupReader
from medveil.transforms.formats.packed_fields import PackedFields
from medveil.transforms.formats.splicing import ColumnBuilder, Splicer

# A full reading meets four tokens or more in a cell. Past a third of that, the pass is no longer quick.
_FREE_TOKENS, _TOKENS_A_CELL = 20_000, 2
_MOST_UNKNOWN_TAGS = 200
_OPEN_VALUE = re.compile(r"""=\s*+(?:"[^"]*+|'[^']*+)\Z""")


def split_page(stream: BinaryIO, size: int, context: Context) -> list[Stretch]:
    length, settings = stretch_length(size, framing.STRETCH_BYTES), context.settings
    try:
        if length > size or context.needs_rows or size > settings.limits.document_mib << 20:
            raise Uncuttable
        content = stream.read(size)
        text = decode_markup(content, settings.policy.encoding)._replace(source=b"")
        survey = _Survey(text.body, context.vocabulary, len(text.body) * length // size + 1)
        return list(_in_bytes(survey.stretches(text.encoding), text, content))
    except (Uncuttable, Unreadable):
        return [Stretch(0, size)]


def _in_bytes(stretches: Iterator[Stretch], text: Text, content: bytes) -> Iterator[Stretch]:
    """Each must be readable alone, and no attribute's value may be open at its end."""
    at = 0
    for start, length, layout, _ in stretches:
        body = text.body[start : start + length]
        size = len(body.encode(text.encoding) if start else text.encode(body))
        is_last = start + length == len(text.body)
        if decode(content[at : at + size], text.encoding).body != body or (not is_last and _OPEN_VALUE.search(body)):
            raise Uncuttable
        yield Stretch(at, size, layout)
        at += size


class _Cut(NamedTuple):
    start: int
    slot: int
    opening: Opening


class _Survey(SlotWalker):
    """It skims the plain cells, and walks all else. Its offsets count characters."""

    def __init__(self, text: str, vocabulary: Vocabulary, length: int) -> None:
        super().__init__(Splicer(text, ColumnBuilder([])), vocabulary)
        self._length, self._closed = length, closed_names(text)
        self._markup = MarkupReader(self._closed, vocabulary)
        self._cuts = [_Cut(0, 0, Opening())]
        self._cells: dict[Table, list[tuple[int, int, str]]] = defaultdict(list)
        self._cell_slots: dict[Table, list[int]] = defaultdict(list)
        self._texts: dict[str, str] = {}  # by their spelling
        self._fields: list[Field] = []  # by slot
        self._runs_at_cut: dict[Table, int] = {}  # in its open cell, if that has text before a cut
        self._skimmed = self._walked = 0  # cells, and tokens

    def stretches(self, encoding: str) -> Iterator[Stretch]:
        if len(self._closed) > _MOST_UNKNOWN_TAGS:
            raise Uncuttable
        self.walk(self._tokens())
        if len(self._cuts) < 2:
            raise Uncuttable
        for cut, after in itertools.pairwise([*self._cuts, _Cut(len(self.splicer.text), self._slot, Opening())]):
            fields = PackedFields.of(self._fields[cut.slot : after.slot + 1])
            layout = PageLayout(encoding, self._closed, cut.opening, fields)
            yield Stretch(cut.start, after.start - cut.start, layout)

    def _tokens(self) -> Iterator[Token]:
        for token in tokenize(self.splicer.text, self._closed, self._skim):
            self._walked += 1
            self._check_effort()
            yield token

    def _check_effort(self) -> None:
        if self._walked + self._markup.tokens_read > _FREE_TOKENS + self._skimmed * _TOKENS_A_CELL:
            raise Uncuttable

    def _skim(self, start: int) -> int:
        if not self._tables:
            return start
        text, table, at = self.splicer.text, self._tables[-1], start
        cells, slots, read_markup = self._cells[table], self._cell_slots[table], self._markup.read
        while found := ROW_OR_CELL.match(text, at):
            raw_lead, raw, raw_tail = found.groups()
            if raw_lead and not ((lead := read_markup(raw_lead)) and (tail := read_markup(raw_tail))):
                break
            if at == start:
                self._end_walked_cell(table)
            if not raw_lead:
                self._check_effort()
                if at - self._cuts[-1].start >= self._length and (len(text) - at) * 2 >= self._length:
                    self._cut(at)
                table.start_row()
                self._slot += 1
            elif lead and tail:
                column = table.place(lead.span)
                if (shown := self._shown(raw)) is not None:
                    cells.append((max(table.row, 0), column, shown))
                    slots.append(self._slot + lead.slots)
                self._slot += lead.slots + tail.slots
                self._skimmed += 1
            at = found.end()
        return at

    def _end_walked_cell(self, table: Table) -> None:
        self._end_run()
        self._slot -= 1  # the tag that ends it is counted with those skimmed
        self._end_cell(table)
        self._tags_since_text = []

    def _shown(self, raw: str) -> str | None:
        if raw not in self._texts:
            if not (text := HTML_ESCAPING.read(raw)).strip():
                return None
            if not self._is_personal:
                self._label(text)
            self._texts[raw] = HTML_ESCAPING.read(raw.strip()).strip()
        return self._texts[raw]

    def _cut(self, at: int) -> None:
        tables = tuple(table.open_cell is not None for table in self._tables)
        self._cuts.append(_Cut(at, self._slot, Opening(tables, self._is_personal, self._text_before())))
        for table in self._tables:
            if table.open_cell and table.open_cell[1]:
                self._runs_at_cut.setdefault(table, len(table.open_cell[1]))

    def _end_cell(self, table: Table) -> None:
        runs = table.open_cell[1] if table.open_cell else []
        super()._end_cell(table)
        # The paragraphs of a cell are one value, or else move among the page's. A cut must not come between.
        if (before := self._runs_at_cut.pop(table, 0)) and (before < len(runs) or not table.cells):
            raise Uncuttable
        if table.cells:
            row, column, run = table.cells.pop()
            self._cells[table].append((row, column, self.splicer.value_of(run).strip()))
            self._cell_slots[table].append(self._slot_of(run))

    def _add_cells(self, table: Table) -> None:
        cells, slots = self._cells.pop(table, []), self._cell_slots.pop(table, [])
        if cells:
            self._name(slots, lay_out(Grid.of_cells(cells), self.vocabulary).cell_fields())

    def _add_blocks(self) -> None:
        self._name(list(map(self._slot_of, self._blocks)), list(self._fields_of_blocks()))

    def _name(self, slots: list[int], fields: list[Field]) -> None:
        self._fields += [Field()] * (self._slot + 1 - len(self._fields))
        for slot, field in zip(slots, fields, strict=True):
            self._fields[slot] = field
