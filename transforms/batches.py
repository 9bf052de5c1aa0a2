"""Small tools for working on many values at once."""

import bisect
import contextlib
import itertools
import operator
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.findings import Span
from medveil.schemas.segments import Column

T = TypeVar("T")

# No pattern matches across it, and to each it looks like the end of a line.
SEPARATOR = "\n\0\n"
_MOST_VALUES_ALIKE = 64
_WORTH_AN_ARRAY = 1000
_WORTH_COLUMNS, _WIDEST_RECORD = 16, 8


class Joined:
    """Many texts as one, so that a pattern is run once and not once for each."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = SEPARATOR.join(texts)
        self._starts = [0, *itertools.accumulate(len(text) + len(SEPARATOR) for text in texts)]

    def locate(self, at: int) -> tuple[int, int]:
        """Return the index of the text at a place, and the offset in it."""
        index = bisect.bisect_right(self._starts, at) - 1
        return index, at - self._starts[index]

    def share_out(self, spans: Iterable[Span]) -> dict[int, list[Span]]:
        """Give each span back to its text, by that text's index."""
        shares: dict[int, list[Span]] = {}
        for start, end, *rest in spans:
            index = bisect.bisect_right(self._starts, start) - 1
            first, last = self._starts[index], self._starts[index + 1] - len(SEPARATOR)
            if start < last:
                shares.setdefault(index, []).append(Span._make((start - first, min(end, last) - first, *rest)))
        return shares


class Batch(list[T]):
    """Beam pickles a plain list item by item. This crosses a barrier as one pickle, and its records by column.

    A record is a named or a short tuple, or a dataclass with slots.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        items: list[Any] = self
        if len(self) >= _WORTH_COLUMNS and len(kinds := set(map(type, self))) == 1:
            if (kind := kinds.pop()) is tuple:
                if 0 < len(items[0]) <= _WIDEST_RECORD and len(set(map(len, items))) == 1:
                    return _from_columns, (kind, *map(Batch, zip(*items, strict=True)))
            elif fields := getattr(kind, "_fields", ()) or _slots_of(kind):
                return _from_columns, (kind, *(Batch(map(operator.attrgetter(name), self)) for name in fields))
        return Batch, (list(self),)


def _slots_of(kind: type[Any]) -> tuple[str, ...]:
    """Only if they are all that it has, and are its constructor's arguments."""
    slots: tuple[str, ...] = vars(kind).get("__slots__", ())
    return slots if slots == vars(kind).get("__match_args__") else ()


def _from_columns(kind: type[Any], *columns: list[Any]) -> Batch[Any]:
    if issubclass(kind, tuple):  # a named tuple's own way runs Python code
        return Batch(map(tuple.__new__, itertools.repeat(kind), zip(*columns, strict=True)))
    return Batch(map(kind, *columns))


def likeness(column: Column) -> Hashable | None:
    """Small files of one kind have most columns in common. Return what tells that, or None if it is not worth it."""
    if len(column.values) > _MOST_VALUES_ALIKE or column.field.on_page:  # a text on a page is more than its letters
        return None
    return column.field, *column.values, *column.counts


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := Batch(itertools.islice(rest, size)):
        yield batch


def unmatched(match: Callable[[str], object], texts: Sequence[str], sure: str) -> list[int]:
    """Return the indices of the texts that do not match.

    `sure` is an RE2 pattern for the commonest of those that do, which Arrow rules out all at once.
    """
    indices: Sequence[int] = range(len(texts))
    if len(texts) > _WORTH_AN_ARRAY:
        with contextlib.suppress(UnicodeEncodeError):  # JSON can spell half a character
            is_sure = pc.match_substring_regex(pa.array(texts, pa.large_string()), sure)
            indices = pc.indices_nonzero(pc.invert(is_sure)).to_pylist()
            texts = list(map(texts.__getitem__, indices))
    return list(itertools.compress(indices, map(operator.not_, map(match, texts))))


def flat(batches: Iterable[Iterable[T]]) -> Iterator[T]:
    return itertools.chain.from_iterable(batches)


def shard_of(text: str, shards: int) -> int:
    """Unlike `hash`, the same in every process."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass")) % shards


def by_shard(keyed: Iterable[tuple[str, T]], shards: int) -> Iterator[tuple[int, list[T]]]:
    groups: dict[int, list[T]] = defaultdict(Batch)
    for key, item in keyed:
        groups[shard_of(key, shards)].append(item)
    yield from groups.items()
