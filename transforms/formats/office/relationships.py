"""Which part refers to which, and how a part is taken out without leaving a reference to it."""

import posixpath
from collections.abc import Container, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from medveil.transforms.formats.office.part import XmlPart
from medveil.transforms.formats.xml_tree import Element

CONTENT_TYPES = "[Content_Types].xml"
# These may not be left empty, or half of a choice, so they go as a whole.
_LISTS = frozenset({"oleObjects", "controls", "customProperties"})


class Relationship(NamedTuple):
    id: str
    type: str  # the last word of its URI
    target: str  # a part's name in lower case, as names are compared; empty for a link out of the file
    element: Element


def rels_name(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels").lower()


def read_relationships(rels: XmlPart) -> list[Relationship]:
    folder = posixpath.dirname(posixpath.dirname(rels.name))
    found = []
    for element in rels.find("Relationship"):
        path = posixpath.join("/", folder, unquote(rels.get(element, "Target")).replace("\\", "/"))
        is_external = rels.get(element, "TargetMode") == "External"
        target = "" if is_external else posixpath.normpath(path).lstrip("/").lower()
        found.append(
            Relationship(rels.get(element, "Id"), rels.get(element, "Type").rpartition("/")[2], target, element)
        )
    return found


def forget_content_types(types: XmlPart, removed: Container[str]) -> None:
    for override in types.find("Override"):
        if unquote(types.get(override, "PartName")).lstrip("/").lower() in removed:
            types.drop(override)


def forget_references(part: XmlPart, ids: Iterable[str]) -> None:
    """Take out the elements that use these relationships."""
    gone = set(ids)

    def visit(element: Element, holder: Element | None) -> None:
        holder = holder or (element if element.local_name in _LISTS else None)
        for name, piece in element.attributes.items():
            prefix, _, local_name = name.rpartition(":")
            if prefix and local_name in ("id", "embed", "link", "relid") and part.read([piece]) in gone:
                if element.local_name == "pageSetup" or element is part.root:
                    part.drop_attribute(piece)
                else:
                    part.drop(holder or element)
        for inner in element.elements():
            visit(inner, holder)

    if gone:
        visit(part.root, None)
