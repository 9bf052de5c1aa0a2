"""Parse XML into a tree that remembers where each text and attribute stands."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.splicing import Escaping, Piece

_TOKEN = re.compile(
    r"""<!--(?P<comment>.*?)-->|<!\[CDATA\[(?P<cdata>.*?)\]\]>|<\?(?P<instruction>.*?)\?>"""
    r"""|<!DOCTYPE(?P<doctype>(?:[^\[>"']++|"[^"]*+"|'[^']*+')*+(?:\[.*?\]\s*)?)>|</(?P<closing>[^>]*+)>"""
    r"""|<(?P<name>[^\s/>]++)(?P<attributes>(?:[^>"']++|"[^"]*+"|'[^']*+')*+)>|(?P<text>[^<]++)""",
    re.S,
)
_ATTRIBUTE = re.compile(r"""\s*+([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
XML_ESCAPING = Escaping(re.compile(r"&#?\w+;"), html.unescape, html.escape)
IN_CDATA = Escaping(escape=lambda new: new.replace("]]>", "]]]]><![CDATA[>"))
IN_COMMENT = Escaping(escape=lambda new: re.sub("-(?=-)", "- ", new).replace(">", "&gt;"))


@dataclass(slots=True, eq=False)
class Element:
    name: str  # with its prefix
    local_name: str
    start: int  # of the opening tag
    content_start: int
    content_end: int
    end: int  # of the closing tag
    attributes: dict[str, Piece]
    children: list["Element | Piece"] = field(default_factory=list)

    def elements(self) -> Iterator["Element"]:
        return (child for child in self.children if isinstance(child, Element))

    @property
    def is_bare(self) -> bool:
        """It has no attribute, and at most one piece of text in it."""
        return (
            not self.attributes
            and len(self.children) < 2
            and not (self.children and isinstance(self.children[0], Element))
        )

    def descendants(self) -> Iterator["Element"]:
        for child in self.elements():
            yield child
            yield from child.descendants()


class XmlTree(NamedTuple):
    root: Element
    asides: list[Piece]  # comments, processing instructions and the doctype, which may hold anything
    skeleton: int  # equal, within one process, for texts with the same elements and attribute names


def parse_xml(text: str, max_depth: int) -> XmlTree:
    validate(text)
    stack = [Element("", "", 0, 0, 0, 0, {})]
    asides, skeleton = [], []
    for token in _TOKEN.finditer(text):
        group = token.lastgroup or ""
        if group == "attributes":
            name, (start, end) = token["name"], token.span()
            attributes = _attributes(text, *token.span(group))
            element = Element(name, name.rpartition(":")[2], start, end, end, end, attributes)
            stack[-1].children.append(element)
            skeleton.append((len(stack), name, *attributes))
            if not token[group].endswith("/"):
                stack.append(element)
            if len(stack) > max_depth + 1:
                raise Unreadable(f"it is nested more than {max_depth} levels deep (nesting_levels under [limits])")
        elif group == "closing":
            element = stack.pop()
            element.content_end, element.end = token.span()
        elif group in ("text", "cdata"):
            stack[-1].children.append(Piece(*token.span(group), XML_ESCAPING if group == "text" else IN_CDATA))
        else:
            asides.append(Piece(*token.span(group), IN_COMMENT))
    return XmlTree(next(stack[0].elements()), asides, hash(tuple(skeleton)))


def _attributes(text: str, at: int, end: int) -> dict[str, Piece]:
    attributes = {}
    while match := _ATTRIBUTE.match(text, at, end):
        attributes[match[1]], at = Piece(*match.span(match.lastindex or 0), XML_ESCAPING), match.end()
    return attributes


def validate(text: str) -> None:
    def refuse_entities(*_: object) -> None:
        raise Unreadable("it declares entities, which medveil does not expand; export it without a DTD")

    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.Parse(text.lstrip().encode(), True)
    except expat.ExpatError as error:
        raise Unreadable(
            f"it is not well-formed XML ({expat.ErrorString(error.code)}, at line {error.lineno}); export it again"
        ) from None
