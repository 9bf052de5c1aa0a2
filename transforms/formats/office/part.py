"""One XML part of a package, and the edits that wait to be made in it."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from medveil.schemas.errors import Unreadable
from medveil.schemas.records import Reversal
from medveil.schemas.segments import Edit, Edits, Field, Form
from medveil.transforms.formats.decoding import decode
from medveil.transforms.formats.office.package import SAVE_AGAIN
from medveil.transforms.formats.office.passage import Passage, Pieces, in_office, read
from medveil.transforms.formats.splicing import ColumnBuilder, Piece, Splicer, splice
from medveil.transforms.formats.xml_tree import Element, parse_xml

TEXT = Field()
DATE = Field(form=Form.DATE)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?=T[\d:.Z+-]*$|$)")
ATTRIBUTES = r"""(?:[^>"'/]++|"[^"]*+"|'[^']*+')*+"""

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,80}?encoding\s*=\s*["']([\w-]+)""")
# What these hold is too long for a tree. It is left to a scanner of its own.
BULK = re.compile(rf"<((\w+:)?(?:sheetData|sst|pivotCacheRecords|calcChain))(?=[\s>]){ATTRIBUTES}>")
_HAS_BULK = re.compile(r"<(?:\w+:)?(?:worksheet|sst|pivotCacheRecords|calcChain)[\s>]")
_FIRST_TAG = re.compile(r"<[^?!]")


def unusual_markup() -> Unreadable:
    return Unreadable(f"its cells hold markup that spreadsheets do not write; {SAVE_AGAIN}")


class XmlPart:
    """Readers claim the texts and attributes whose meaning they know. The sweep takes the rest."""

    def __init__(self, name: str, content: bytes, builder: ColumnBuilder, max_depth: int) -> None:
        self.name = name
        declared = _DECLARED_ENCODING.match(content)
        encoding = declared[1].decode().lower() if declared else "utf-8"
        is_wide = b"\0" in content[:4]
        self.source = decode(content, "utf-16" if is_wide else "utf-8" if encoding.startswith("utf") else encoding)
        self.text = self.source.body
        self.splicer = Splicer(self.text, builder)
        self.bulk, self.prefix = (0, 0), ""
        self.root, self.asides, _ = parse_xml(self._without_bulk(), max_depth)
        if self.bulk[1]:
            self._check_bulk()
        self.claimed: set[int] = set()  # the starts of pieces
        self.settled: set[Element] = set()  # with all that is in them
        self.edits: list[Edit] = []  # made whatever is found
        self._ties: list[tuple[int, int, list[Edit]]] = []
        self._by_name: dict[str, list[Element]] = defaultdict(list)
        pending = [self.root]
        while pending:
            self._by_name[(element := pending.pop()).local_name].append(element)
            pending += reversed(list(element.elements()))
        if self.bulk[1]:
            self.claimed.add(self.bulk[0])

    def _without_bulk(self) -> str:
        first = _FIRST_TAG.search(self.text)
        opening = BULK.search(self.text) if first and _HAS_BULK.match(self.text, first.start()) else None
        if not opening or (end := self.text.rfind(f"</{opening[1]}")) <= opening.end():
            return self.text
        self.bulk, self.prefix = (opening.end(), end), opening[2] or ""
        return self.text[: opening.end()].ljust(end) + self.text[end:]

    def _check_bulk(self) -> None:
        parser = expat.ParserCreate("utf-8")
        try:
            for start in range(0, len(self.text), 1 << 20):
                parser.Parse(self.text[start : start + (1 << 20)].encode())
            parser.Parse(b"", True)
        except expat.ExpatError:
            raise Unreadable("its cells are not well-formed XML; export it again") from None

    def find(self, *local_names: str) -> list[Element]:
        return [element for name in local_names for element in self._by_name.get(name, ())]

    def attribute(self, element: Element, local_name: str) -> list[Piece]:
        """Return the attribute's value as one piece, or none if it is missing."""
        for name, piece in element.attributes.items():
            if name.rpartition(":")[2] == local_name and not name.startswith("xmlns"):
                return [in_office(piece)]
        return []

    def get(self, element: Element | None, local_name: str) -> str:
        return self.read(self.attribute(element, local_name)) if element else ""

    def number(self, element: Element | None, local_name: str, default: int = 0) -> int:
        value = self.get(element, local_name)
        return int(value) if value.isdecimal() and len(value) < 10 else default

    def read(self, pieces: Pieces) -> str:
        return read(self.text, pieces)

    def claim(self, pieces: Pieces) -> None:
        self.claimed.update(piece.start for piece in pieces if isinstance(piece, Piece))

    def passage(self, pieces: list[Piece]) -> Passage:
        """Claim the pieces. The caller adds the stretches that are values."""
        self.claim(pieces)
        return Passage(self.text, pieces)

    def add(self, field: Field, pieces: Pieces) -> None:
        self.claim(pieces)
        self.splicer.add(field, *pieces)

    def add_date(self, pieces: list[Piece], removal: Edit) -> None:
        """Add an ISO 8601 date. Schemas allow no empty one, so `removal` is made if it must go."""
        passage = self.passage(pieces)
        start, end = (date := passage.slice(0, 10))[0].start, date[-1].end
        self.splicer.add_rewritten(DATE, passage.text[:10], lambda new: [Edit(start, end, new) if new else removal])

    def drop(self, element: Element) -> None:
        self.settled.add(element)
        self.edits.append(without(element))

    def without_attribute(self, piece: Piece) -> Edit:
        start = self.text.rindex("=", 0, piece.start)
        while self.text[start - 1].isspace():
            start -= 1
        while not self.text[start].isspace() or self.text[start + 1] == "=" or self.text[start + 1].isspace():
            start -= 1
        return Edit(start, piece.end + 1, "")

    def drop_attribute(self, piece: Piece) -> None:
        self.claimed.add(piece.start)
        self.edits.append(self.without_attribute(piece))

    def tie(self, element: Element, edits: list[Edit]) -> None:
        """Make these edits too, if anything inside the element is edited."""
        self._ties.append((element.content_start, element.content_end, edits))

    def write(self, edits: Edits, more: Iterable[Edit] = ()) -> tuple[bytes, Reversal]:
        raw = sorted([*self.splicer.raw_edits(edits), *self.edits, *more])
        tied = [
            edit
            for start, end, own in self._ties
            if bisect.bisect_left(raw, (start,)) < bisect.bisect_left(raw, (end,))
            for edit in own
        ]
        body, reversal = splice(self.text, list(_merged(sorted(raw + tied))), self.source.encoding, self.name)
        return self.source.encode(body), reversal


def _merged(edits: list[Edit]) -> Iterator[Edit]:
    """A text may be read in two ways, or lie in an element that goes. Of overlapping edits the widest speaks."""
    if not edits:
        return
    last = edits[0]
    for edit in edits:
        if edit.start >= last.end and edit != last:
            yield last
            last = edit
        elif edit.end > last.end or edit[:2] == last[:2]:
            last = edit if edit.start == last.start else last._replace(end=edit.end)
    yield last


def without(element: Element) -> Edit:
    return Edit(element.start, element.end, "")


def content(element: Element | None) -> list[Piece]:
    return [in_office(child) for child in element.children if isinstance(child, Piece)] if element else []


def children(element: Element | None, *local_names: str) -> list[Element]:
    return [child for child in element.elements() if child.local_name in local_names] if element else []


def child(element: Element | None, *path: str) -> Element | None:
    for local_name in path:
        element = next(iter(children(element, local_name)), None)
    return element


def within(element: Element, *local_names: str) -> list[Element]:
    return [inner for inner in element.descendants() if inner.local_name in local_names]
