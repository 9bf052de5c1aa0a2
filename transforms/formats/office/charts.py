"""A chart keeps copies of its cells. Each copy goes under its cell's field, so that the two agree."""

import re
from collections.abc import Callable

from medveil.schemas.segments import Field, Form
from medveil.transforms.formats.office.cell_scan import Area
from medveil.transforms.formats.office.copies import COPY
from medveil.transforms.formats.office.formulas import Formulas
from medveil.transforms.formats.office.numbers import DATED, NUMBER, Numbers, look_of
from medveil.transforms.formats.office.part import (
    DATE,
    XmlPart,
    child,
    children,
    content,
    within,
    without,
)
from medveil.transforms.formats.office.sheet import Cell, Sheet, add_stored_number
from medveil.transforms.formats.xml_tree import Element

# Finds the cells that a reference such as Sheet1!$A$2:$A$9 means.
Resolve = Callable[[str], tuple[Sheet, Area] | None]

_SERIES_DATA = ("numRef", "strRef", "multiLvlStrRef", "numLit", "strLit", "strDim", "numDim", "datalabelsRange")
A_DATE = Cell(DATE, "", DATED)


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
                add_stored_number(part, part.attribute(bound, "val"), A_DATE, numbers, without(bound))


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
