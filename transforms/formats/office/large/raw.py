"""Sheets and shared strings as bytes. One worker cuts and joins them, so nothing here looks at each cell in Python."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from medveil.transforms.formats.office.part import BULK

_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<(?:\w+:)?(worksheet|sst)[\s>]")
_BULK = re.compile(BULK.pattern.encode())
_SHARED_CELL, _NUMBER = rb' t="s"[^>]*+><(?:\w++:)?v>', rb"(0|[1-9]\d{0,8})"
_STRING_NUMBER = re.compile(rb"%b%b<" % (_SHARED_CELL, _NUMBER))
_BEFORE_STRING_NUMBER = re.compile(rb"(%b)%b(?=<)" % (_SHARED_CELL, _NUMBER))
_UNIQUE_COUNT = re.compile(rb'(?<= uniqueCount=")[1-9]\d{0,8}(?=")')
_CUT = rb'<%brow r="%d" cut=""/>'
# It stands in the head for a unit, with the number of that one's last row.
CUT = re.compile(rb'<(?:\w++:)?row r="(\d+)" cut=""/>')


def names_rooted(parts: Mapping[str, bytes], root: bytes) -> list[str]:
    return [name for name, content in parts.items() if (found := _ROOT.match(content)) and found[1] == root]


def string_numbers(rows: bytes) -> list[bytes]:
    """Return the number of the shared string in each cell that has one."""
    return _STRING_NUMBER.findall(rows)


def renumbered(rows: bytes, numbers: Mapping[bytes, bytes]) -> bytes:
    if not numbers:
        return rows
    pieces = _BEFORE_STRING_NUMBER.split(rows)
    pieces[2::3] = map(numbers.get, pieces[2::3], pieces[2::3])
    return b"".join(pieces)


class Bulk(NamedTuple):
    """Where the rows or the strings stand in a part."""

    content: bytes
    start: int
    end: int
    prefix: bytes

    @classmethod
    def of(cls, content: bytes) -> "Bulk":
        opening = _BULK.search(content)
        if not opening or (end := content.rfind(b"</" + opening[1])) < opening.end():
            return cls(content, 0, 0, b"")
        return cls(content, opening.end(), end, opening[2] or b"")

    @property
    def inside(self) -> bytes:
        return self.content[self.start : self.end]


class RawSheet:
    def __init__(self, content: bytes) -> None:
        self.content, self.start, self.end, self.prefix = Bulk.of(content)

    @functools.cached_property
    def offsets(self) -> list[int]:
        """Of each row, and of the end of the last."""
        row = re.compile(rb"<%brow[\s/>]" % self.prefix)
        return [*map(re.Match.start, row.finditer(self.content, self.start, self.end)), self.end]

    def rows(self, run: range) -> bytes:
        return self.content[self.offsets[run.start] : self.offsets[run.stop]]

    def row(self, order: int) -> bytes:
        return self.content[self.offsets[order] : self.offsets[order + 1]]

    def sheet_of(self, run: range) -> bytes:
        p = self.prefix
        return b"<%bworksheet><%bsheetData>%b</%bsheetData></%bworksheet>" % (p, p, self.rows(run), p, p)

    def without(self, cuts: Iterable[tuple[range, int]]) -> bytes:
        """Each run comes with the number of its last row."""
        pieces, at = list[bytes](), 0
        for run, last in cuts:
            pieces += (self.content[at : self.offsets[run.start]], _CUT % (self.prefix, last))
            at = self.offsets[run.stop]
        return b"".join(pieces) + self.content[at:]


class RawStrings(NamedTuple):
    opening: bytes
    items: list[bytes]  # each without the start of its tag
    closing: bytes
    prefix: bytes

    @classmethod
    def of(cls, content: bytes) -> "RawStrings":
        bulk = Bulk.of(content)
        space, *items = bulk.inside.split(b"<%bsi" % bulk.prefix)
        return cls(content[: bulk.start] + space, items, content[bulk.end :], bulk.prefix)

    def bare(self) -> "RawStrings":
        return self._replace(opening=b"<%bsst>" % self.prefix, closing=b"</%bsst>" % self.prefix)

    def counting(self, more: int) -> "RawStrings":
        return self._replace(opening=_UNIQUE_COUNT.sub(lambda count: b"%d" % (int(count[0]) + more), self.opening))

    def holding(self, items: Iterable[bytes]) -> bytes:
        return (b"<%bsi" % self.prefix).join([self.opening, *items]) + self.closing
