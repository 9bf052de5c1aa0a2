"""Names that other places refer to: of sheets, ranges, table columns and bookmarks. They must stay legal and apart."""

import re
from collections.abc import Callable

from medveil.schemas.segments import Edit, Edits, Field, Form, apply_edits
from medveil.transforms.formats.office.part import XmlPart
from medveil.transforms.formats.splicing import ColumnBuilder, Piece

_NAME = Field(form=Form.PATH)


def legal_sheet_name(name: str) -> str:
    return re.sub(r"[\\/?*:]", "_", name.replace("[", "(").replace("]", ")")).strip("'")


def legal_identifier(name: str) -> str:
    name = re.sub(r"\W", "_", name)
    return f"_{name}" if re.match(r"\d|[A-Za-z]{1,3}\d+$", name) else name


class Names:
    """Names of one sort, in which case makes no difference."""

    def __init__(self, builder: ColumnBuilder, legal: Callable[[str], str], longest: int, sort: int) -> None:
        self._builder, self._legal, self._longest = builder, legal, longest
        self._field = _NAME._replace(position=sort)
        self._places: dict[str, tuple[int, int]] = {}
        self._new: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._places

    def declare(self, name: str, field: Field | None = None) -> tuple[Field, str]:
        """Return the field and the spelling under which the name was first met."""
        if name not in self:
            self._places[name.casefold()] = self._builder.add(field or self._field, name)
        number, index = self._places[name.casefold()]
        return self._builder.columns[number].field, self._builder.columns[number].values[index]

    def add(self, part: XmlPart, pieces: list[Piece], name: str = "", spell: Callable[[str], str] = str) -> None:
        """Add a place that holds the name, spelt as `spell` does it."""
        name = name or part.read(pieces)
        if name:
            part.claim(pieces)
            start, end, escape = pieces[0].start, pieces[0].end, pieces[0].escaping.escape
            rest = [Edit(piece.start, piece.end, "") for piece in pieces[1:]]
            part.splicer.add_rewritten(*self.declare(name), lambda new: [Edit(start, end, escape(spell(new))), *rest])

    def new(self, name: str) -> str:
        return self._new.get(name.casefold(), name)

    def settle(self, edits: Edits) -> None:
        """Change the names' edits so that they give legal names, and no two the same."""
        self._new = {}
        taken = {key for key, (number, index) in self._places.items() if index not in edits[number]}
        copies: dict[str, int] = {}
        for key, (number, index) in self._places.items():
            if key in taken and index not in edits[number]:
                continue
            old = self._builder.columns[number].values[index]
            wanted = new = self._legal(apply_edits(old, edits[number][index])[: self._longest]) or "_"
            while new.casefold() in taken:
                copies[wanted] = copies.get(wanted, 1) + 1
                mark = f"_{copies[wanted]}"
                new = wanted[: self._longest - len(mark)] + mark
            taken.add(new.casefold())
            self._new[key], edits[number][index] = new, [Edit(0, len(old), new)]
