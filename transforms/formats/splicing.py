"""Edit a text in place. A format says where each value stands and how it is escaped; every other character stays."""

import bisect
import functools
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from medveil.schemas.records import Reversal
from medveil.schemas.segments import Column, Edit, Edits, Field, apply_edits
from medveil.transforms.fields.grid import Indices
from medveil.transforms.formats.base import Document, Rewritten
from medveil.transforms.formats.decoding import Text
from medveil.transforms.formats.rows.model import Rows, as_places
from medveil.transforms.formats.rows.outline import Outline


class Escaping(NamedTuple):
    """How a value is spelt in the raw text."""

    sequence: re.Pattern[str] | None = None  # matches one escape
    unescape: Callable[[str], str] = str
    escape: Callable[[str], str] = str

    def read(self, raw: str) -> str:
        if self.sequence and self.sequence.search(raw):  # searching is the quicker, and most values have none
            return self.sequence.sub(lambda match: self.unescape(match[0]), raw)
        return raw


class Piece(NamedTuple):
    start: int
    end: int
    escaping: Escaping = Escaping()


# Gives the raw edits for a value's new text, where the place needs more than a splice: a number that becomes a string.
Rewrite = Callable[[str], Iterable[Edit]]


class ColumnBuilder:
    """Gathers values into columns. Several texts of one document may share one."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        self._known: dict[Field, tuple[int, dict[str, int]]] = {}

    def add(self, field: Field, value: str, times: int = 1) -> tuple[int, int]:
        """Return the indices of the column, and of the value in it."""
        known = self._known.get(field)
        if known is None:
            known = self._known[field] = len(self.columns), {}
            self.columns.append(Column(field, [], []))
        number, indices = known
        column, index = self.columns[number], indices.setdefault(value, len(indices))
        if index == len(column.values):
            column.values.append(value)
            column.counts.append(times)
        else:
            column.counts[index] += times
        return number, index


class Splicer:
    def __init__(self, text: str, builder: ColumnBuilder) -> None:
        self.text = text
        self._builder = builder
        self._places: list[tuple[int, int, Sequence[Piece | str] | Rewrite]] = []

    def value_of(self, pieces: Sequence[Piece | str]) -> str:
        if len(pieces) == 1 and isinstance(only := pieces[0], Piece):
            return only.escaping.read(self.text[only.start : only.end])
        return "".join(
            piece if isinstance(piece, str) else piece.escaping.read(self.text[piece.start : piece.end])
            for piece in pieces
        )

    def add(self, field: Field, *pieces: Piece | str) -> None:
        """Add a value. It may be in several pieces, as styled text is; a string is text that markup stands for."""
        value = self.value_of(pieces)
        if value and not value.isspace():
            self._places.append((*self._builder.add(field, value), pieces))

    def add_rewritten(self, field: Field, value: str, rewrite: Rewrite) -> None:
        self._places.append((*self._builder.add(field, value), rewrite))

    def places(self, tries_rewrites: bool = True) -> Indices:
        """Return each place's offset in the text, or -1, with its column and the index of its value."""

        def offset(column: int, index: int, place: Sequence[Piece | str] | Rewrite) -> int:
            if callable(place):
                edits = place(self._builder.columns[column].values[index]) if tries_rewrites else ()
                return next((edit.start for edit in edits), -1)
            return next((piece.start for piece in place if isinstance(piece, Piece)), -1)

        return as_places([(offset(*place), *place[:2]) for place in self._places])

    def repoint(self, indices: Indices) -> None:
        pairs = zip(self._places, indices.tolist(), strict=True)
        self._places = [(column, index, place) for (column, _, place), index in pairs]

    def raw_edits(self, edits: Edits) -> list[Edit]:
        raw: list[Edit] = []
        for column, index, place in self._places:
            if own := edits[column].get(index):
                if callable(place):
                    raw += place(apply_edits(self._builder.columns[column].values[index], own))
                else:
                    raw += self._locate(place, own)
        return sorted(raw)

    def _locate(self, pieces: Sequence[Piece | str], edits: list[Edit]) -> Iterable[Edit]:
        """An edit's new text goes into the first piece that it touches, and its other pieces lose their share."""
        at, number, written = 0, 0, -1
        for piece in pieces:
            if isinstance(piece, str):
                at += len(piece)
                continue
            length, own = len(piece.escaping.read(self.text[piece.start : piece.end])), []
            while number < len(edits) and edits[number].start < at + length:
                start, end, text = edits[number]
                if end > at:
                    own.append(Edit(max(start - at, 0), min(end - at, length), text if written < number else ""))
                    written = number
                if end > at + length:
                    break
                number += 1
            yield from self._in_raw_text(piece, own) if own else ()
            at += length

    def _in_raw_text(self, piece: Piece, edits: list[Edit]) -> list[Edit]:
        escaping = piece.escaping
        read_ends, raw_ends, inside = [0], [piece.start], set[int]()
        for match in escaping.sequence.finditer(self.text, piece.start, piece.end) if escaping.sequence else ():
            read_start = read_ends[-1] + match.start() - raw_ends[-1]
            read_ends.append(read_start + len(escaping.unescape(match[0])))
            raw_ends.append(match.end())
            inside.update(range(read_start + 1, read_ends[-1]))
        if any(edit.start in inside or edit.end in inside for edit in edits):
            # An escape that spells several characters cannot be cut.
            new = apply_edits(escaping.read(self.text[piece.start : piece.end]), edits)
            return [Edit(piece.start, piece.end, escaping.escape(new))]

        def raw_offset(offset: int) -> int:
            last = bisect.bisect_right(read_ends, offset) - 1
            return raw_ends[last] + offset - read_ends[last]

        return [Edit(raw_offset(start), raw_offset(end), escaping.escape(text)) for start, end, text in edits]


def splice(text: str, raw_edits: list[Edit], encoding: str, place: str = "") -> tuple[str, Reversal]:
    """Apply sorted edits to a raw text. Return the result, and the way back."""
    pairs: dict[tuple[str, str], int] = {}
    gaps, picks, at = [], [], 0
    for start, end, new in raw_edits:
        gaps.append(start - at)
        picks.append(pairs.setdefault((text[start:end], new), len(pairs)))
        at = end
    if min(gaps, default=0) < 0:
        raise ValueError("edits overlap")
    arrays = (np.array(numbers, "<i4").tobytes() for numbers in (gaps, picks))
    reversal = Reversal(place, encoding, [old for old, _ in pairs], [new for _, new in pairs], *arrays)
    return apply_edits(text, raw_edits), reversal


class SplicedDocument(Document):
    """A document that is one text."""

    def __init__(self, text: Text, find_rows: Callable[[str], Outline] = lambda _: Outline()) -> None:
        super().__init__()
        self.text, self._find_rows = text, find_rows
        self.splicer = Splicer(text.body, ColumnBuilder(self.columns))
        self.layout = text.encoding
        self.holds_chinese = text.holds_chinese

    def write(self, edits: Edits) -> Rewritten:
        body, reversal = splice(self.text.body, self.splicer.raw_edits(edits), self.text.encoding)
        return Rewritten(self.text.encode(body), [reversal])

    @functools.cached_property
    def _outline(self) -> Outline:
        return self._find_rows(self.splicer.text)

    def rows(self) -> Rows:
        return self._outline.rows(self.splicer.places(), self.columns)

    def repoint(self, indices: Indices) -> None:
        self.splicer.repoint(indices)

    def without(self, rows: Collection[int]) -> bytes:
        return self.text.encode(apply_edits(self.text.body, self._outline.cuts(self.text.body, rows)))
