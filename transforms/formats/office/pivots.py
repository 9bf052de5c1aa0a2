"""Pivot tables keep a copy of their source, and show its values again. Both go by the source's fields."""

import re
from collections.abc import Callable, Iterator

from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.office.cell_scan import Area, read_area
from medveil.transforms.formats.office.charts import A_DATE, Resolve
from medveil.transforms.formats.office.copies import COPY
from medveil.transforms.formats.office.numbers import PLAIN, Numbers
from medveil.transforms.formats.office.part import (
    ATTRIBUTES,
    ISO_DATE,
    XmlPart,
    children,
    unusual_markup,
)
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING
from medveil.transforms.formats.office.sheet import Cell, PivotArea, add_stored_number
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

_TYPE_FLAGS = (
    "containsSemiMixedTypes",
    "containsString",
    "containsNumber",
    "containsInteger",
    "containsDate",
    "containsNonDate",
)
_BOUNDS = ("minValue", "maxValue")


class PivotCache:
    def __init__(self, definition: XmlPart, resolve: Resolve, numbers: Numbers, is_personal: bool) -> None:
        self._numbers = numbers
        origin = next(iter(definition.find("worksheetSource")), None)
        sheet, cells = definition.get(origin, "sheet"), definition.get(origin, "ref")
        source = resolve(f"{sheet}!{cells}" if cells else definition.get(origin, "name"))
        self._columns: list[Cell] = []  # those that the records hold
        self._fields: list[Field] = []
        for number, column in enumerate(definition.find("cacheField")):
            name = definition.get(column, "name")
            like = Cell(Field(name, Form.CELL, beside_person=is_personal, position=number), "", PLAIN)
            if source:
                left = source[1].left + number
                found = source[0].typical_cell(source[1]._replace(top=source[1].top + 1, left=left, right=left))
                like = found if found and found.field.name == name.strip() else like
            definition.add(COPY, definition.attribute(column, "name"))
            self._read_items(definition, column, like)
            self._fields.append(like.field._replace(form=Form.CELL))
            if definition.get(column, "databaseField") not in ("0", "false"):
                self._columns.append(like)
        for piece in definition.attribute(definition.root, "refreshedDate"):
            add_stored_number(definition, [piece], A_DATE, Numbers(), definition.without_attribute(piece))

    def label_fields(self, table: XmlPart) -> set[Field]:
        """Return the fields whose values label the rows, columns and pages of a table over this cache."""
        uses = zip(table.find("pivotField"), self._fields, strict=False)
        return {field for use, field in uses if table.get(use, "axis")}

    def _read_items(self, part: XmlPart, column: Element, like: Cell) -> None:
        for items in children(column, "sharedItems"):
            flags = [part.without_attribute(piece) for name in _TYPE_FLAGS for piece in part.attribute(items, name)]
            bounds = [piece for name in _BOUNDS for piece in part.attribute(items, name)]
            removals = [part.without_attribute(bound) for bound in bounds]
            for piece in bounds:  # pseudonyms have another order, so a bound that is one says nothing
                form, text = self._numbers.show(part.read([piece]), like.look)
                part.claim([piece])
                part.splicer.add_rewritten(like.field._replace(form=form), text, _always(removals))
            for item in children(items, "s", "n", "d"):
                for piece in part.attribute(item, "v"):
                    self._add_item(part, item.start + len(item.name), piece, like, flags)

    def _add_item(self, part: XmlPart, letter: int, value: Piece, like: Cell, flags: list[Edit]) -> None:
        """`letter` is where the item's tag says its type, which changes if the replacement is of another."""
        kind, stored = part.text[letter], part.read([value])
        if kind == "s":
            part.splicer.add(like.field._replace(form=Form.CELL), value)
        else:
            is_iso = bool(ISO_DATE.match(stored))
            form, text = (Form.DATE, stored[:10]) if is_iso else self._numbers.show(stored, like.look)

            def rewrite(new: str) -> Iterator[Edit]:
                number = new and new + stored[10:] if is_iso else self._numbers.store(stored, form, new)
                yield Edit(value.start, value.end, number or OFFICE_ESCAPING.escape(new))
                if not number:
                    yield from (Edit(letter, letter + 1, "s"), *flags)

            part.splicer.add_rewritten(like.field._replace(form=form), text, rewrite)
        if not part.bulk[1]:
            part.claim([value])

    def read_records(self, part: XmlPart) -> None:
        p = re.escape(part.prefix)
        token = re.compile(
            rf"""<{p}(?P<kind>[sndxmbe])(?:\s+v="(?P<value>[^"]*+)")?(?:\s+[ufb]="\w{{1,5}}")*\s*/>"""
            rf"|(?P<record></?{p}r(?=[\s/>]){ATTRIBUTES}/?>)|\S"
        )
        number = 0
        for match in token.finditer(part.text, *part.bulk):
            if match["record"]:
                number = 0
            elif not match["kind"] or number >= len(self._columns):
                raise unusual_markup()
            else:
                if match["kind"] in "snd" and match["value"]:
                    value = Piece(*match.span("value"), OFFICE_ESCAPING)
                    self._add_item(part, match.start("kind"), value, self._columns[number], [])
                number += 1


def _always(edits: list[Edit]) -> Callable[[str], list[Edit]]:
    return lambda _: edits


def pivot_areas(table: XmlPart) -> Iterator[PivotArea]:
    for location in table.find("location"):
        if whole := read_area(table.get(location, "ref")):
            top, left = table.number(location, "firstDataRow"), table.number(location, "firstDataCol")
            pages = table.number(location, "rowPageCount")
            yield PivotArea(
                whole,
                whole._replace(top=whole.top + top, left=whole.left + left),
                Area(
                    whole.top - 1 - pages,
                    whole.left,
                    whole.top - 2,
                    whole.left + 3 * table.number(location, "colPageCount", 1) - 2,
                ),
            )
