"""Find the rows of a sheet that can be read apart from the rest, in blocks. In doubt, a block stays in the head."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medveil.transforms.fields.layout import labels_among, may_be_header
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.base import stretch_length
from medveil.transforms.formats.framing import Uncuttable
from medveil.transforms.formats.office.formulas import is_arithmetic
from medveil.transforms.formats.office.large.raw import RawSheet, string_numbers
from medveil.transforms.formats.office.part import ATTRIBUTES
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING

UNIT_BYTES = 1 << 22
BLOCK_ROWS = 512
_BLOCK_BYTES = 1 << 18  # rows of long texts make shorter blocks, down to a quarter
_IS_TYPED = re.compile(rb"""\st\s*+=(?!"[nbe]")""")  # as other than a number, a truth value or an error
_ADDRESS = re.compile(rb"""r\s*+=\s*+["'][A-Za-z$]*+\d""")


class Block(NamedTuple):
    rows: range
    weight: int
    strings: set[int]  # the shared ones
    literals: set[str]  # the texts that stand in the cells themselves
    is_plain: bool


class Strings:
    """The shared strings, as far as they bear on a row's being a header."""

    def __init__(self, texts: list[str], vocabulary: Vocabulary) -> None:
        self.texts = texts
        self.labels = {number for number, _ in labels_among(texts, vocabulary)}
        self.mean_length = sum(map(len, texts)) // max(1, len(texts))


class Survey:
    def __init__(self, sheet: RawSheet, strings: Strings, vocabulary: Vocabulary) -> None:
        self._sheet, self._strings, self._vocabulary, p = sheet, strings, vocabulary, sheet.prefix
        self._literal = re.compile(rb"<%b[tv](?: [^>/]*+)?>([\d.]*+[^<]++)" % p)
        self._surely_filled = re.compile(
            rb'<%bc(?: [rs]="\w++"| t="(?:n|d|str|inlineStr)")*+><%b(?:v|is><%bt[^>/]*+)>[-0-9A-Za-z\xe4-\xe9]'
            % (p, p, p)
        )
        attributes = ATTRIBUTES.encode()
        self._formula = re.compile(rb"<%bc(%b)><%bf(%b)(?:/>|>([^<]*+))" % (p, attributes, p, attributes))
        self._groups_are_plain = True  # a formula that was filled down is written out only in its first cell
        self._shared_cells = 0
        if b' cut=""' in sheet.content:
            raise Uncuttable
        self.row_numbers = self._row_numbers()
        count = len(self.row_numbers)
        weight = len(sheet.content) // max(1, count) + strings.mean_length + 1
        size = min(BLOCK_ROWS, max(_BLOCK_BYTES // weight, BLOCK_ROWS // 4))
        self.blocks = [self._block(range(first, min(first + size, count))) for first in range(0, count, size)]
        if self._shared_cells != self._count(b'"s"') or any(map(self._count, (b"'s'", b"<!", b"<?"))):
            raise Uncuttable

    def _count(self, text: bytes) -> int:
        return self._sheet.content.count(text, self._sheet.start, self._sheet.end)

    def _row_numbers(self) -> list[int]:
        sheet = self._sheet
        count = len(sheet.offsets) - 1
        numbered = re.compile(rb'<%brow(?: [^\s>]++)*? r="(\d{1,7})"' % sheet.prefix)
        numbers = list(map(int, numbered.findall(sheet.content, sheet.start, sheet.end)))
        if not numbers and not _ADDRESS.search(sheet.content, sheet.start, sheet.end):
            return list(range(1, count + 1))
        if len(numbers) != count or (np.diff(numbers) <= 0).any():
            raise Uncuttable
        return numbers

    def runs(self, length: int) -> Iterator[list[Block]]:
        """Yield the blocks of each unit. A row is judged by its neighbours, so those of an odd block stay with it."""
        is_plain = [True, *(block.is_plain for block in self.blocks), True]
        is_free = iter([all(is_plain[at : at + 3]) for at in range(len(self.blocks))])
        for may_cut, group in itertools.groupby(self.blocks, lambda _: next(is_free)):
            blocks = list(group)
            if may_cut and len(blocks) > 1:
                count = min(len(blocks) // 2, max(1, round(sum(block.weight for block in blocks) / length)))
                yield from (blocks[len(blocks) * at // count : len(blocks) * (at + 1) // count] for at in range(count))

    def _block(self, rows: range) -> Block:
        raw, p = self._sheet.rows(rows), self._sheet.prefix
        cells = string_numbers(raw)
        self._shared_cells += len(cells)
        numbers, literals = set(map(int, set(cells))), set(self._literals(raw))
        if max(numbers, default=-1) >= len(self._strings.texts):
            raise Uncuttable
        is_plain = (
            self._has_only_arithmetic(raw)
            and rows.start > 0
            and raw.count(b"</%bc>" % p) >= len(rows)  # empty rows are no neighbours to be judged by
            and b"</%br>" % p not in raw
            and not self._may_hold_a_header(rows, numbers, list(literals))
        )
        weight = len(raw) + 3 * sum(map(len, map(self._strings.texts.__getitem__, numbers)))
        return Block(rows, weight, numbers, literals, is_plain)

    def _literals(self, raw: bytes) -> list[str]:
        texts = b"<".join(self._literal.findall(raw)).decode()
        if "&" in texts or "_x" in texts:
            return list(map(OFFICE_ESCAPING.read, texts.split("<")))
        return texts.split("<") if texts else []

    def _has_only_arithmetic(self, raw: bytes) -> bool:
        """Other formulas name a sheet or a value, or show one that stands elsewhere."""
        count = raw.count(b"<%bf" % self._sheet.prefix)
        formulas = self._formula.findall(raw) if count else []
        is_plain = len(formulas) == count
        self._groups_are_plain &= is_plain
        for cell, own, text in formulas:
            is_grouped = b" si=" in own
            if not is_arithmetic(text.decode()):
                is_plain = False
                self._groups_are_plain &= not is_grouped
            elif (is_grouped and not self._groups_are_plain) or _IS_TYPED.search(cell):
                is_plain = False
        return is_plain

    def _may_hold_a_header(self, rows: range, numbers: set[int], literals: list[str]) -> bool:
        labels = {literals[at] for at, _ in labels_among(literals, self._vocabulary)}
        if not labels and self._strings.labels.isdisjoint(numbers):
            return False
        for row in rows:
            if labelled := self._count_labels(self._sheet.row(row), labels):
                follows_gap = self.row_numbers[row] - self.row_numbers[row - 1] > 1
                if may_be_header(labelled, self._width(row), follows_gap or self._width(row - 1) < 2):
                    return True
        return False

    def _count_labels(self, row: bytes, literals: set[str]) -> int:
        shared = sum(map(self._strings.labels.__contains__, map(int, string_numbers(row))))
        return shared + sum(map(literals.__contains__, self._literals(row) if literals else ()))

    def _width(self, row: int) -> int:
        """It is too small rather than too great."""
        raw, texts = self._sheet.row(row), self._strings.texts
        shared = sum(bool(texts[int(number)].strip()) for number in string_numbers(raw))
        return shared + len(self._surely_filled.findall(raw))


def unit_length(surveys: list[Survey]) -> int:
    return stretch_length(sum(block.weight for survey in surveys for block in survey.blocks), UNIT_BYTES)
