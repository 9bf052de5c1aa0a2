"""What all readers of an XML tree need."""

from collections.abc import Iterator

from medveil.transforms.formats.constrained import Values
from medveil.transforms.formats.markup.html_tokens import HTML_ESCAPING, Tag, Token
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import XML_ESCAPING, Element

_AS_IN_HTML = {"row": "tr", "cell": "td"}


def attribute(element: Element, name: str, values: Values) -> str:
    piece = element.attributes.get(name)
    return values.text(piece) if piece else ""


def own_text(element: Element, values: Values) -> list[Piece | str]:
    """Return the text directly in an element, without its indentation. A child element breaks the line."""
    if len(element.children) == 1 and isinstance(only := element.children[0], Piece):
        return [values.stripped(only)] if values.text(only).strip() else []
    pieces: list[Piece | str] = [child if isinstance(child, Piece) else "\n" for child in element.children]
    filled = [n for n, piece in enumerate(pieces) if isinstance(piece, Piece) and values.text(piece).strip()]
    if not filled:
        return []
    pieces = pieces[filled[0] : filled[-1] + 1]
    if isinstance(last := pieces[-1], Piece):
        pieces[-1] = last._replace(end=values.stripped(last).end)
    if isinstance(first := pieces[0], Piece):
        pieces[0] = first._replace(start=values.stripped(first).start)
    return pieces


def text_of(element: Element, values: Values) -> str:
    return values.splicer.value_of(own_text(element, values))


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element.elements() if child.local_name == name]


def as_tokens(element: Element) -> Iterator[Token]:
    """Present an element as the tokens of a page."""
    name = element.local_name.lower()
    name = _AS_IN_HTML.get(name, name)
    yield Tag(name, False, [(key.lower(), piece) for key, piece in element.attributes.items()])
    for child in element.children:
        if isinstance(child, Element):
            yield from as_tokens(child)
        else:
            yield child._replace(escaping=HTML_ESCAPING) if child.escaping is XML_ESCAPING else child
    yield Tag(name, True, [])
