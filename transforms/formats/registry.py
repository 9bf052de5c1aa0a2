"""The formats that medveil reads. The first that recognizes a document takes it."""

from typing import Any

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.base import Context, Document, Format
from medveil.transforms.formats.clinical.hl7 import Hl7
from medveil.transforms.formats.columnar.avro import Avro
from medveil.transforms.formats.columnar.parquet import Parquet
from medveil.transforms.formats.delimited import Delimited
from medveil.transforms.formats.dicom.format import Dicom
from medveil.transforms.formats.json_text import Json, JsonLines
from medveil.transforms.formats.markup.html_text import Html
from medveil.transforms.formats.markup.xml_text import Xml
from medveil.transforms.formats.office.formats import Docx, TextAsXls, Xls, Xlsx
from medveil.transforms.formats.prose import Prose
from medveil.transforms.formats.scans.formats import PAGED
from medveil.transforms.formats.wrapped.layer import unwrap

RECOGNIZED: list[Format] = [
    Dicom(),
    Hl7(),
    Prose(),
    Delimited(),
    Json(),
    JsonLines(),
    Html(),
    Xml(),
    Xlsx(),
    Xls(),
    TextAsXls(),
    Docx(),
    *PAGED,
    Parquet(),
    Avro(),
]
FORMATS: list[Format] = [*RECOGNIZED, *(known.in_units for known in RECOGNIZED if known.in_units)]


def find_format(name: str, head: bytes) -> Format:
    for candidate in RECOGNIZED:
        if candidate.recognizes(name, head):
            return candidate
    known = ", ".join(dict.fromkeys(candidate.suffixes[0][1:] for candidate in RECOGNIZED))
    raise Unreadable(f"its format cannot be checked; convert it to one of {known}, or leave it out")


def is_always_split(name: str) -> bool:
    return any(known.is_always_split and known.recognizes(name, b"") for known in RECOGNIZED)


def read_with(chosen: Format, content: bytes, context: Context, layout: Any = None) -> Document:
    """Every reading of a document goes through here."""
    return unwrap(chosen.read(content, context, layout), context)
