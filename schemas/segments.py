"""A document as the detectors see it: columns of distinct values, each column under one field."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from medveil.schemas.kinds import Kind


class Form(Enum):
    """How a value is stored, which decides what may replace it."""

    PROSE = auto()
    CELL = auto()  # a whole field: a table's cell, a JSON string, an attribute
    NUMBER = auto()  # stored as a number
    DATE = auto()  # stored as a date, shown as ISO 8601; its replacement is a whole date or empty
    PATH = auto()  # the name of one file or folder

    __hash__ = object.__hash__  # an enum's own is written in Python, and fields are hashed for every value


class Field(NamedTuple):
    """What a format knows about a place, apart from the values in it."""

    name: str = ""
    form: Form = Form.PROSE
    parent: str = ""  # the enclosing key, upper header, or name of the table
    kind: Kind | None = None  # set where the format's own standard says what the field holds
    beside_person: bool = False  # its neighbours describe a person, so a bare "name" is one
    guessed: bool = False  # the name is only a nearby cell's text, so values must look the part
    ascii_only: bool = False  # it cannot hold a Chinese prefix
    position: int = 0  # keeps apart the columns that share a name, or have none
    technical: bool = False  # a maker, a version or a standard's term, which only looks like an institution or a code
    on_page: bool = False  # an edit of it becomes a black box
    table: str = ""  # of a column or a key: see `fields.headings`


@dataclass(slots=True)
class Column:
    field: Field
    values: list[str]  # distinct
    counts: list[int]  # how often each stands in the document


class ReadText(str):
    """A value that was read off a page."""

    is_ocr = False
    unsure: frozenset[int] = frozenset()  # the places of the characters that may have been misread


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Cover(Edit):
    """An edit on a page. Its box is reported with the finding's kind, detector and confidence."""

    finding: tuple[str, str, float]


# For each column, by the index of the value: its edits, in order and not overlapping.
Edits = list[dict[int, list[Edit]]]


def apply_edits(value: str, edits: Iterable[Edit]) -> str:
    if isinstance(edits, list) and len(edits) == 1:  # as in most cells
        start, end, text = edits[0]
        return text if end - start == len(value) else value[:start] + text + value[end:]
    pieces: list[str] = []
    at = 0
    for start, end, text in edits:
        pieces += (value[at:start], text)
        at = end
    return "".join(pieces) + value[at:]
