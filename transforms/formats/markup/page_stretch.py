"""Read a stretch of a large page, whose cells and paragraphs were named when the page was cut."""

from collections.abc import Iterator
from typing import NamedTuple

from medveil.schemas.segments import Field
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.markup.page import PageWalker, Run, Table, start_of
from medveil.transforms.formats.packed_fields import PackedFields
from medveil.transforms.formats.splicing import Splicer


class Opening(NamedTuple):
    """What the page before a stretch leaves to it."""

    tables: tuple[bool, ...] = ()  # for each that is open: whether a cell of it is
    is_personal: bool = False
    text_before: str = ""


class PageLayout(NamedTuple):
    encoding: str
    closed: frozenset[str]  # the unknown tags of the whole page
    opening: Opening
    fields: PackedFields  # by slot


class SlotWalker(PageWalker):
    """A slot is the text between two block tags. Its number, unlike its offset, is the same once it is rewritten."""

    def __init__(self, splicer: Splicer, vocabulary: Vocabulary) -> None:
        super().__init__(splicer, vocabulary)
        self._slot = 0
        self._slots: dict[int, int] = {}  # by where their text starts

    def _end_run(self) -> None:
        run = self._run
        super()._end_run()
        if run:
            self._slots[start_of(run)] = self._slot
        self._slot += 1

    def _slot_of(self, run: Run) -> int:
        return self._slots[start_of(run)]


class StretchWalker(SlotWalker):
    def __init__(self, splicer: Splicer, vocabulary: Vocabulary, layout: PageLayout) -> None:
        super().__init__(splicer, vocabulary)
        self._opening, self._fields = layout.opening, layout.fields.unpack()
        self._tables = [Table(open_cell=(0, []) if is_open else None) for is_open in layout.opening.tables]
        self._is_personal = layout.opening.is_personal

    def _text_before(self) -> str:
        return super()._text_before() or self._opening.text_before

    def _field_of(self, run: Run) -> Field:
        return self._fields[self._slot_of(run)]

    def _add_cells(self, table: Table) -> None:
        for _, _, run in table.cells:
            self._add_cell(self._field_of(run), run)

    def _fields_of_blocks(self) -> Iterator[Field]:
        return map(self._field_of, self._blocks)
