"""Turn an old .xls workbook into an .xlsx, which is then cleaned like any other."""

import copy
import io
import zipfile
from datetime import datetime
from typing import Any

import openpyxl
import xlrd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.office.names import legal_sheet_name
from medveil.transforms.formats.office.numbers import DATED, look_of
from medveil.transforms.formats.office.package import ENCRYPTED

# In the order in which .xls numbers them.
_STATES: tuple[Any, ...] = ("visible", "hidden", "veryHidden")
_ACROSS: tuple[Any, ...] = (None, "left", "center", "right", "fill", "justify", "centerContinuous", "distributed")
_DOWN: tuple[Any, ...] = ("top", "center", None, "justify", "distributed", None, None, None)
_LINES: tuple[Any, ...] = (None, "thin", "medium", "dashed", "dotted", "thick", "double", "hair")
_NO_DATE = datetime(1970, 1, 1)  # a placeholder, which no shift moves


def convert(content: bytes) -> bytes:
    try:
        # xlrd's warnings quote the file, so they are caught and thrown away.
        old = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except Exception as error:
        if "encrypted" in str(error):
            raise Unreadable(ENCRYPTED) from None
        raise Unreadable("it is damaged, or not an Excel workbook; open it in Excel and save it as .xlsx") from None
    new = openpyxl.Workbook()
    new.remove(new.worksheets[0])
    new.properties.creator, new.properties.created, new.properties.modified = None, _NO_DATE, _NO_DATE
    if old.datemode:
        new.epoch = CALENDAR_MAC_1904
    styles = _Styles(old)
    for sheet in old.sheets():
        _copy_sheet(sheet, new.create_sheet(legal_sheet_name(sheet.name)), styles)
    buffer = io.BytesIO()
    ExcelWriter(new, zipfile.ZipFile(buffer, "w")).save()  # Workbook.save would stamp it with the time
    return buffer.getvalue()


class _Styles:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._known: dict[int, Any] = {}

    def apply(self, cell: Any, index: int) -> None:
        if index in self._known:
            cell._style = copy.copy(self._known[index])  # setting its five parts anew takes twenty times as long
            return
        style = self._book.xf_list[index]
        font, place, border = self._book.font_list[style.font_index], style.alignment, style.border
        code = self._book.format_map[style.format_key].format_str if style.format_key in self._book.format_map else None
        # East Asian built-in dates come without a code.
        cell.number_format = code or ("yyyy-mm-dd" if look_of("", style.format_key) == DATED else "General")
        cell.font = Font(
            font.name,
            font.height / 20,
            b=font.weight > 500,
            i=bool(font.italic),
            u="single" if font.underline_type else None,
            strike=bool(font.struck_out),
            color=self._colour(font.colour_index),
        )
        cell.alignment = Alignment(
            _ACROSS[place.hor_align], _DOWN[place.vert_align], wrap_text=bool(place.text_wrapped)
        )
        lines = (getattr(border, f"{side}_line_style") for side in ("left", "right", "top", "bottom"))
        left, right, top, bottom = (Side(_LINES[line] if line < len(_LINES) else "medium") for line in lines)
        cell.border = Border(left=left, right=right, top=top, bottom=bottom)
        if style.background.fill_pattern and (colour := self._colour(style.background.pattern_colour_index)):
            cell.fill = PatternFill("solid", colour)
        self._known[index] = copy.copy(cell._style)

    def _colour(self, index: int) -> str | None:
        rgb = self._book.colour_map.get(index)
        return f"FF{bytes(rgb).hex().upper()}" if rgb else None


def _copy_sheet(old: Any, new: Worksheet, styles: _Styles) -> None:
    new.sheet_state = _STATES[old.visibility]
    for row in range(old.nrows):
        for column, cell in enumerate(old.row(row)):
            if cell.ctype != xlrd.XL_CELL_EMPTY:
                styles.apply(_copy_value(cell, new.cell(row + 1, column + 1)), cell.xf_index)
    for (row, column), note in old.cell_note_map.items():
        new.cell(row + 1, column + 1).comment = Comment(_printable(note.text), _printable(note.author))
    for link in old.hyperlink_list:
        if link.type == "url":
            new.cell(link.frowx + 1, link.fcolx + 1).hyperlink = _printable(link.url_or_path)
    for top, bottom, left, right in old.merged_cells:
        # merge_cells would also empty the cells that the merge covers.
        new.merged_cells.add(f"{get_column_letter(left + 1)}{top + 1}:{get_column_letter(right)}{bottom}")
    for column, info in old.colinfo_map.items():
        dimension = new.column_dimensions[get_column_letter(column + 1)]
        dimension.width, dimension.hidden = info.width / 256, bool(info.hidden)
    for row, info in old.rowinfo_map.items():
        if info.hidden or info.height_mismatch:
            new.row_dimensions[row + 1].height, new.row_dimensions[row + 1].hidden = info.height / 20, bool(info.hidden)


def _copy_value(old: Any, new: Any) -> Any:
    if old.ctype == xlrd.XL_CELL_TEXT:
        new.value = _printable(old.value)
        new.data_type = "s"  # even if it starts with "="
    elif old.ctype == xlrd.XL_CELL_BOOLEAN:
        new.value = bool(old.value)
    elif old.ctype == xlrd.XL_CELL_ERROR:
        new.value = xlrd.error_text_from_code.get(old.value, "#N/A")
    elif old.ctype != xlrd.XL_CELL_BLANK:
        new.value = old.value
    return new


def _printable(text: str) -> str:
    return ILLEGAL_CHARACTERS_RE.sub(" ", text)
