"""Read marked-up text as it is shown: running text across inline tags, labels beside values, and tables.

HTML, the narrative of FHIR and CDA, and spreadsheets saved as XML all come here as tokens.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from medveil.schemas.kinds import IDENTIFIERS, QUASI, Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import fold
from medveil.transforms.fields.grid import Grid
from medveil.transforms.fields.labels import Label
from medveil.transforms.fields.layout import lay_out
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.constrained import Values
from medveil.transforms.formats.markup.attributes import add_attributes, names_of
from medveil.transforms.formats.markup.html_tokens import BLOCK_TAGS, TABLE_PARTS, Aside, Tag, Token
from medveil.transforms.formats.splicing import Piece, Splicer

Run = list[Piece | str]  # one paragraph

_LONGEST_VALUE = 120
_WIDEST_SPAN = 1000
_STORED_FORMS = {"Number": Form.NUMBER, "DateTime": Form.DATE}
_NEW_WORD = re.compile(r"[a-z\d]\0[A-Z]|[A-Z]\0[A-Z][a-z]|\d\0[a-z]|[a-z]\0\d|\d{11}\0\d|\d\0\d{11}")
_COLON = re.compile(r"(?:\s|&nbsp;)*+[:：]")


class Span(NamedTuple):
    """Where a cell's tag puts it."""

    column: int  # counted from 1; 0 for the next
    width: int
    height: int
    merged: int  # further columns

    @classmethod
    def of(cls, tag: Tag, values: Values) -> "Span":
        def number(attribute: str, default: int) -> int:
            text = next((values.text(piece) for name, piece in tag.attributes if name == attribute), "")
            return max(1, min(int(text), _WIDEST_SPAN)) if text.isdecimal() and len(text) < 9 else default

        return cls(number("ss:index", 0), number("colspan", 1), number("rowspan", 1), number("ss:mergeacross", 0))


@dataclass(eq=False)
class Table:
    cells: list[tuple[int, int, Run]] = field(default_factory=list)
    row: int = -1
    column: int = 0
    covered: dict[int, int] = field(default_factory=dict)  # by column: the first row that is free again
    open_cell: tuple[int, list[Run]] | None = None

    def start_row(self) -> None:
        self.row, self.column = self.row + 1, 0

    def place(self, span: Span) -> int:
        """Return the column of the next cell."""
        stated, width, height, merged = span
        column = stated - 1 if stated else self.column
        while self.covered.get(column, -1) > self.row:
            column += 1
        if height > 1 and column < _WIDEST_SPAN:
            self.covered.update(dict.fromkeys(range(column, column + width), self.row + height))
        self.column = column + width + merged
        return column


def start_of(run: Run) -> int:
    assert isinstance(run[0], Piece)  # markup stands for text only behind some
    return run[0].start


def identifying_names(tag: Tag, values: Values, vocabulary: Vocabulary) -> Iterator[tuple[str, Kind]]:
    for name in names_of(tag, values):
        label = vocabulary.label(name)
        if label and label.kind in IDENTIFIERS and not label.weak:
            yield name, label.kind


