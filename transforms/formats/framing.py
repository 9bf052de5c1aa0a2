"""Cut a large tree, as JSON and XML are, between its records. A stretch is read inside what encloses it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.schemas.segments import Edit, Edits, Field
from medveil.transforms.formats.base import Context, Rewritten, Stretch, stretch_length
from medveil.transforms.formats.decoding import Text, cut_text
from medveil.transforms.formats.rows.outline import Outline
from medveil.transforms.formats.splicing import ColumnBuilder, Piece, Rewrite, SplicedDocument, Splicer, splice

STRETCH_BYTES = 1 << 21
MOST_SKELETON = 1 << 16  # characters

Path = tuple[str, ...]  # what is open at some place


class Frame(NamedTuple):
    """The document before and behind a stretch, without its records."""

    encoding: str
    before: str
    after: str


class Record(NamedTuple):
    start: int
    end: int
    path: Path
    stand_in: str  # in the skeleton, for all like it in a row
    follows: bool  # another record, with only a separator between them


class Uncuttable(Exception):
    """The document is read whole, which also tells best what is wrong with it."""


class Cutter(ABC):
    """It cuts one document, and gathers its skeleton: all but the records."""

    def __init__(self, context: Context) -> None:
        self.context, self._skeleton = context, ""
        self._path: Path | None = None
        self._in_a_row: set[str] = set()
        self._cuts = [0]  # in the skeleton

    @abstractmethod
    def records_in(self, text: str, path: Path | None) -> Iterator[Record]:
        """The text may end anywhere. It starts behind a record on the path, or else starts the document."""

    @abstractmethod
    def check(self, skeleton: str) -> None:
        """Raise `Unreadable` if it is not valid, and `Uncuttable` if its records cannot be read apart."""

    def encoding_of(self, stream: BinaryIO) -> str | None:
        return self.context.settings.policy.encoding

    def split(self, stream: BinaryIO, size: int) -> Iterator[Stretch]:
        length = stretch_length(size, STRETCH_BYTES)
        try:
            # What stands outside a record may say whose it is, or which table it is in.
            if length > size or self.context.needs_rows:
                raise Uncuttable
            return iter(self._stretches(stream, length))
        except (Uncuttable, Unreadable, RecursionError):
            return iter([Stretch(0, size)])

    def _stretches(self, stream: BinaryIO, length: int) -> list[Stretch]:
        limit, extents = self.context.settings.limits.document_mib << 20, []
        for start, content, encoding in cut_text(stream, self.encoding_of(stream), length, self._last_cut, limit):
            extents.append((start, len(content)))
            if len(extents) == len(self._cuts):  # it is what was left
                text = content.decode(encoding)
                self._add_to_skeleton(text[self._take_records(text) :])
                self._cuts.append(len(self._skeleton))
        self.check(self._skeleton)
        if len(extents) < 2:
            raise Uncuttable
        return [
            Stretch(*extent, Frame(encoding, self._skeleton[:first], self._skeleton[last:]))
            for extent, first, last in zip(extents, self._cuts, self._cuts[1:], strict=False)
        ]

    def _last_cut(self, text: str) -> int:
        if end := self._take_records(text):
            self._cuts.append(len(self._skeleton))
        return end

    def _take_records(self, text: str) -> int:
        at = 0
        for start, end, path, stand_in, follows in self.records_in(text, self._path):
            if not follows:
                self._in_a_row.clear()
            if stand_in not in self._in_a_row:
                self._in_a_row.add(stand_in)
                self._add_to_skeleton(text[at:start] + stand_in)
            at, self._path = end, path
        return at

    def _add_to_skeleton(self, text: str) -> None:
        self._skeleton += text if self._skeleton else text.removeprefix("\ufeff")
        if len(self._skeleton) > MOST_SKELETON:
            raise Uncuttable


def open_tree(
    content: bytes, layout: Any, decode: Callable[[bytes, str | None], Text], find_rows: Callable[[str], Outline]
) -> SplicedDocument:
    """The layout is a frame, or an encoding. The text to parse is the splicer's."""
    if isinstance(layout, Frame):
        return _Framed(decode(content, layout.encoding), find_rows, layout)
    return SplicedDocument(decode(content, layout), find_rows)


class _Framed(SplicedDocument):
    def __init__(self, text: Text, find_rows: Callable[[str], Outline], frame: Frame) -> None:
        super().__init__(text, find_rows)
        self.layout, self._start = frame, len(frame.before)
        own = range(self._start, self._start + len(text.body))
        self.splicer = _Window(frame.before + text.body + frame.after, ColumnBuilder(self.columns), own)

    def write(self, edits: Edits) -> Rewritten:
        raw = [Edit(start - self._start, end - self._start, new) for start, end, new in self.splicer.raw_edits(edits)]
        body, reversal = splice(self.text.body, raw, self.text.encoding)
        return Rewritten(self.text.encode(body), [reversal])


class _Window(Splicer):
    """The values in the frame belong to other stretches."""

    def __init__(self, text: str, builder: ColumnBuilder, own: range) -> None:
        super().__init__(text, builder)
        self._own = own

    def add(self, field: Field, *pieces: Piece | str) -> None:
        for piece in pieces:
            if isinstance(piece, Piece) and piece.start not in self._own:
                return
        super().add(field, *pieces)

    def add_rewritten(self, field: Field, value: str, rewrite: Rewrite) -> None:
        if all(edit.start in self._own for edit in rewrite(value)):
            super().add_rewritten(field, value, rewrite)
