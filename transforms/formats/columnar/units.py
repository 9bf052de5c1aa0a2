"""What Parquet and Avro share: a unit is a small file of the same format, with the header and some of the rows."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO, Generic, Literal, NamedTuple, TypeVar

import pyarrow as pa

from medveil.schemas.errors import Unreadable
from medveil.schemas.records import Reversal
from medveil.schemas.segments import Edits
from medveil.transforms.fields.grid import Indices
from medveil.transforms.formats.base import Container, Context, Document, Rewritten, Stretch, stretch_length
from medveil.transforms.formats.columnar.header import HeaderWalker, Say, Words
from medveil.transforms.formats.columnar.leaves import Shape
from medveil.transforms.formats.columnar.naming import Headers
from medveil.transforms.formats.columnar.table import Table, revert_rows
from medveil.transforms.formats.rows.model import Rows

UNIT_BYTES = 1 << 22  # once decoded
_WORDY_ROW = 400  # bytes

Header = TypeVar("Header")


def unit_bytes(size: int, row_bytes: float) -> int:
    """Wide rows may hold free text, of which even a few MiB keep a core busy for long."""
    return stretch_length(max(size, UNIT_BYTES), UNIT_BYTES) if row_bytes > _WORDY_ROW else UNIT_BYTES


class Opened(NamedTuple):
    header: Any
    rows: pa.Array
    shape: Shape


class UnitLayout(NamedTuple):
    extent: Any  # which rows, in the format's own terms
    headers: Headers


class Columnar(Container, Generic[Header]):
    restores: Literal["values"] = "values"
    unit_is_file = True
    magic: bytes

    def recognizes(self, name: str, head: bytes) -> bool:
        """Hive and Trino give their files no suffix."""
        return super().recognizes(name, head) or head.startswith(self.magic)

    @abstractmethod
    def open(self, unit: bytes, context: Context) -> Opened: ...

    @abstractmethod
    def pack(self, like: bytes, header: Header, rows: pa.Array) -> bytes:
        """Write a unit with the codec and the layout of another."""

    @abstractmethod
    def walk_header(self, header: Header, say: Say, context: Context) -> tuple[Header, HeaderWalker]: ...

    @abstractmethod
    def dump_header(self, header: Header) -> bytes: ...

    @abstractmethod
    def load_header(self, dumped: bytes) -> Header: ...

    @abstractmethod
    def split_by_size(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        """Each layout is an extent, here and in `split_by_rows`."""

    @abstractmethod
    def split_by_rows(self, stream: BinaryIO, size: int, counts: list[int]) -> Iterator[Stretch]: ...

    @abstractmethod
    def extract_rows(self, stream: BinaryIO, extent: Any, context: Context) -> bytes: ...

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        """Where the schema's names say nothing, any row may hold a header, which later units need too."""
        *stretches, last = self.split_by_size(stream, size, context)
        headers: Headers = {}
        has_met_rows = False
        for stretch in stretches:
            yield (headed := _under(headers, stretch))
            if headers or not has_met_rows:
                unit = self.read(self.extract(stream, headed.layout, context), context, headed.layout)
                headers, has_met_rows = unit.headers, has_met_rows or unit.has_rows
        yield _under(headers, last)

    def extract(self, stream: BinaryIO, layout: Any, context: Context) -> bytes:
        return self.extract_rows(stream, layout.extent, context)

    def read(self, content: bytes, context: Context, layout: Any = None) -> "_Unit":
        return _Unit(self, content, context, layout)

    def split_as_joined(
        self, stream: BinaryIO, size: int, context: Context, firsts: list[Reversal]
    ) -> Iterator[Stretch]:
        return (_under({}, one) for one in self.split_by_rows(stream, size, [int(first.place) for first in firsts]))

    def revert(self, content: bytes, reversals: list[Reversal], context: Context) -> bytes:
        header, rows, shape = self.open(content, context)
        for dumped in reversals[0].originals:
            header = self.load_header(bytes.fromhex(dumped))
        return self.pack(content, header, revert_rows(rows, shape, reversals, context))


def _under(headers: Headers, stretch: Stretch) -> Stretch:
    return stretch._replace(layout=UnitLayout(stretch.layout, headers))


class _Unit(Document):
    def __init__(self, own: Columnar[Any], content: bytes, context: Context, layout: Any) -> None:
        super().__init__()
        self._format, self._content, self._context, self.layout = own, content, context, layout
        self._header, rows, shape = own.open(content, context)
        self._table, self._words = Table(rows, shape, self, context, layout.headers if layout else {}), Words(self)
        self.headers, self.has_rows = self._table.headers, len(rows) > 0
        own.walk_header(self._header, self._words.add, context)[1].report(self)

    def write(self, edits: Edits) -> Rewritten:
        """The first reversal's place is the count of rows, and its original the header, if that changed."""
        header, walker = self._format.walk_header(self._header, self._words.edited(edits), self._context)
        rows, reversals = self._table.write(edits, walker.name)
        old, new = map(self._format.dump_header, (self._header, header))
        whole = Reversal(str(len(rows)), "", [old.hex()] * (old != new), [], b"", b"")
        return Rewritten(self._format.pack(self._content, header, rows), [whole, *reversals])

    def rows(self) -> Rows:
        return self._table.rows()

    def repoint(self, indices: Indices) -> None:
        self._table.repoint(indices)

    def without(self, rows: Collection[int]) -> bytes:
        return self._format.pack(self._content, self._header, self._table.without(rows))


def check_size(decoded_bytes: int, what: str, remedy: str, context: Context) -> None:
    limit = context.settings.limits.document_mib
    if decoded_bytes > limit << 20:
        raise Unreadable(f"{what} unpacks to more than {limit} MiB (document_mib under [limits]); {remedy}")
