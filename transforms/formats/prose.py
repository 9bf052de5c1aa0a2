"""Plain text and Markdown. Their tables go by their headers; all else is running text."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.schemas.segments import Field
from medveil.transforms.fields.layout import Grid, lay_out
from medveil.transforms.formats.base import Context, Document, Format, Stretch
from medveil.transforms.formats.decoding import cut_text, decode, last_line_end
from medveil.transforms.formats.delimited import Delimited, TableLayout, is_table
from medveil.transforms.formats.splicing import Piece, SplicedDocument

_STRETCH_BYTES = 1 << 19
_LINE = re.compile(r"[^\r\n]+")
_CELL = re.compile(r"(?:[^|\\]|\\.?)*+")
_RULER = re.compile(r"[ \t|:+=-]+")


class Prose(Format):
    name = "text"
    suffixes = (".txt", ".text", ".md", ".markdown")

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        if isinstance(layout, TableLayout):
            return Delimited().read(content, context, layout)
        text = decode(content, layout or context.settings.policy.encoding)
        if layout is None and is_table(text.body, context):  # as a spreadsheet's "save as text" makes it
            return Delimited().read(content, context)
        document, at, shapes = SplicedDocument(text), 0, []
        for start, end, cells in _tables(text.body):
            document.splicer.add(Field(), Piece(at, start))
            grid = Grid.of_cells([(row, column, text.body[cell.start : cell.end]) for row, column, cell in cells])
            for field, (_, _, cell) in zip(lay_out(grid, context.vocabulary).cell_fields(), cells, strict=True):
                document.splicer.add(field, cell)
            at = end
            shapes.append(text.body.count("|", start, end))
        document.splicer.add(Field(), Piece(at, len(text.body)))
        document.structure = text.mark, tuple(shapes)
        return document

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        limit = context.settings.limits.document_mib << 20
        for start, content, encoding in cut_text(
            stream, context.settings.policy.encoding, _STRETCH_BYTES, _last_paragraph_end, limit
        ):
            if not start and is_table(decode(content, encoding).body, context):
                stream.seek(0)
                yield from Delimited().split(stream, size, context)
                return
            yield Stretch(start, len(content), encoding)


def _last_paragraph_end(text: str) -> int:
    """A table is not cut, as its rows need their header; nor is a label cut from the value on the next line."""
    end = last_line_end(text)
    while end:
        start = last_line_end(text[max(0, end - 4096) : end - 1].rstrip("\r")) + max(0, end - 4096)
        line = text[start:end]
        if "|" not in line and not line.rstrip().endswith((":", "：")):
            break
        end = start
    return end


def _tables(text: str) -> Iterator[tuple[int, int, list[tuple[int, int, Piece]]]]:
    """Yield the extent and cells of each run of lines that pipes divide."""
    if "|" not in text:
        return
    lines: list[re.Match[str]] = []
    for line in [*_LINE.finditer(text), None]:
        is_row = line is not None and ("|" in line[0] or line[0].lstrip().startswith("+-"))
        if lines and (line is None or not is_row or text[lines[-1].end() : line.start()] not in "\r\n"):
            if any(_RULER.fullmatch(row[0]) for row in lines) or all(row[0].lstrip()[0] == "|" for row in lines):
                rows = (row for row in lines if not _RULER.fullmatch(row[0]))
                cells = [(number, *cell) for number, row in enumerate(rows) for cell in _cells(text, row)]
                yield lines[0].start(), lines[-1].end(), cells
            lines = []
        if line and is_row:
            lines.append(line)


def _cells(text: str, line: re.Match[str]) -> Iterator[tuple[int, Piece]]:
    at, column = line.start(), -1 if line[0].lstrip()[0] == "|" else 0
    while at <= line.end() and (cell := _CELL.match(text, at, line.end())):
        if value := cell[0].strip():
            start = at + cell[0].index(value)
            yield column, Piece(start, start + len(value))
        at, column = cell.end() + 1, column + 1
