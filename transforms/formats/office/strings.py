"""A workbook's strings: styled in runs, with phonetic guides, and shared between cells."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.schemas.segments import Edit, apply_edits
from medveil.transforms.formats.office.package import SAVE_AGAIN
from medveil.transforms.formats.office.part import ATTRIBUTES, TEXT, XmlPart, children, unusual_markup
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING, in_office, locate
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element, parse_xml


class RichText(NamedTuple):
    pieces: list[Piece]
    guides: tuple[tuple[Edit, list[Piece]], ...] = ()  # how to remove each phonetic guide, and what it says

    def add_guides(self, part: XmlPart) -> None:
        for _, pieces in self.guides:
            part.splicer.add(TEXT, *pieces)

    def raw_edits(self, raw: str, edits: list[Edit]) -> list[Edit]:
        """The guides go, as they spell out what was replaced."""
        if not self.guides and len(self.pieces) == 1 and len(edits) == 1:
            (start, end, escaping), edit = self.pieces[0], edits[0]
            if "&" not in raw[start:end] and "_x" not in raw[start:end]:
                return [Edit(start + edit.start, start + edit.end, escaping.escape(edit.text))]
        return locate(raw, self.pieces, edits) + [removal for removal, _ in self.guides]


def parse_fragment(raw: str, start: int, end: int) -> Element:
    """Parse one cell or string that is not of the plain sort. Its offsets count from `start`."""
    root, asides, _ = parse_xml(raw[start:end], 8)
    if asides or any(raw[start + piece.start : start + piece.end].strip() for piece in _loose_text(root)):
        raise unusual_markup()
    return root


def _loose_text(element: Element) -> Iterator[Piece]:
    for inner in element.children:
        if isinstance(inner, Element):
            yield from _loose_text(inner)
        elif element.local_name not in ("t", "v", "f"):
            yield inner


def shifted_content(element: Element, offset: int) -> list[Piece]:
    return [in_office(inner, offset) for inner in element.children if isinstance(inner, Piece)]


def rich_text(element: Element, offset: int) -> RichText:
    def pieces(holders: list[Element]) -> list[Piece]:
        texts = (text for holder in holders for text in (holder, *holder.descendants()) if text.local_name == "t")
        return [piece for text in texts for piece in shifted_content(text, offset)]

    guides = children(element, "rPh")
    return RichText(
        pieces([inner for inner in element.elements() if inner.local_name != "rPh"]),
        tuple((Edit(guide.start + offset, guide.end + offset, ""), pieces([guide])) for guide in guides),
    )


class Excerpt(NamedTuple):
    """Some of a workbook's strings. Any that follow them in their table were added, and are numbered from `total`."""

    total: int
    numbers: list[int]

    def all_numbers(self) -> Iterator[int]:
        return itertools.chain(self.numbers, itertools.count(self.total))


def missing_string() -> Unreadable:
    return Unreadable(f"one of its cells refers to a string that is missing; {SAVE_AGAIN}")


class SharedStrings:
    def __init__(self, part: XmlPart, excerpt: Excerpt | None = None) -> None:
        self.part = part
        self.texts: list[str] = []
        self._used: set[int] = set()
        self._extents: list[tuple[int, int]] = []  # of a plain string's text, or of all of another
        self._rich: dict[int, RichText] = {}
        self._versions: dict[int, dict[tuple[Edit, ...], int]] = {}
        self._added: list[str] = []
        p, raw = re.escape(part.prefix), part.text
        token = re.compile(
            rf"\s*+(?:<{p}si><{p}t(?: xml:space=\"preserve\")?>([^<]*+)</{p}t></{p}si>"
            rf"|(<{p}si(?=[\s/>]){ATTRIBUTES}(?:/>|>.*?</{p}si\s*>))|(.)|\Z)",
            re.S,
        )
        for match in token.finditer(raw, *part.bulk):
            if match.lastindex == 1:
                self._extents.append(match.span(1))
                self.texts.append(OFFICE_ESCAPING.read(match[1]))
            elif match.lastindex == 2:
                rich = self._rich[len(self.texts)] = rich_text(parse_fragment(raw, *match.span(2)), match.start(2))
                self._extents.append(match.span(2))
                self.texts.append(part.read(rich.pieces))
            elif match.lastindex:
                raise unusual_markup()
        self._total = excerpt.total if excerpt else len(self.texts)
        self._indices = dict(zip(excerpt.all_numbers(), range(len(self.texts)), strict=False)) if excerpt else None

    def use(self, number: int) -> int:
        """Return the index in `texts` of the string that a cell refers to."""
        index = number if self._indices is None else self._indices.get(number, -1)
        if not 0 <= index < len(self.texts):
            raise missing_string()
        self._used.add(index)
        return index

    def empty_unused(self) -> None:
        """No header says what such a string is, and no cell would miss it."""
        for index, text in enumerate(self.texts):
            rich = self._rich.get(index)
            if index not in self._used and (text.strip() or (rich and rich.guides)):
                self.part.edits.append(self.emptying(index))
            elif rich:
                rich.add_guides(self.part)

    def emptying(self, index: int) -> Edit:
        prefix = self.part.prefix
        return Edit(*self._extents[index], f"<{prefix}si><{prefix}t/></{prefix}si>" if index in self._rich else "")

    def begin(self) -> None:
        self._versions, self._added = {}, []

    def index_for(self, index: int, edits: list[Edit]) -> int:
        """A string under two fields may need two results. The first keeps its place, and the others are added."""
        versions = self._versions.setdefault(index, {})
        if (key := tuple(edits)) not in versions:
            versions[key] = self._total + len(self._added) if versions else index
            if len(versions) > 1:
                self._added.append(self._copy(index, edits))
        return versions[key]

    def _edits_of(self, index: int, edits: list[Edit]) -> list[Edit]:
        rich = self._rich.get(index) or RichText([Piece(*self._extents[index], OFFICE_ESCAPING)])
        return rich.raw_edits(self.part.text, edits)

    def _copy(self, index: int, edits: list[Edit]) -> str:
        (start, end), prefix = self._extents[index], self.part.prefix
        moved = (Edit(first - start, last - start, text) for first, last, text in sorted(self._edits_of(index, edits)))
        copy = apply_edits(self.part.text[start:end], moved)
        if index in self._rich:
            return copy
        return f'<{prefix}si><{prefix}t xml:space="preserve">{copy}</{prefix}t></{prefix}si>'

    def raw_edits(self) -> Iterator[Edit]:
        for index, versions in self._versions.items():
            if first := next(iter(versions)):
                yield from self._edits_of(index, list(first))
        if self._added:
            yield Edit(self.part.bulk[1], self.part.bulk[1], "".join(self._added))
            for start, end, _ in self.part.attribute(self.part.root, "uniqueCount") if self._indices is None else ():
                yield Edit(start, end, str(len(self.texts) + len(self._added)))
