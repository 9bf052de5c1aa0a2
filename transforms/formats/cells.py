"""Find the cells of a delimited text as byte offsets, so that all between them can be copied as it is.

CSV libraries give values but not their places, and would change quoting and line ends on the way out.
"""

import functools
import re
from typing import NamedTuple

import numpy as np

from medveil.transforms.fields.grid import Indices


class Cells(NamedTuple):
    """Every cell, the empty ones too. A quoted cell's extent includes its quotes."""

    starts: Indices
    ends: Indices
    rows: Indices
    columns: Indices


@functools.cache
def _quoted_cell(separator: bytes, may_be_cut: bool) -> re.Pattern[bytes]:
    """A quote counts only at both ends of a cell, so a stray one, as in 5'4", cannot swallow the rows after it."""
    mark = re.escape(separator)
    opening = rb'"(?:(?<![^\r\n]")|(?<=%s")|(?<=%s ")|(?<=[\r\n] "))' % (mark, mark)
    closing = rb'(?:"(?= *(?:%s|[\r\n]|\Z))%s)' % (mark, rb"|\Z" if may_be_cut else b"")
    return re.compile(rb'%s(?:[^"]*+(?:""[^"]*+)*+%s|(?:[^"\\]++|\\.)*+%s)' % (opening, closing, closing), re.S)


def find_cells(data: bytes, separator: str, may_be_cut: bool = False) -> Cells:
    """`data` is UTF-8."""
    mark = separator.encode()
    codes = np.frombuffer(data, np.uint8)
    is_separator = codes == mark[0]
    for offset in range(1, len(mark)):
        is_separator &= np.roll(codes, -offset) == mark[offset]
    breaks = np.flatnonzero(is_separator | (codes == 10) | (codes == 13))
    if b'"' in data:
        quoted = [end for match in _quoted_cell(mark, may_be_cut).finditer(data) for end in match.span()]
        breaks = breaks[np.searchsorted(quoted, breaks, "right") % 2 == 0]

    ends_row = ~is_separator[breaks]
    nexts = breaks + (np.where(ends_row, 1, len(mark)) if len(mark) > 1 else 1)
    if b"\r" in data:
        line_ends = np.flatnonzero(ends_row[:-1])
        pairs = line_ends[(codes[breaks[line_ends]] == 13) & (codes[nexts[line_ends]] == 10)]
        nexts[pairs] += 1
        is_kept = np.ones(len(breaks), bool)
        is_kept[pairs + 1] = False
        breaks, nexts, ends_row = breaks[is_kept], nexts[is_kept], ends_row[is_kept]

    row_starts = np.concatenate([[0], np.flatnonzero(ends_row) + 1])
    widths = np.diff(row_starts, append=len(breaks) + 1)
    rows, columns = np.arange(len(widths)).repeat(widths), np.arange(len(breaks) + 1) - row_starts.repeat(widths)
    return Cells(np.concatenate([[0], nexts]), np.append(breaks, len(data)), rows, columns)
