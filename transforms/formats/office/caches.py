"""Charts and pivot tables keep copies of cells. Each copy goes under its cell's field, so that the two agree."""

import re
from collections.abc import Callable, Iterator

from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.office.cell_scan import Area, read_area
from medveil.transforms.formats.office.formulas import COPY, Formulas
from medveil.transforms.formats.office.numbers import DATED, NUMBER, PLAIN, Numbers, look_of
from medveil.transforms.formats.office.part import (
    ATTRIBUTES,
    DATE,
    ISO_DATE,
    XmlPart,
    child,
    children,
    content,
    unusual_markup,
    within,
    without,
)
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING
from medveil.transforms.formats.office.sheet import Cell, Sheet, add_stored_number
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

# Finds the cells that a reference such as Sheet1!$A$2:$A$9 means.
Resolve = Callable[[str], tuple[Sheet, Area] | None]

_SERIES_DATA = ("numRef", "strRef", "multiLvlStrRef", "numLit", "strLit", "strDim", "numDim", "datalabelsRange")
_A_DATE = Cell(DATE, "", DATED)
_TYPE_FLAGS = (
    "containsSemiMixedTypes",
    "containsString",
    "containsNumber",
    "containsInteger",
    "containsDate",
    "containsNonDate",
)
_BOUNDS = ("minValue", "maxValue")


def read_chart(part: XmlPart, resolve: Resolve, numbers: Numbers) -> None:
    for data in part.find(*_SERIES_DATA):
        source = resolve(part.read(content(child(data, "f"))))
        codes = [part.read(content(code)) for code in within(data, "formatCode")]
        codes += [part.get(level, "formatCode") for level in children(data, "lvl")]
        # Without its cell, a number is a measurement, and the sum of a column is no key.
        unknown = Cell(Field(form=Form.CELL, position=-1, name="value"), "", look_of(next(iter(codes), "")))
        typical = source and source[0].typical_cell(source[1])
        for level, points in enumerate(_levels(data)):
            for point in points:
                pieces = content(child(point, "v") or point)
                like = (source and _cell_of(*source, part.number(point, "idx"), level)) or typical
                if like is None and not NUMBER.fullmatch(part.read(pieces)):
                    part.add(COPY, pieces)
                elif like and like.field.form is Form.CELL and data.local_name != "numRef":
                    part.add(like.field, pieces)
                else:
                    add_stored_number(part, pieces, like or unknown, numbers, without(point))
    for axis in part.find("dateAx", "valAx"):
        if axis.local_name == "dateAx" or look_of(part.get(child(axis, "numFmt"), "formatCode")) == DATED:
            for bound in within(axis, "min", "max"):
                add_stored_number(part, part.attribute(bound, "val"), _A_DATE, numbers, without(bound))


def _levels(data: Element) -> list[list[Element]]:
    return [children(level, "pt") for level in within(data, "lvl")] or [within(data, "pt")]


def _cell_of(sheet: Sheet, area: Area, index: int, level: int) -> Cell | None:
    if area.top == area.bottom:
        return sheet.cell(area.top, area.left + index)
    return sheet.cell(area.top + index, area.right - level)


def read_pivot_source(part: XmlPart, formulas: Formulas) -> None:
    """A pivot chart names its table as [Book.xlsx]Sheet!Table, without quotes."""
    for source in part.find("pivotSource"):
        passage = part.passage(content(child(source, "name")))
        if match := re.fullmatch(r"(\[[^\]]*\])?([^!]+)!(.*)", passage.text, re.S):
            part.add(Field(form=Form.PATH), passage.slice(*match.span(1)))
            formulas.sheets.add(part, passage.slice(*match.span(2)))
            part.add(COPY, passage.slice(*match.span(3)))
        else:
            part.add(COPY, passage.slice(0, len(passage.text)))


class PivotCache:
    def __init__(self, definition: XmlPart, resolve: Resolve, numbers: Numbers, is_personal: bool) -> None:
        self._numbers = numbers
        origin = next(iter(definition.find("worksheetSource")), None)
        sheet, cells = definition.get(origin, "sheet"), definition.get(origin, "ref")
        source = resolve(f"{sheet}!{cells}" if cells else definition.get(origin, "name"))
        self._columns: list[Cell] = []
        for number, column in enumerate(definition.find("cacheField")):
            name = definition.get(column, "name")
            like = Cell(Field(name, Form.CELL, beside_person=is_personal, position=number), "", PLAIN)
            if source:
                left = source[1].left + number
                found = source[0].typical_cell(source[1]._replace(top=source[1].top + 1, left=left, right=left))
                like = found if found and found.field.name == name.strip() else like
            definition.add(COPY, definition.attribute(column, "name"))
            self._read_items(definition, column, like)
            if definition.get(column, "databaseField") not in ("0", "false"):
                self._columns.append(like)
        for piece in definition.attribute(definition.root, "refreshedDate"):
            add_stored_number(definition, [piece], _A_DATE, Numbers(), definition.without_attribute(piece))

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


def mark_pivot_labels(table: XmlPart, sheet: Sheet) -> None:
    """The cells that label a pivot table's rows and columns repeat the source's, under headers that say nothing."""
    for location in table.find("location"):
        if area := read_area(table.get(location, "ref")):
            sheet.mark_copies(area._replace(right=area.left + table.number(location, "firstDataCol") - 1))
            sheet.mark_copies(
                area._replace(top=max(0, area.top - 20), bottom=area.top + table.number(location, "firstDataRow") - 1)
            )
