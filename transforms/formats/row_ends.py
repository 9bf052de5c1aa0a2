"""Choose the row behind which a delimited text is cut."""

import numpy as np

from medveil.transforms.fields.grid import Grid
from medveil.transforms.fields.layout import ROWS_BELOW, possible_headers
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.cells import find_cells

_ROWS_TRIED = 40


def last_row_end(text: str, separator: str, vocabulary: Vocabulary) -> int:
    """A header is told by the rows around it, so the cut keeps away from any that may be one."""
    text = text.removesuffix("\r")
    first = 0 if '"' in text else _start_of_last_lines(text)
    data = text[first:].encode()
    cells = find_cells(data, separator, may_be_cut=True)
    last = int(cells.rows[-1])
    tried = slice(*np.searchsorted(cells.rows, [last - _ROWS_TRIED, last]))
    spans = zip(*(figures[tried].tolist() for figures in cells), strict=True)
    texts = ((row, column, data[start:end].decode().strip('" ')) for start, end, row, column in spans)
    grid = Grid.of_cells([cell for cell in texts if cell[2].strip()])
    rows, doubtful = np.unique(grid.rows).tolist(), set(possible_headers(grid, vocabulary))
    calm = (
        at for at in range(len(rows) - 1, ROWS_BELOW, -1) if doubtful.isdisjoint(range(at - ROWS_BELOW - 1, at + 1))
    )
    row = next((rows[at] for at in calm), last)
    return first + len(data[: cells.starts[np.searchsorted(cells.rows, row)]].decode())


def _start_of_last_lines(text: str) -> int:
    at, mark = len(text), "\n" if "\n" in text else "\r"
    for _ in range(_ROWS_TRIED + 1):
        at = text.rfind(mark, 0, max(at, 0))
    return at + 1
