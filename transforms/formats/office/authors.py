"""Who made a file, where and when: its properties, and the authors of its comments and changes."""

import re

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.office.links import LOCATION, add_link
from medveil.transforms.formats.office.part import ISO_DATE, TEXT, XmlPart, content, without
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

_AUTHOR = Field("author", Form.CELL, kind=Kind.STAFF)
_ACCOUNT = Field("account", Form.CELL, kind=Kind.CODE)
_COMPANY = Field("company", Form.CELL, kind=Kind.ORG)
_INITIALS = Field("initials", Form.CELL, kind=Kind.BLANK)
# What programs and new computers put there. As names, these would be replaced in every text of the batch.
_NOBODY = re.compile(
    r"(?i)admin(?:istrator)?|authors?|user|owner|unknown(?: author)?|none|guest|root|system|pc|lenovo|dell|hp|asus"
    r"|(?:microsoft(?: office)?|windows|office|wps)(?: ?(?:user|用户))?|作者|用户|微软用户|微软中国|管理员|未知作者"
    r"|openpyxl|python-docx|apache poi|sheetjs|phpspreadsheet|tc=\{[\dA-F-]+\}"
)
# WPS Office notes the computer and the account under these names.
_TRACKERS = ("commondata", "KSOTemplateDocerSaveRecord", "ICV")

_ELEMENTS = {
    **dict.fromkeys(("creator", "lastModifiedBy", "Manager", "author"), _AUTHOR),
    "Company": _COMPANY,
    "HyperlinkBase": LOCATION,
}
_ATTRIBUTES = {
    **dict.fromkeys(("author", "refreshedBy", "userName"), _AUTHOR),
    **dict.fromkeys(("userId", "ed"), _ACCOUNT),
    **dict.fromkeys(("connection", "localConnection", "sourceFile", "odcFile", "destinationFile"), LOCATION),
    "initials": _INITIALS,
}


def field_of_attribute(element_name: str, attribute_name: str) -> Field | None:
    if (element_name, attribute_name) in (("person", "displayName"), ("scenario", "user")):
        return _AUTHOR
    if (element_name, attribute_name) in (("connectString", "val"), ("udl", "val"), ("webPr", "url")):
        return LOCATION
    return _ATTRIBUTES.get(attribute_name)


def add_unless_nobody(part: XmlPart, field: Field, pieces: list[Piece]) -> None:
    if _NOBODY.fullmatch(part.read(pieces).strip()):
        part.claim(pieces)
    else:
        part.add(field, pieces)


def read_properties(part: XmlPart) -> None:
    for name, field in _ELEMENTS.items():
        for element in part.find(name):
            add_unless_nobody(part, field, content(element))
    # The recipient knows the day of the export, so these dates, shifted, would give the offset away.
    for element in part.find("created", "modified", "lastPrinted"):
        part.drop(element)
    for element in part.find("Template"):
        if part.read(content(element)) in ("Normal", "Normal.dot", "Normal.dotm"):
            part.settled.add(element)
        else:
            add_link(part, content(element))
    for element in part.find("absPath", "HLinks", "DigSig"):  # the folder that it was saved in, and copies of links
        part.drop(element)
    for element in part.find("property", "docVar"):
        if part.get(element, "name") in _TRACKERS:
            part.drop(element)
    if part.root.local_name == "Properties":
        _read_custom_properties(part)


def _read_custom_properties(part: XmlPart) -> None:
    for entry in (entry for entry in part.find("property") if entry not in part.settled):
        name = part.get(entry, "name")
        for value in entry.elements():
            pieces = content(value)
            if value.local_name in ("blob", "oblob", "stream", "ostream", "storage", "ostorage", "cf"):
                part.drop(entry)
            elif ISO_DATE.match(part.read(pieces)):
                part.add_date(pieces, without(entry))
            elif value.local_name in ("lpwstr", "lpstr", "bstr"):
                part.add(Field(name, Form.CELL) if name else TEXT, pieces)
            elif part.read(pieces).isdecimal():
                _add_number(part, Field(name, Form.NUMBER), value)


def _add_number(part: XmlPart, field: Field, value: Element) -> None:
    """Its type may be too narrow for a pseudonym, so it becomes a string."""
    tag = value.name.removesuffix(value.local_name) + "lpwstr"
    part.settled.add(value)
    part.splicer.add_rewritten(
        field,
        part.read(content(value)),
        lambda new: [Edit(value.start, value.end, f"<{tag}>{OFFICE_ESCAPING.escape(new)}</{tag}>")],
    )
