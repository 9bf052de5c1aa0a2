"""What a sheet says about its cells: filters, tables, validations, links, and its headers and footers."""

import re
from datetime import date

from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.office.cell_scan import read_area
from medveil.transforms.formats.office.cell_values import Book
from medveil.transforms.formats.office.copies import COPY
from medveil.transforms.formats.office.formulas import Formulas
from medveil.transforms.formats.office.numbers import DATED, NUMBER
from medveil.transforms.formats.office.part import DATE, TEXT, XmlPart, content, within, without
from medveil.transforms.formats.office.sheet import Cell, Sheet, add_stored_number
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

_MARGINS = ("oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter")
_MARGIN_CODE = re.compile(r'&(?:"[^"]{0,200}"|K[0-9A-Fa-f+-]{6}|\d{1,3}|[^&])')
_STYLE_CODES = frozenset('"K0123456789BIUESXY')
_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula", "definedName")
_LINKED_CELLS = ("FmlaLink", "FmlaRange", "FmlaMacro", "FmlaTxbx", "FmlaPict")
_FORMULA_ATTRIBUTES = {
    "hyperlink": ("location",),
    "cfvo": ("val",),
    "definedName": ("refersTo",),
    "cacheField": ("formula",),
    "calculatedItem": ("formula",),
    "formControlPr": ("fmlaLink", "fmlaRange", "fmlaTxbx", "fmlaGroup"),
    "sp": ("textlink", "macro"),
}


def read_table_names(table: XmlPart, sheet: Sheet, formulas: Formulas) -> None:
    """Excel takes a table for damaged unless its columns are named as its header cells are."""
    for attribute in ("name", "displayName"):
        formulas.ranges.add(table, table.attribute(table.root, attribute))
    area = read_area(table.get(table.root, "ref"))
    for number, column in enumerate(table.find("tableColumn")):
        name, header = table.get(column, "name"), area and sheet.cell(area.top, area.left + number)
        field = header.field if header and header.text == name else COPY
        if name and formulas.columns.declare(name, field) != (field, name):
            table.add(field, table.attribute(column, "name"))  # another table has a column of this name
        else:
            formulas.columns.add(table, table.attribute(column, "name"))


def read_filters(part: XmlPart, sheet: Sheet, book: Book) -> None:
    for holder in part.find("autoFilter"):
        area = read_area(part.get(holder, "ref"))
        for column in within(holder, "filterColumn") if area else ():
            assert area
            left = area.left + part.number(column, "colId")
            like = sheet.typical_cell(area._replace(top=area.top + 1, left=left, right=left)) or Cell(COPY, "", 0)
            for choice in within(column, "filter", "customFilter"):
                pieces = part.attribute(choice, "val")
                if like.field.form is not Form.CELL and NUMBER.fullmatch(part.read(pieces)):
                    add_stored_number(part, pieces, like, book.numbers)
                else:
                    part.add(like.field._replace(form=Form.CELL), pieces)
            for dynamic in within(column, "dynamicFilter"):
                for attribute in ("val", "maxVal") if like.look == DATED else ():
                    add_stored_number(part, part.attribute(dynamic, attribute), like, book.numbers)
            for top in within(column, "top10"):
                add_stored_number(part, part.attribute(top, "filterVal"), like, book.numbers, without(column))
            for group in within(column, "dateGroupItem"):
                _add_date_group(part, group, without(column))


def _add_date_group(part: XmlPart, group: Element, removal: Edit) -> None:
    units = [part.attribute(group, unit) for unit in ("year", "month", "day")]
    try:
        day = date(part.number(group, "year"), part.number(group, "month", 7), part.number(group, "day", 15))
    except ValueError:
        part.edits.append(removal)
        return

    def rewrite(new: str) -> list[Edit]:
        pairs = zip(units, new.split("-"), strict=False)
        return (
            [Edit(unit[0].start, unit[0].end, str(int(count))) for unit, count in pairs if unit] if new else [removal]
        )

    part.splicer.add_rewritten(DATE, day.isoformat(), rewrite)


def read_conditions(part: XmlPart, sheet: Sheet, book: Book) -> None:
    """A validation or a conditional format may hold values of the cells that it applies to."""
    for rule in part.find("dataValidation", "conditionalFormatting"):
        cells = part.get(rule, "sqref") or "".join(part.read(content(ref)) for ref in within(rule, "sqref"))
        area = read_area(cells.partition(" ")[0])
        like = area and sheet.typical_cell(area)
        if part.get(rule, "type") == "date":
            like = Cell(DATE, "", DATED)
        field = like.field._replace(form=Form.CELL) if like and book.vocabulary.of_field(like.field) else COPY
        for formula in within(rule, *_FORMULAS):
            text = part.read(pieces := content(formula))
            if like and like.look == DATED and NUMBER.fullmatch(text):
                add_stored_number(part, pieces, like._replace(field=DATE), book.numbers)
            elif part.get(rule, "type") == "list" and re.fullmatch('"[^"]*"', text):
                _add_choices(part, pieces, field)


def _add_choices(part: XmlPart, pieces: list[Piece], field: Field) -> None:
    passage = part.passage(pieces)
    for choice in re.finditer('[^",]+', passage.text):
        part.add(field, passage.slice(*choice.span()))


def read_formulas(part: XmlPart, formulas: Formulas) -> None:
    for element in part.find(*_FORMULAS, *_LINKED_CELLS):
        if (pieces := content(element)) and pieces[0].start not in part.claimed:
            formulas.claim(part, pieces)
    for name, attributes in _FORMULA_ATTRIBUTES.items():
        for element in part.find(name):
            for attribute in attributes:
                formulas.claim(part, part.attribute(element, attribute))
    for element in part.find("worksheetSource", "rangeSet", "dataRef"):
        formulas.sheets.add(part, part.attribute(element, "sheet"))
        formulas.ranges.add(part, part.attribute(element, "name"))
    for link in part.find("hyperlink"):
        part.add(COPY, part.attribute(link, "display"))


def read_margins(part: XmlPart) -> None:
    """Headers and footers hold codes such as &C, which must neither be edited nor hide the word after them."""
    for element in part.find(*_MARGINS):
        passage, at = part.passage(content(element)), 0
        pieces: list[Piece | str] = []
        for code in _MARGIN_CODE.finditer(passage.text.replace("&&", "  ")):
            pieces += (*passage.slice(at, code.start()), "" if code[0][1] in _STYLE_CODES else "\n")
            at = code.end()
        part.add(TEXT, [*pieces, *passage.slice(at, len(passage.text))])
