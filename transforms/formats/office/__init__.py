"""Workbooks and Word documents."""

from medveil.transforms.formats.base import Format
from medveil.transforms.formats.office.formats import Docx, TextAsXls, Xls, Xlsx

OFFICE_FORMATS: list[Format] = [Xlsx(), Docx(), Xls(), TextAsXls()]
