"""Read what each cell of a sheet shows. Most cells recur but for their address, and are read once."""

import hashlib
import re
from array import array
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from medveil.schemas.segments import Form
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.office.cell_scan import CellScanner, read_attributes
from medveil.transforms.formats.office.formulas import Formulas, constant_of, fetches, may_tell
from medveil.transforms.formats.office.numbers import DATED, PLAIN, Numbers
from medveil.transforms.formats.office.part import ISO_DATE, XmlPart
from medveil.transforms.formats.office.strings import SharedStrings, missing_string
from medveil.transforms.formats.splicing import ColumnBuilder, Piece

FORMS = (Form.CELL, Form.NUMBER, Form.DATE)
ROW = 1 << 15  # more than a row has cells, so that a row and a column make one number
AS_TRUTH = min(DATED, PLAIN) - 1  # the look of a truth value
_TRUTHS = {"0": "FALSE", "1": "TRUE"}
_TRUTH_OR_ERROR = re.compile(r"(?i)[01]|true|false|#[A-Z/0_]+[!?]?")
_GROUP = re.compile(r' si="(\d+)"')
_MOST_REMEMBERED = 1 << 15


@dataclass
class Book:
    """What the sheets of a workbook share."""

    builder: ColumnBuilder
    vocabulary: Vocabulary
    numbers: Numbers
    looks: list[int]  # by style
    formulas: Formulas
    strings: SharedStrings | None


class CellValues:
    """`table` has eight figures a cell: row, column, offset, pick of `texts`, form, shared string, look, is a copy."""

    def __init__(self, part: XmlPart, scanner: CellScanner, book: Book) -> None:
        self._part, self._scanner, self._book = part, scanner, book
        self.texts: dict[str, int] = {}
        self.formulas: list[list[Piece]] = []
        self.constants: list[tuple[int, list[Piece]]] = []
        self._formula_cells = array("q")
        self._fetching_groups: dict[str, bool] = {}
        self.table = self._scan()
        # A cell may be emptied, but none may appear, vanish or lose its formula.
        self.structure = part.text.count(f"</{part.prefix}c>"), hashlib.sha256(self._formula_cells).digest()

    def _scan(self) -> "array[int]":
        table = array("i")
        known: dict[tuple[str, ...], tuple[int, ...]] = {}  # by all of a cell but its address
        for row, column, cell in self._scanner.scan():
            figures = known.get(key := cell.group("attributes", "plain", "body"))
            if figures is None:
                figures, may_recur = self._read(cell, row * ROW + column)
                if may_recur:
                    remember(known, key, figures)
            if figures:
                table.extend((row, column, cell.start(), *figures))
        return table

    def _read(self, cell: re.Match[str], address: int) -> tuple[tuple[int, ...], bool]:
        """Return its figures for the table, if it shows something, and whether they are all there is to it."""
        book, part, texts = self._book, self._part, self.texts
        kind, style, _ = read_attributes(cell["attributes"])
        look = book.looks[style] if style < len(book.looks) else PLAIN
        text, form, shared, is_copy, may_recur = cell["plain"], Form.CELL, -1, False, True
        if text is None or kind not in ("s", "n"):
            body = self._scanner.body(cell)
            text, may_recur = part.read(body.value.pieces), body.formula is None and not body.value.guides
            body.value.add_guides(part)
            if body.formula is not None:
                self._formula_cells.append(address)
                is_copy = kind != "n" or self._fetches(body.formula, cell["body"])
                if constant := constant_of(part, body.formula):
                    self.constants.append((address, constant))
                    if not text or (text == "0" and kind == "n"):  # never calculated
                        text, kind = part.read(constant), "n" if constant is body.formula else "str"
                elif may_tell(part, body.formula):
                    self.formulas.append(body.formula)
                if text == "0" and kind == "n":
                    text = ""
        if kind == "s" and text:
            if not book.strings:
                raise missing_string()
            shared = book.strings.use(int(text))
            text = book.strings.texts[shared]
        elif kind == "n":
            form, text = book.numbers.show(text.strip(), look)
        elif kind == "d" and ISO_DATE.match(text):
            form, text, look = Form.DATE, text[:10], DATED
        elif kind == "b" and text in _TRUTHS and book.vocabulary.empties_fields and not is_copy:
            text, look = _TRUTHS[text], AS_TRUTH
        elif kind in ("b", "e") and _TRUTH_OR_ERROR.fullmatch(text):
            text = ""
        if not text or text.isspace():
            return (), may_recur
        return (texts.setdefault(text, len(texts)), FORMS.index(form), shared, look, is_copy), may_recur

    def _fetches(self, formula: list[Piece], body: str) -> bool:
        """A formula that was filled down is written out only in its first cell."""
        own, group = fetches(self._part.read(formula)), _GROUP.search(body)
        return self._fetching_groups.setdefault(group[1], own) if group else own


def remember(known: dict[Any, Any], key: Hashable, value: object) -> None:
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[key] = value