class PageWalker:
    def __init__(self, splicer: Splicer, vocabulary: Vocabulary) -> None:
        self.splicer, self.vocabulary, self.values = splicer, vocabulary, Values(splicer)
        self._run: Run = []
        self._blocks: list[Run] = []
        self._tables: list[Table] = []
        self._tags_since_text: list[Tag] = []
        self._forms: dict[int, Form] = {}  # of a spreadsheet's typed cells, by where their text starts
        self._is_personal = False  # a label so far describes a person
        self._last_label: Label | None = None  # the text before the pending tags, if it is one without a colon

    def walk(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            if isinstance(token, Tag):
                self._tag(token)
            elif isinstance(token, Aside):
                self.splicer.add(Field(), token.piece)
            elif token.end > token.start:
                self._text(token)
        self._end_run()
        while self._tables:
            self._end_table()
        self._add_blocks()

    def _text(self, piece: Piece) -> None:
        tags = self._tags_since_text
        text = self.values.text(piece)
        if text.isspace():
            self._run += [" "] if self._run else []
            return
        if self._run and tags:
            if self._follows_label(text) and any(tag.is_closing for tag in tags):
                self._run.append(": ")
            elif len(tags) > 1 and _NEW_WORD.search(f"{self._tail()}\0{text[:11]}"):
                self._run.append(" ")  # neighbouring elements, which a style sheet may set apart
        if tags and (stored_as := dict(tags[-1].attributes).get("ss:type")):
            self._forms[piece.start] = _STORED_FORMS.get(self.values.text(stored_as), Form.CELL)
        label = self._label(text)
        self._last_label = None if text.rstrip().endswith((":", "：")) else label
        if not label and tags and not tags[-1].is_closing and (named := self._named_by(tags[-1], piece, text)):
            self.splicer.add(named, self.values.stripped(piece))
            self._run += ["\n"] if self._run else []
        else:
            self._run.append(piece)
        self._tags_since_text = []

    def _follows_label(self, text: str) -> bool:
        label = self._last_label
        if label is None or _COLON.match(text):
            return False
        return not label.weak or (len(text) < _LONGEST_VALUE and shapes.is_typical(label.kind, fold(text.strip())))

    def _tail(self) -> str:
        return self.splicer.value_of(self._run[-1:])[-11:]

    def _label(self, text: str) -> Label | None:
        text = text.strip()
        label = (
            None if shapes.digits_in(text) > 1 or re.search(r"[:：].|[，。;；]", text) else self.vocabulary.label(text)
        )
        if label is None or not (label.kind in IDENTIFIERS or label.kind in QUASI or label.by_policy):
            return None
        self._is_personal = self._is_personal or self.vocabulary.describes_person([text])
        return label

    def _named_by(self, tag: Tag, piece: Piece, text: str) -> Field | None:
        """As in <span class="patient-name">, where the element holds the text and nothing else."""
        if len(text) > _LONGEST_VALUE or not self.splicer.text.startswith("</", piece.end):
            return None
        for name, kind in identifying_names(tag, self.values, self.vocabulary):
            named = Field(name, Form.CELL, beside_person=name != "name" or not text.isascii() or self._is_personal)
            if self.vocabulary.of_field(named) and shapes.is_typical(kind, fold(text.strip())):
                return named
        return None

    def _text_before(self) -> str:
        """It may be the label of a form's input."""
        return self.splicer.value_of(self._run[-2:] or (self._blocks[-1][-2:] if self._blocks else []))[-40:]

    def _tag(self, tag: Tag) -> None:
        self._tags_since_text.append(tag)
        name = tag.name
        if tag.attributes:
            add_attributes(tag, self._text_before().strip() if name == "input" else "", self.values, self.vocabulary)
        if name == "br":
            self._run += ["\n"] if self._run else []
        elif name in BLOCK_TAGS:
            self._end_run()
        if name == "table" and not tag.is_closing:
            self._tables.append(Table())
        elif self._tables and name == "table":
            self._end_table()
        elif name in TABLE_PARTS:
            self._tables = self._tables or [Table(row=0)]
            self._table_part(self._tables[-1], tag)

    def _end_run(self) -> None:
        run, self._run, self._last_label = self._run, [], None
        while run and isinstance(run[-1], str):
            run.pop()
        if run and isinstance(run[0], Piece) and isinstance(run[-1], Piece):
            run[-1] = run[-1]._replace(end=self.values.stripped(run[-1]).end)
            first = run[0]
            run[0] = first._replace(start=self.values.stripped(first).start) if isinstance(first, Piece) else first
            open_cell = self._tables[-1].open_cell if self._tables else None
            (open_cell[1] if open_cell else self._blocks).append(run)

    def _table_part(self, table: Table, tag: Tag) -> None:
        self._end_cell(table)
        if tag.is_closing:
            return
        if tag.name == "tr":
            table.start_row()
        else:
            table.open_cell = table.place(Span.of(tag, self.values)), []

    def _end_cell(self, table: Table) -> None:
        column, runs = table.open_cell or (0, [])
        table.open_cell = None
        if len(runs) > 1 and any(self._label(self.splicer.value_of(run)) for run in runs[:-1]):
            self._blocks += runs  # the table only lays out the page
        elif runs:
            table.cells.append((max(table.row, 0), column, [part for run in runs for part in ("\n", *run)][1:]))

    def _end_table(self) -> None:
        table = self._tables.pop()
        self._end_cell(table)
        self._add_cells(table)

    def _add_cells(self, table: Table) -> None:
        if not table.cells:
            return
        texts = [(row, column, self.splicer.value_of(run).strip()) for row, column, run in table.cells]
        layout = lay_out(Grid.of_cells(texts), self.vocabulary)
        for named, (_, _, run) in zip(layout.cell_fields(), table.cells, strict=True):
            self._add_cell(named, run)

    def _add_cell(self, named: Field, run: Run) -> None:
        form = self._forms.get(start_of(run))
        self.splicer.add(named._replace(form=form) if form else named, *run)

    def _add_blocks(self) -> None:
        for named, run in zip(self._fields_of_blocks(), self._blocks, strict=True):
            self.splicer.add(named, *run)
        self._blocks = []

    def _fields_of_blocks(self) -> Iterator[Field]:
        """A paragraph that is only a label names the one after it."""
        texts = [self.splicer.value_of(run) for run in self._blocks]
        labels = [self._label(text) for text in texts]
        for number, text in enumerate(texts):
            label = labels[number - 1] if number else None
            if label and len(text) <= _LONGEST_VALUE and not re.search("[:：](?!\\d)", text) and not labels[number]:
                name = texts[number - 1].strip()
                is_sure = name.endswith((":", "：")) and label.kind is not Kind.DATE
                yield Field(name, Form.CELL, beside_person=self._is_personal, guessed=not is_sure)
            else:
                yield Field()
