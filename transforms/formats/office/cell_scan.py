"""Scan a sheet's cells. There may be millions, so the plain ones are never more than a match."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from medveil.schemas.segments import Edit
from medveil.transforms.formats.office.part import ATTRIBUTES, XmlPart, unusual_markup
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING
from medveil.transforms.formats.office.strings import RichText, parse_fragment, rich_text, shifted_content
from medveil.transforms.formats.splicing import Piece

_ATTRIBUTE = re.compile(r"""\s([rst])\s*=\s*["']([^"']*)["']""")
_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})?\$?(\d{1,7})?")
_LAST_ROW, _LAST_COLUMN = 1 << 20, 1 << 14


class Area(NamedTuple):
    """Counted from 0, with the last row and column."""

    top: int
    left: int
    bottom: int
    right: int


class Body(NamedTuple):
    formula: list[Piece] | None
    value: RichText
    extent: tuple[int, int]  # of the element that holds the value


@functools.cache
def column_number(letters: str) -> int:
    return functools.reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters.upper(), 0) - 1


def read_area(reference: str) -> Area | None:
    corners = [_ADDRESS.fullmatch(corner) for corner in reference.split(":")]
    first, last = corners[0], corners[-1]
    if not (reference and first and last):
        return None
    return Area(
        int(first[2] or 1) - 1,
        column_number(first[1] or "A"),
        int(last[2] or _LAST_ROW) - 1,
        column_number(last[1]) if last[1] else _LAST_COLUMN,
    )


@functools.lru_cache(maxsize=4096)
def read_attributes(attributes: str) -> tuple[str, int, Area | None]:
    """Return a cell's type, style and address."""
    found = dict(_ATTRIBUTE.findall(attributes))
    return found.get("t", "n"), int(found.get("s") or 0), read_area(found.get("r", ""))


class CellScanner:
    def __init__(self, part: XmlPart) -> None:
        self._part, p = part, re.escape(part.prefix)
        self._token = re.compile(
            rf"""<{p}c(?=[\s/>])(?: r="(?P<letters>[A-Z]{{1,3}})(?P<digits>\d{{1,7}})")?(?P<attributes>{ATTRIBUTES})"""
            rf"(?:/>|>(?:<{p}v>(?P<plain>[^<&]*+)</{p}v>|(?P<body>.*?))</{p}c\s*>)"
            rf"|<{p}row(?=[\s/>])(?P<row>{ATTRIBUTES})/?>|</{p}row\s*>|(?P<other>\S)",
            re.S,
        )
        self._body = re.compile(
            rf"(?P<f><{p}f(?=[\s/>]){ATTRIBUTES}(?:/>|>(?P<formula>[^<]*+)</{p}f>))?"
            rf"(?P<holder><{p}v ?/>|<{p}v>(?P<v>[^<]*+)</{p}v>"
            rf"""|<{p}is><{p}t(?: xml:space="preserve")?>(?P<t>[^<]*+)</{p}t></{p}is>)?"""
        )

    def scan(self) -> Iterator[tuple[int, int, re.Match[str]]]:
        """Yield the row, column and match of each cell that holds something. Addresses may be left out."""
        row = column = -1
        for match in self._token.finditer(self._part.text, *self._part.bulk):
            letters, digits, attributes, plain, body, row_attributes, other = match.groups()
            if attributes is not None:
                if letters:
                    row, column = int(digits) - 1, column_number(letters)
                else:
                    row, column = (read_attributes(attributes)[2] or (row, column + 1))[:2]
                if plain or body:
                    yield row, column, match
            elif row_attributes is not None:
                number = dict(_ATTRIBUTE.findall(row_attributes)).get("r")
                row, column = int(number) - 1 if number else row + 1, -1
            elif other:
                raise unusual_markup()

    def at(self, start: int) -> re.Match[str]:
        match = self._token.match(self._part.text, start)
        assert match
        return match

    def body(self, cell: re.Match[str]) -> Body:
        raw = self._part.text
        if cell["plain"]:
            start, end = cell.span("plain")
            tag = len(self._part.prefix) + len("<v>")
            return Body(None, RichText([Piece(start, end, OFFICE_ESCAPING)]), (start - tag, end + tag + 1))
        if usual := self._body.fullmatch(raw, *cell.span("body")):
            holder = "v" if usual["v"] else "t"
            value = RichText([Piece(usual.start(holder), usual.end(holder), OFFICE_ESCAPING)] if usual[holder] else [])
            formula = [Piece(usual.start("formula"), usual.end("formula"), OFFICE_ESCAPING)] if usual["formula"] else []
            return Body(formula if usual["f"] else None, value, usual.span("holder"))
        body, offset = Body(None, RichText([]), (0, 0)), cell.start()
        for element in parse_fragment(raw, *cell.span()).elements():
            if element.local_name == "f" and body.formula is None:
                body = body._replace(formula=shifted_content(element, offset))
            elif element.local_name in ("v", "is"):
                is_rich = element.local_name == "is"
                value_text = rich_text(element, offset) if is_rich else RichText(shifted_content(element, offset))
                if body.value.pieces and value_text.pieces:
                    raise unusual_markup()
                if value_text.pieces or value_text.guides:
                    body = Body(body.formula, value_text, (element.start + offset, element.end + offset))
            else:
                raise unusual_markup()
        return body

    def as_string(self, cell: re.Match[str], body: Body, text: str) -> Iterator[Edit]:
        """Turn a number or a date into a string, or into nothing. The cell keeps its style and formula."""
        p, escaped = self._part.prefix, OFFICE_ESCAPING.escape(text)
        kind, value = ("inlineStr", f"<{p}is><{p}t>{escaped}</{p}t></{p}is>") if text else ("n", "")
        if body.formula is not None:
            kind, value = "str", f"<{p}v>{escaped}</{p}v>"
        others = _ATTRIBUTE.sub(lambda match: "" if match[1] == "t" else match[0], cell["attributes"])
        yield Edit(*cell.span("attributes"), f'{others} t="{kind}"')
        yield Edit(*body.extent, value)
