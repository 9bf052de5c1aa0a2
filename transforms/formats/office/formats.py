"""Office's formats. Exports often bear one suffix and hold another format, so the content has the last word."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.records import Reversal
from medveil.schemas.report import Hint
from medveil.transforms.formats.base import HEAD_BYTES, Context, Document, Format, Stretch
from medveil.transforms.formats.delimited import Delimited, TableLayout
from medveil.transforms.formats.markup.html_text import Html
from medveil.transforms.formats.markup.page_stretch import PageLayout
from medveil.transforms.formats.office.document import OfficeDocument, OpenEmbedded
from medveil.transforms.formats.office.large.format import LargeWorkbook
from medveil.transforms.formats.office.package import OLE_SIGNATURE, ZIP_SIGNATURE, Allowance, refuse_encrypted, unpack
from medveil.transforms.formats.office.restoring import revert_package
from medveil.transforms.formats.office.word import WordDocument
from medveil.transforms.formats.office.workbook import Workbook

# Word keeps an imported chunk as it came.
_EMBEDDED_TEXT = (".txt", ".htm", ".html", ".xhtml", ".csv", ".json")
_BARE_RECORDS = re.compile(rb"\x09[\x00\x02\x04\x08]")  # before Excel 5, a workbook had no container


class _Package(Format):
    restores = "values"

    def revert(self, content: bytes, reversals: list[Reversal], context: Context) -> bytes:
        revert_text = super().revert
        return revert_package(
            content, reversals, context.settings.limits, lambda part, own: revert_text(part, [own], context)
        )


class Xlsx(_Package):
    name = "xlsx"
    suffixes: tuple[str, ...] = (".xlsx", ".xltx", ".xlsm", ".xltm", ".xlsb")

    def __init__(self) -> None:
        self.in_units = LargeWorkbook(self, _opener_for)

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        refuse_encrypted(content)
        if not content.startswith(OLE_SIGNATURE) and not _BARE_RECORDS.match(content):
            return _read_package(content, context, Allowance(context.settings.limits))
        from medveil.transforms.formats.office.legacy import convert  # its libraries are slow to import

        document = _read_package(convert(content), context, Allowance(context.settings.limits))
        document.hints[Hint.CONVERTED] += 1
        return document


class Xls(Xlsx):
    name = "xls"
    suffixes = (".xls",)
    delivered_suffix = ".xlsx"

    def recognizes(self, name: str, head: bytes) -> bool:
        is_binary = head.startswith((OLE_SIGNATURE, b"PK\3\4")) or bool(_BARE_RECORDS.match(head))
        return is_binary and super().recognizes(name, head)


class TextAsXls(Format):
    """Many systems export a web page or a delimited table under this suffix, as Excel opens those too."""

    name = "xls-text"
    suffixes = (".xls",)

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        if isinstance(layout, TableLayout | PageLayout):  # a later stretch does not show what the file is
            return (Delimited() if isinstance(layout, TableLayout) else Html()).read(content, context, layout)
        return _read_as(self._true_name(content[:HEAD_BYTES], context), content, context, layout)

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        head = stream.read(HEAD_BYTES)
        stream.seek(0)
        with contextlib.suppress(Unreadable):
            found = _format_of(self._true_name(head, context), head)
            if isinstance(found, Html):
                return found.split(stream, size, context)
            if isinstance(found, Delimited) and not context.needs_rows:
                stretches = list(found.split(stream, size, context))
                if not any(self._is_stopped(stream, stretch, context) for stretch in stretches):
                    return iter(stretches)
        return super().split(stream, size, context)

    def _true_name(self, head: bytes, context: Context) -> str:
        start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
        if start.startswith(b"mime-version") or re.search(rb"<(?:\w+:)?workbook\s[^>]*office:spreadsheet", start):
            raise Unreadable("it is a web archive or a 2003 XML spreadsheet; open it in Excel and save it as .xlsx")
        return context.stem + (".html" if start.startswith(b"<") else ".csv")

    def _is_stopped(self, stream: BinaryIO, stretch: Stretch, context: Context) -> bool:
        """A stretch is held for a second table that the cutting missed. Read whole, the file is not."""
        stream.seek(stretch.start)
        return self.read(stream.read(stretch.size), context, stretch.layout).stop is not None


class Docx(_Package):
    name = "docx"
    suffixes = (".docx", ".dotx", ".docm", ".dotm", ".doc")

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        refuse_encrypted(content)
        is_old = content.startswith(OLE_SIGNATURE) or context.name.lower().endswith(".doc")
        if is_old and not content.startswith(ZIP_SIGNATURE):
            raise Unreadable(
                "the old Word format cannot be checked; save it as .docx, in Word or with "
                "`soffice --headless --convert-to docx`"
            )
        return _read_package(content, context, Allowance(context.settings.limits))


def _read_package(content: bytes, context: Context, allowance: Allowance, level: int = 1) -> OfficeDocument:
    parts = unpack(content, allowance)
    types = parts.get("[Content_Types].xml", b"")
    is_word = re.search(rb"wordprocessingml\.(?:document|template)\.main", types.replace(b"\0", b""))
    sort = WordDocument if is_word else Workbook
    return sort(parts, context, _opener_for(allowance, level))


def _opener_for(allowance: Allowance, level: int = 1) -> OpenEmbedded:
    return functools.partial(_open_embedded, allowance=allowance, level=level + 1)


def _open_embedded(content: bytes, context: Context, allowance: Allowance, level: int) -> Document | None:
    name = context.name.lower()
    try:
        if name.endswith((".xlsx", ".docx")) and level <= context.settings.limits.archive_levels:
            return _read_package(content, context, allowance, level)
        if name.endswith(_EMBEDDED_TEXT):
            return _read_as(name, content, context, None)
    except (Unreadable, Held):
        allowance.take()  # a limit that was passed stops the whole file
    return None


def _read_as(name: str, content: bytes, context: Context, layout: Any) -> Document:
    return _format_of(name, content[:HEAD_BYTES]).read(content, dataclasses.replace(context, name=name), layout)


def _format_of(name: str, head: bytes) -> Format:
    from medveil.transforms.formats.registry import find_format  # which imports this module

    return find_format(name, head)
