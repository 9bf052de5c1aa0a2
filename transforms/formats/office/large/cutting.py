"""Decide where a workbook is cut. It stays whole if anything in its head depends on a cell that would leave."""

import dataclasses
import itertools
from collections.abc import Iterator

from medveil.transforms.formats.base import Context
from medveil.transforms.formats.framing import Uncuttable
from medveil.transforms.formats.office.document import OpenEmbedded
from medveil.transforms.formats.office.large.documents import Head, Surroundings
from medveil.transforms.formats.office.large.packages import EXCERPT, Cut, Parts, RawWorkbook
from medveil.transforms.formats.office.large.survey import Block, Strings, Survey, unit_length
from medveil.transforms.formats.office.numbers import NUMBER
from medveil.transforms.formats.office.part import ISO_DATE, XmlPart
from medveil.transforms.formats.office.strings import SharedStrings
from medveil.transforms.formats.splicing import ColumnBuilder


class Cutting:
    def __init__(self, parts: Parts, context: Context, open_embedded: OpenEmbedded) -> None:
        if EXCERPT in parts:
            raise Uncuttable
        self._book = book = RawWorkbook(parts)
        self._texts = self._read_strings(context)
        strings = Strings(self._texts, context.vocabulary)
        self._surveys = {name: Survey(sheet, strings, context.vocabulary) for name, sheet in book.sheets.items()}
        length = unit_length(list(self._surveys.values()))
        self._blocks: dict[Cut, list[Block]] = {}
        for name, survey in self._surveys.items():
            for blocks in survey.runs(length):
                rows = range(blocks[0].rows.start, blocks[-1].rows.stop)
                self._blocks[Cut(name, rows, survey.row_numbers[rows[-1]])] = blocks
        if not self._blocks:
            raise Uncuttable
        used = (block.strings for survey in self._surveys.values() for block in survey.blocks)
        self._head_parts = book.head(list(self._blocks), itertools.chain.from_iterable(used))
        # As a second reading, it leaves the pictures unread.
        self._head = Head(dict(self._head_parts), dataclasses.replace(context, is_rereading=True), open_embedded)
        if self._was_misread() or self._head_asks_for_cut_cells() or self._head_repeats_cut_cells():
            raise Uncuttable

    def units(self) -> Iterator[tuple[Parts, Surroundings | None]]:
        yield self._head_parts, None
        for cut, blocks in self._blocks.items():
            used = set[int]().union(*(block.strings for block in blocks))
            yield self._book.unit(cut, used), self._head.surroundings(cut)

    def _read_strings(self, context: Context) -> list[str]:
        if not (name := self._book.strings_name):
            return []
        part = XmlPart(name, self._book.parts[name], ColumnBuilder([]), context.settings.limits.nesting_levels)
        texts = SharedStrings(part).texts
        if len(texts) != len(self._book.strings.items):
            raise Uncuttable
        return texts

    def _was_misread(self) -> bool:
        """The bytes were taken for UTF-8, and only their first tag told what they are."""
        parts = self._head.rooted("worksheet", "sst")
        names = {*self._book.sheets, self._book.strings_name} - {""}
        return {part.name for part in parts if part.source.encoding == "utf-8"} != names or len(parts) != len(names)

    def _head_asks_for_cut_cells(self) -> bool:
        """A chart's points, a filter's choices and a pivot table go by the fields of their cells."""
        asked = {sheet.part.name: sheet.rows_asked for sheet in self._head.sheets}
        return bool(self._head.rooted("pivotTableDefinition", "pivotCacheDefinition")) or any(
            top < cut.last_row and bottom + 1 >= self._surveys[cut.sheet].row_numbers[cut.rows.start]
            for cut in self._blocks
            for top, bottom in asked[cut.sheet]
        )

    def _head_repeats_cut_cells(self) -> bool:
        copies = set(self._head.copies())
        numbers = {number for number, text in enumerate(self._texts) if text in copies}
        # The survey does not know how numbers and dates are shown.
        return any(NUMBER.fullmatch(text) or ISO_DATE.match(text) for text in copies) or any(
            numbers & block.strings or copies & block.literals for blocks in self._blocks.values() for block in blocks
        )
