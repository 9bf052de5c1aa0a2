"""Find the tables in a plain text: those drawn with bars, and those aligned with spaces or tabs."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from medveil.schemas.kinds import IDENTIFIERS, Kind
from medveil.transforms.fields.folding import has_han
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.splicing import Piece

_BARS = "|│┃║"
BAR = re.compile(f"[{_BARS}]")
_LINE = re.compile(r"[^\r\n]+")
_DRAWN_CELL = re.compile(rf"(?:[^{_BARS}\\]|\\.?)*+")
_RULER = re.compile(r"[ \t|:+│]*+[=\u2500-\u257f-][ \t|:+=\u2500-\u257f-]*+")
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
_WORD = re.compile(r"\S+")
_NO_HEADER = re.compile(r"[\d:：,，。;；]")
_LONGEST_HEADER = 300


class TextTable(NamedTuple):
    start: int
    end: int
    cells: list[tuple[int, int, Piece]]  # with their rows and columns


def find_tables(text: str, vocabulary: Vocabulary) -> Iterator[TextTable]:
    lines = list(_LINE.finditer(text))
    at = 0
    while at < len(lines):
        run = _adjacent(text, lines, at)
        if _is_drawn(lines[at][0]):
            rows = list(itertools.takewhile(lambda line: _is_drawn(line[0]), run))
            is_table = any(_RULER.fullmatch(row[0]) for row in rows) or all(row[0].lstrip()[0] in _BARS for row in rows)
            table = [list(_drawn_cells(text, row)) for row in rows if not _RULER.fullmatch(row[0])] * is_table
        else:
            rows, table = _aligned_rows(text, run, vocabulary)
        if table:
            cells = [(number, *cell) for number, row in enumerate(table) for cell in row]
            yield TextTable(rows[0].start(), rows[-1].end(), cells)
        at += max(1, len(rows))


def _adjacent(text: str, lines: list[re.Match[str]], first: int) -> Iterator[re.Match[str]]:
    """Yield the lines up to the next empty one."""
    yield lines[first]
    for number in range(first + 1, len(lines)):
        if text[lines[number - 1].end() : lines[number].start()] not in "\r\n":
            return
        yield lines[number]


def _is_drawn(line: str) -> bool:
    return bool(BAR.search(line)) or line.lstrip().startswith(("+-", "├", "┣", "╠"))


def _drawn_cells(text: str, line: re.Match[str]) -> Iterator[tuple[int, Piece]]:
    at, column = line.start(), -1 if line[0].lstrip()[0] in _BARS else 0
    while at <= line.end() and (cell := _DRAWN_CELL.match(text, at, line.end())):
        if value := cell[0].strip():
            start = at + cell[0].index(value)
            yield column, Piece(start, start + len(value))
        at, column = cell.end() + 1, column + 1


def _aligned_rows(
    text: str, lines: Iterator[re.Match[str]], vocabulary: Vocabulary
) -> tuple[list[re.Match[str]], list[list[tuple[int, Piece]]]]:
    """Take a header that is mostly known names, one of them an identifier's, and the rows that have as many cells."""
    header = next(lines)
    if len(header[0]) > _LONGEST_HEADER or _NO_HEADER.search(header[0]):
        return [], []
    cell = _WORD if has_han(header[0]) and len(_ALIGNED_CELL.findall(header[0])) == 1 else _ALIGNED_CELL
    labels = list(map(vocabulary.label, cell.findall(header[0])))
    known = [label for label in labels if label]
    is_telling = any(not label.weak and (label.kind in IDENTIFIERS or label.kind is Kind.AGE) for label in known)
    if not is_telling or len(known) < 2 or len(known) * 2 < len(labels):
        return [], []
    rows, table = [], []
    for line in itertools.chain([header], lines):
        if not _RULER.fullmatch(line[0]):
            cells = [Piece(*match.span()) for match in cell.finditer(text, *line.span())]
            if len(cells) != len(labels):
                break
            table.append(list(enumerate(cells)))
        rows.append(line)
    return (rows, table) if len(table) > 1 else ([], [])
