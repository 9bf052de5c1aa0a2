"""Parse JSON into a tree that remembers where each token stands, and keeps repeated keys."""

import json
import re
from typing import NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.splicing import Escaping, Piece, Splicer

STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
TOKEN = re.compile(STRING + r'|[\[\]{}]|[^\s\[\]{},:"]++', re.S)
_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?")
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(strict=False, parse_int=len, parse_float=len, object_pairs_hook=len)


class Scalar(NamedTuple):
    text: str  # unescaped, or as a number or literal is spelt
    piece: Piece  # without the quotes
    is_string: bool


class Object:
    __slots__ = ("_index", "members")

    def __init__(self, members: list[tuple[Scalar, "Node"]]) -> None:
        self.members = members
        self._index: dict[str, list[Node]] = {}

    def all(self, key: str) -> list["Node"]:
        if not self._index:
            for name, value in self.members:
                self._index.setdefault(name.text, []).append(value)
        return self._index.get(key, [])

    def get(self, key: str) -> "Node | None":
        return next(iter(self.all(key)), None)

    def text(self, key: str) -> str:
        value = self.get(key)
        return value.text if isinstance(value, Scalar) else ""


Node = Scalar | Object | list["Node"]


def add_scalar(splicer: Splicer, scalar: Scalar, field: Field) -> None:
    """A number stays one where its replacement allows."""
    if scalar.is_string:
        splicer.add(field, scalar.piece)
    elif _NUMBER.fullmatch(scalar.text):
        start, end, escaping = scalar.piece

        def rewrite(new: str) -> list[Edit]:
            spelt = new if _NUMBER.fullmatch(new) else f'"{escaping.escape(new)}"' if new else "null"
            return [Edit(start, end, spelt)]

        splicer.add_rewritten(field._replace(form=Form.NUMBER), scalar.text, rewrite)


def _unescape(sequence: str) -> str:
    character: str = json.loads(f'"{sequence}"')
    return "\ufffd" if "\ud800" <= character <= "\udfff" else character


def text_of(token: str) -> str:
    """Return a plain value as its `Scalar` would show it."""
    return Escaping(_ESCAPE, _unescape).read(token[1:-1]) if token[0] == '"' else token


def parse(text: str, max_depth: int) -> tuple[list[Node], str]:
    """Return the values at the top, of which JSON Lines has many, and a string that shows their nesting."""
    _validate(text, max_depth)
    writes_ascii = text.isascii() and "\\u" in text
    plain = Escaping(escape=lambda new: json.dumps(new, ensure_ascii=writes_ascii)[1:-1])
    escaped = plain._replace(sequence=_ESCAPE, unescape=_unescape)
    stack: list[list[Node]] = [[]]
    skeleton = []
    for token in TOKEN.finditer(text):
        raw = token[0]
        if raw[0] == '"':
            escaping = escaped if "\\" in raw else plain
            piece = Piece(token.start() + 1, token.end() - 1, escaping)
            stack[-1].append(Scalar(escaping.read(raw[1:-1]), piece, True))
        elif raw in "[{":
            stack.append([])
            if len(stack) > max_depth + 1:
                raise _too_deep(max_depth)
        elif raw in "]}":
            items = stack.pop()
            skeleton.append(f"{len(items)}{raw}")
            keys = [key for key in items[::2] if isinstance(key, Scalar)]
            stack[-1].append(items if raw == "]" else Object(list(zip(keys, items[1::2], strict=True))))
        else:
            stack[-1].append(Scalar(raw, Piece(*token.span(), plain), False))
    return stack[0], "".join(skeleton) + str(len(stack[0]))


def _validate(text: str, max_depth: int) -> None:
    at = 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            at = end_of_value(text, space.end())
    except RecursionError:
        raise _too_deep(max_depth) from None
    except json.JSONDecodeError as error:
        problem = error.msg.split(":")[0].removesuffix(" at").removesuffix(" starting").lower()
        raise Unreadable(
            f"it is not valid JSON ({problem}, at line {error.lineno}, column {error.colno}); export it again"
        ) from None


def _too_deep(max_depth: int) -> Unreadable:
    return Unreadable(f"it is nested more than {max_depth} levels deep (nesting_levels under [limits])")


def end_of_value(text: str, start: int) -> int:
    """Check the value that begins at `start`, without building its numbers and objects."""
    return _DECODER.raw_decode(text, start)[1]
