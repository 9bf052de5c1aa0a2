"""The field of each cell in a stretch, small enough to travel with its findings."""

import zlib
from array import array
from collections.abc import Iterable
from typing import NamedTuple

from medveil.schemas.segments import Field


class PackedFields(NamedTuple):
    distinct: tuple[Field, ...]
    picks: bytes  # compressed, as they repeat with every row

    @classmethod
    def of(cls, fields: Iterable[Field]) -> "PackedFields":
        numbers: dict[Field, int] = {}
        picks = array("i", (numbers.setdefault(field, len(numbers)) for field in fields))
        return cls(tuple(numbers), zlib.compress(picks, 1))

    def unpack(self) -> list[Field]:
        return list(map(self.distinct.__getitem__, array("i", zlib.decompress(self.picks))))
