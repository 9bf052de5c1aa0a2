"""Cut a workbook's parts into the packages of its units, and join those again."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from medveil.schemas.records import Reversal
from medveil.transforms.formats.office.large.raw import (
    CUT,
    Bulk,
    RawSheet,
    RawStrings,
    names_rooted,
    renumbered,
    string_numbers,
)
from medveil.transforms.formats.office.strings import Excerpt

Parts = dict[str, bytes]

EXCERPT = "medveil strings"  # the part that says which of the workbook's strings a unit has


class Cut(NamedTuple):
    sheet: str  # the name of its part
    rows: range  # by their order in the sheet
    last_row: int  # its number


def excerpt_of(unit: Mapping[str, bytes]) -> Excerpt:
    count, *numbers = np.frombuffer(unit[EXCERPT], "<i4").tolist()
    return Excerpt(count, numbers)


def _packed(numbers: Iterable[int]) -> bytes:
    return np.fromiter(numbers, "<i4").tobytes()


def _numbers_in(unit: Mapping[str, bytes]) -> list[bytes]:
    """Those of the strings that its cells use, in the order of their first use."""
    sheets = (string_numbers(unit[name]) for name in names_rooted(unit, b"worksheet"))
    return list(dict.fromkeys(itertools.chain.from_iterable(sheets)))


class RawWorkbook:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.sheets = {name: RawSheet(parts[name]) for name in names_rooted(parts, b"worksheet")}
        self.strings_name = next(iter(names_rooted(parts, b"sst")), "")
        self.strings = RawStrings.of(parts.get(self.strings_name, b""))

    def head(self, cuts: list[Cut], used: Iterable[int]) -> Parts:
        """`used` are the strings of all cells. The head takes the others, to empty them."""
        head, count = self._without(cuts), len(self.strings.items)
        numbers = sorted({*map(int, _numbers_in(head)), *set(range(count)).difference(used)})
        return self._with_strings(head, self.strings, numbers)

    def unit(self, cut: Cut, used: Iterable[int]) -> Parts:
        return self._with_strings(self._only(cut), self.strings.bare(), sorted(used))

    def as_written(self, notes: list[Reversal]) -> Iterator[Parts]:
        """Take a delivered workbook apart into its units as they were before `join`, given the note on each."""
        count, cuts = int(notes[0].place), [_cut_of(note) for note in notes[1:]]
        written = [np.frombuffer(note.picks, "<i4").tolist() for note in notes]
        unused = set(range(count)).difference(*written)
        for cut, numbers in zip([None, *cuts], written, strict=True):
            unit = self._only(cut) if cut else self._without(cuts)
            pairs = list(zip(numbers, map(int, _numbers_in(unit)), strict=True))
            back = {b"%d" % joined: b"%d" % own for own, joined in pairs if own != joined}
            unit |= {name: renumbered(unit[name], back) for name in names_rooted(unit, b"worksheet")}
            pairs = sorted(pairs if cut else [*pairs, *zip(unused, unused, strict=True)])
            frame = self.strings.bare() if cut else self.strings.counting(count - len(self.strings.items))
            unit = self._with_strings(unit, frame, [joined for _, joined in pairs])
            yield unit | {EXCERPT: _packed([count, *(own for own, _ in pairs if own < count)])}

    def _only(self, cut: Cut) -> Parts:
        return {cut.sheet: self.sheets[cut.sheet].sheet_of(cut.rows)}

    def _without(self, cuts: list[Cut]) -> Parts:
        by_sheet = defaultdict(list)
        for cut in cuts:
            by_sheet[cut.sheet].append((cut.rows, cut.last_row))
        return self.parts | {name: self.sheets[name].without(own) for name, own in by_sheet.items()}

    def _with_strings(self, unit: Parts, frame: RawStrings, numbers: list[int]) -> Parts:
        if self.strings_name:
            unit[self.strings_name] = frame.holding(map(self.strings.items.__getitem__, numbers))
        return unit | {EXCERPT: _packed([len(self.strings.items), *numbers])}


def note_on(written: Parts, cut: Cut | None) -> Reversal:
    """The first of a unit's reversals. It says where the unit stood, and how its strings were numbered."""
    place = f"{cut.rows.start} {cut.rows.stop} {cut.last_row} {cut.sheet}" if cut else str(excerpt_of(written).total)
    return Reversal(place, "", [], [], b"", _packed(map(int, _numbers_in(written))))


def _cut_of(note: Reversal) -> Cut:
    start, stop, last_row, sheet = note.place.split(" ", 3)
    return Cut(sheet, range(int(start), int(stop)), int(last_row))


class _Strings:
    """Units may have given one string different results. The first keeps its place, and the others are added."""

    def __init__(self, count: int) -> None:
        self.items, self.count = [b""] * count, count
        self._added: dict[tuple[int, bytes], int] = {}

    def take(self, unit: Parts) -> dict[bytes, bytes]:
        """Return the new numbers of those that have moved."""
        items = [item for name in names_rooted(unit, b"sst") for item in RawStrings.of(unit[name]).items]
        moved = {}
        for number, item in zip(excerpt_of(unit).all_numbers(), items, strict=False):
            if number < self.count and self.items[number] in (b"", item):
                self.items[number] = item
                continue
            if self._added.setdefault((number, item), len(self.items)) == len(self.items):
                self.items.append(item)
            moved[b"%d" % number] = b"%d" % self._added[number, item]
        return moved


def join(units: Iterator[Parts]) -> Parts:
    head = next(units)
    strings = _Strings(excerpt_of(head).total)
    moved = strings.take(head)
    head |= {name: renumbered(head[name], moved) for name in names_rooted(head, b"worksheet")}
    rows = defaultdict(list)
    for unit in units:
        (name,) = names_rooted(unit, b"worksheet")
        rows[name].append(renumbered(Bulk.of(unit[name]).inside, strings.take(unit)))
    while rows:
        name, own = rows.popitem()
        pieces = CUT.split(head[name])
        pieces[1::2] = [run for run, _ in zip(own, pieces[1::2], strict=True)]
        head[name] = b"".join(pieces)
    for name in names_rooted(head, b"sst"):
        head[name] = RawStrings.of(head[name]).counting(len(strings.items) - strings.count).holding(strings.items)
    del head[EXCERPT]
    return head
