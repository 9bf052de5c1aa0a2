"""Most of a large dictionary is codes. They are looked up by 64-bit hash, as a dict of millions is slow to fill."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medveil.schemas.findings import Reach
from medveil.schemas.kinds import Kind

Known = tuple[Kind, Reach]

_PLAIN, _SHORTEST = r"^[A-Za-z]{0,24}\d[A-Za-z\d]*$", 6
_WORTH_SORTING = 1000  # rows


class CodeCollector:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._kinds = {kind.value for kind in kinds}
        self._plain: dict[Known, list[pa.Array]] = defaultdict(list)
        self._others: dict[Known, list[str]] = defaultdict(list)

    def add(self, code: str, known: Known) -> None:
        self._others[known].append(code)

    def take_out(self, entries: pa.Table) -> pa.Table:
        """Add the codes of letters and digits alone in bulk, and return the other rows."""
        if len(entries) < _WORTH_SORTING:
            return entries
        values, kinds, reaches = entries["value"], entries["kind"], entries["reach"]
        is_plain = pc.and_(
            pc.match_substring_regex(values, _PLAIN), pc.greater_equal(pc.binary_length(values), _SHORTEST)
        )
        present = self._kinds.intersection(kinds.unique().to_pylist())
        for kind, reach in itertools.product(present, (Reach.IN_CONTEXT, Reach.EVERYWHERE)):
            is_own = pc.and_(is_plain, pc.and_(pc.equal(kinds, kind), pc.equal(reaches, int(reach))))
            self._plain[Kind(kind), reach] += values.filter(is_own).chunks
        return entries.filter(pc.invert(pc.and_(is_plain, pc.is_in(kinds, pa.array(present, pa.string())))))

    def table(self) -> "CodeTable":
        groups = [(known, codes) for known, arrays in self._plain.items() for codes in arrays]
        return CodeTable(groups + [(known, pa.array(codes, pa.string())) for known, codes in self._others.items()])


class CodeTable:
    """Tables come in any order, so of two kinds for the same digits, the lesser counts."""

    def __init__(self, groups: list[tuple[Known, pa.Array]]) -> None:
        self._groups = sorted(groups, key=lambda group: group[0])
        hashes = np.concatenate([_hashes_of([]), *(_hashes_of(codes.to_pylist()) for _, codes in self._groups)])
        self._hashes, firsts = np.unique(hashes, return_index=True)
        self._numbers = np.arange(len(groups), dtype=np.int32).repeat([len(own) for _, own in self._groups])[firsts]

    def __bool__(self) -> bool:
        return bool(len(self._hashes))

    def look_up(self, texts: Iterable[str]) -> dict[int, Known]:
        """Return what is known of the texts that are codes, by their index."""
        if not self or not len(hashes := _hashes_of(texts)):
            return {}
        places = self._hashes.searchsorted(hashes) % len(self._hashes)
        (indices,) = (self._hashes[places] == hashes).nonzero()
        knowns = (self._groups[number][0] for number in self._numbers[places[indices]].tolist())
        return dict(zip(indices.tolist(), knowns, strict=True))

    def spelt_out(self) -> dict[str, Known]:
        return {code: known for known, codes in reversed(self._groups) for code in codes.to_pylist()}


def _hashes_of(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, texts), np.int64)
