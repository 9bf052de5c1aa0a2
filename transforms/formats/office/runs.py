"""The text of a paragraph, across its runs, in Word's markup and in that of drawings and comments."""

from dataclasses import dataclass, field

from medveil.schemas.segments import Edit
from medveil.transforms.formats.office.part import XmlPart, child, content, within
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

_STANDS_FOR = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Properties hold no text, and what the others hold is no part of the sentence around them.
_APART = frozenset({"pPr", "rPr", "sdtPr", "txbxContent", "drawing", "pict", "object", "rt", "rPh"})
_DELETED, _INSERTED = ("del", "moveFrom"), ("ins", "moveTo")


@dataclass
class Readings:
    """A text as it stands, and as it stood before its tracked changes. An identifier may be whole in only one."""

    current: list[Piece | str] = field(default_factory=list)
    former: list[Piece | str] = field(default_factory=list)

    def append(self, piece: Piece | str, is_current: bool = True, is_former: bool = True) -> None:
        if is_current:
            self.current.append(piece)
        if is_former or not is_current:  # what was inserted and then deleted is still in the file
            self.former.append(piece)

    def extend(self, other: "Readings") -> None:
        if self.current or self.former:
            self.append("\n")
        self.current += other.current
        self.former += other.former

    def distinct(self) -> list[list[Piece | str]]:
        return [self.current] if self.current == self.former else [self.current, self.former]


def read_runs(part: XmlPart, paragraph: Element) -> Readings:
    readings = Readings()

    def visit(element: Element, is_current: bool, is_former: bool) -> None:
        for inner in element.elements():
            name = inner.local_name
            if name in ("t", "delText"):
                for piece in content(inner):
                    readings.append(piece, is_current and name == "t", is_former)
                keep_spaces(part, inner)
            elif name in _STANDS_FOR:
                readings.append(_STANDS_FOR[name], is_current, is_former)
            elif name not in _APART:
                visit(inner, is_current and name not in _DELETED, is_former and name not in _INSERTED)
            if name == "ruby" and (base := child(inner, "rubyBase")) and (guide := child(inner, "rt")):
                # A phonetic guide spells out the name below it.
                part.tie(base, [Edit(text.content_start, text.content_end, "") for text in within(guide, "t")])

    visit(paragraph, True, True)
    return readings


def keep_spaces(part: XmlPart, text: Element) -> None:
    """An edit may leave a space at the edge of a run, where Word ignores it unless told otherwise."""
    is_at_risk = text.name.startswith("w:") and "xml:space" not in text.attributes
    if is_at_risk and part.text.find(" ", text.content_start, text.content_end) >= 0:
        part.tie(text, [Edit(text.content_start - 1, text.content_start - 1, ' xml:space="preserve"')])
