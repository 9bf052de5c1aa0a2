"""The interface between a format and the rest of medveil."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Literal, NamedTuple

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.records import Reversal
from medveil.schemas.report import BoxEntry, Hint
from medveil.schemas.segments import Column, Edits
from medveil.schemas.settings import Settings
from medveil.transforms.fields.grid import Indices
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.rows.model import Rows
from medveil.transforms.records.cache import Cache
from medveil.transforms.records.vault import revert
from medveil.transforms.review.pictures import Pictures

HEAD_BYTES = 4096
_ENOUGH_STRETCHES, _SHORTEST_STRETCH = 16, 1 << 19
# What a format's `revert` gives back. With "identifiers", what writing removed is lost.
Restores = Literal["bytes", "values", "identifiers", "nothing"]


@dataclass(frozen=True)
class Context:
    """What a format may know apart from the bytes."""

    name: str  # of the file, without its folders
    settings: Settings
    vocabulary: Vocabulary
    cache: Cache = field(default_factory=Cache)
    scratch: Cache = field(default_factory=Cache)  # lasts for this run
    pictures: Pictures = field(default_factory=Pictures)
    needs_rows: bool = False  # the job asks which row, table or patient a value belongs to
    is_rereading: bool = False  # the bytes were just written, and pixels need not be read again
    is_restoring: bool = False  # the edits put originals back, so nothing else may be removed, changed or held

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


class Stretch(NamedTuple):
    """Bytes of a large document that can be read on their own, given the layout."""

    start: int
    size: int
    layout: Any = None
    cost: int | None = None  # in bytes of text that take as long, where its size says little of that


def stretch_length(size: int, most: int) -> int:
    """In a longer stretch more values recur, but every core wants some. Even ones leave no tail too short to judge."""
    return size // max(1, -(-size // most), min(_ENOUGH_STRETCHES, size // _SHORTEST_STRETCH)) + 1


class Rewritten(NamedTuple):
    content: bytes
    reversals: list[Reversal]


class Document(ABC):
    """A part that has been read. All text that could hold an identifier is in its columns."""

    def __init__(self) -> None:
        self.columns: list[Column] = []
        self.structure: Hashable = None  # must be the same when the rewritten part is read
        self.layout: Any = None  # what was guessed, so that later readings need not guess, and cannot differ
        self.holds_chinese = True  # whether its encoding can
        self.hints: Counter[Hint] = Counter()
        self.write_hints: Counter[Hint] = Counter()  # what only `write` finds out
        self.shared_hints: set[tuple[Hint, bytes]] = set()  # each with a digest of what it is about, such as a series
        self.stop: Held | Unreadable | None = None  # it cannot be delivered, but its columns still teach the dictionary
        self.leftovers = 0  # what writing removes without an edit; the rewritten part must have none
        self.links: list[str] = []  # the files that it lists, by their paths below its own folder
        self.written_boxes: list[BoxEntry] = []  # a page's, once it is written

    @abstractmethod
    def write(self, edits: Edits) -> Rewritten:
        """Apply the edits at every place where their values stand, and change nothing else."""

    def rows(self) -> Rows:
        """Say which row each value stands in. Without rows, the document is about one patient or about none."""
        return Rows()

    def repoint(self, indices: Indices) -> None:  # noqa: B027
        """Let each place of `rows` stand for another index in its column, where a copy of its value was added."""

    def without(self, rows: Collection[int]) -> bytes:
        """Return the source with these rows left out, and nothing else changed."""
        raise NotImplementedError


class Format(ABC):
    name: str
    suffixes: tuple[str, ...]
    delivered_suffix: str | None = None  # for a format that is written as another
    index_name: str | None = None  # in lower case: of its file that lists the others below its folder
    is_always_split = False  # even a small file, if its name tells the format, is asked for its stretches
    restores: Restores = "bytes"
    in_units: "Container | None" = None  # takes over a large document, if it finds any units in it

    def recognizes(self, name: str, head: bytes) -> bool:
        return name.lower().endswith(self.suffixes)

    @abstractmethod
    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        """Raise `Unreadable` or `Held`, with a reason that quotes nothing, where that is not possible."""

    def revert(self, content: bytes, reversals: list[Reversal], context: Context) -> bytes:
        """Undo a part's `write`, given what that returned. This serves for a part that is one text."""
        (reversal,) = reversals
        text = content.decode(reversal.encoding)
        body = text.removeprefix("\ufeff")
        return (text[: len(text) - len(body)] + revert(body, reversal)).encode(reversal.encoding)

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        """Cut a large document into stretches whose rewritten bytes are simply joined again."""
        yield Stretch(0, size)

    def opaque_bytes(self, stream: BinaryIO, size: int) -> int:
        """Estimate how much of a document is only copied, as pixels are. It decides how many share a pack."""
        return 0

    def relink(self, content: bytes, context: Context, targets: list[str | None]) -> bytes:
        """Give a rewritten document the delivered path for each of its `links`; None is for a file that is not."""
        return content


class Container(Format):
    """A format whose units, such as pages or row groups, are not stretches of its bytes.

    `split` yields one stretch a unit, at least one, of which only the layout and the cost count. `read` is given
    what `extract` returns. To restore one, `revert` is given each unit of `split_as_joined`, and `join` the results.
    """

    is_always_split = True
    restores: Restores = "nothing"
    unit_is_file = False  # so `read` can be given a small file whole

    def split_as_joined(
        self, stream: BinaryIO, size: int, context: Context, firsts: list[Reversal]
    ) -> Iterator[Stretch]:
        """Cut a delivered document into the units that it was joined from, given the first reversal of each."""
        return self.split(stream, size, context)

    @abstractmethod
    def extract(self, stream: BinaryIO, layout: Any, context: Context) -> bytes:
        """Return one unit of the document, as the same bytes each time."""

    @abstractmethod
    def join(self, source: BinaryIO, units: Iterable[bytes], target: BinaryIO, context: Context) -> None:
        """Write the document again from its rewritten units, in order. What is taken from `source` is unchecked."""
