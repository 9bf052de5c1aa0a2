"""Cut HTML into tags and texts where a browser would, and remember where each stands.

HTML libraries give no offsets for attributes, and repair the text on the way out.
"""

import html
import re
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from medveil.transforms.formats.splicing import Escaping, Piece
from medveil.transforms.formats.xml_tree import IN_COMMENT

INLINE_TAGS = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr output q rb ruby s samp"  # noqa: SIM905
    " img small span strike strong sub sup time tt u var wbr content linkhtml".split()
)
BLOCK_TAGS = frozenset(
    "address area article aside audio base blockquote body br button canvas caption center col colgroup dd details"  # noqa: SIM905
    " dialog div dl dt embed fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hr"
    " html iframe input legend li link main map meta nav noscript object ol optgroup option p param picture pre"
    " rp rt script section select source style summary svg table tbody td template textarea tfoot th thead title tr ul"
    " video paragraph list item footnote".split()
)
KNOWN_TAGS = INLINE_TAGS | BLOCK_TAGS
TABLE_PARTS = ("tr", "td", "th")

_OPENING = re.compile(r"<(?:(?P<comment>!--)|(?P<aside>[!?])|(?P<slash>/?)(?P<name>[^\W\d][\w:.-]*+)(?=[\s/>]))")
REST_OF_TAG = re.compile(r"""(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+>""")
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""")
_CLOSING = re.compile(r"</([^\W\d][\w:.-]*+)")
_RAW_TEXT_END = {name: re.compile(rf"(?i)</{name}|\Z") for name in ("script", "style")}
_ENTITY = re.compile(r"&(?:#[xX][\dA-Fa-f]{1,8};?|#\d{1,8};?|[A-Za-z][A-Za-z\d]{1,31};|nbsp)")

# A break that only the source has. Others are kept: notes are often pasted into one paragraph, a field to a line.
_WRAPPED_LINE = r"\r?\n(?:[ \t]++(?![A-Za-z0-9+/]{40})|(?=[A-Z][a-z'-]++(?:[,;]|\Z)))"
_DOCTYPE = re.compile(
    r"""(?i)doctype html(?:\s+public\s+"-//W3C//[\w /.]+"(?:\s+"https?://www\.w3\.org/[\w/.-]+")?)?\s*"""
)
_FLAGS = ("checked", "selected", "disabled", "readonly", "required", "multiple", "nowrap", "hidden", "async", "defer")

# What a style may hold besides words such as "white" and "black", which are also surnames.
TEXT_IN_STYLE = re.compile(r"(?i)url\(|content\s*:|/\*|\d{7}|\w@|[^\0-\x7f]")
# Of the names of elements and attributes.
MAY_IDENTIFY = re.compile(r"[^\0-\x7f]|\d{6}")
HTML_ESCAPING = Escaping(
    re.compile(f"{_ENTITY.pattern}|{_WRAPPED_LINE}"),
    lambda sequence: " " if sequence.isspace() else html.unescape(sequence),
    lambda new: html.escape(new, quote=False),
)
_IN_ATTRIBUTE = Escaping(_ENTITY, html.unescape, html.escape)
_UNQUOTED = _IN_ATTRIBUTE._replace(
    escape=lambda new: re.sub(r"\s", lambda space: f"&#{ord(space[0])};", html.escape(new))
)
_ENDS_A_STRING = re.compile(r"""(\\["\\/bfnrtu])|["'`<>\\\r\n]|\$(?=\{)""")  # JSON in a script has escaped its own


def _escape_script(new: str) -> str:
    return _ENDS_A_STRING.sub(lambda match: match[1] or f"\\u{ord(match[0]):04x}", new)


class Tag(NamedTuple):
    name: str  # in lower case
    is_closing: bool
    attributes: list[tuple[str, Piece]]


class Aside(NamedTuple):
    """Text that is not shown: a comment, a script, a stray word in a tag."""

    piece: Piece


Token = Tag | Piece | Aside


def closed_names(text: str) -> frozenset[str]:
    """An unknown name is a tag's if the page closes it somewhere."""
    return frozenset(map(str.lower, set(_CLOSING.findall(text)))) - KNOWN_TAGS


def tokenize(text: str, closed: Set[str], skim: Callable[[int], int] | None = None) -> Iterator[Token]:
    """`skim` is told where a row or cell opens, and returns up to where it has read the text itself."""
    at = shown = 0  # where the search goes on, and where the pending text starts
    while opening := _OPENING.search(text, at):
        at = opening.end()
        name = (opening["name"] or "").lower()
        rest = REST_OF_TAG.match(text, at) if name else None
        # <John Smith> and x<y are text to a reader, whatever they are to a browser.
        if name and not (rest and (name in KNOWN_TAGS or name in closed or ":" in name or '="' in rest[0])):
            continue
        yield Piece(shown, opening.start(), HTML_ESCAPING)
        if skim and name in TABLE_PARTS and (skimmed := skim(opening.start())) > opening.start():
            at = skimmed
        elif rest:
            if MAY_IDENTIFY.search(name):
                yield Aside(Piece(*opening.span("name")))
            yield from _tag(text, name, bool(opening["slash"]), at, rest.end() - 1)
            at = rest.end()
            if name in _RAW_TEXT_END and not opening["slash"] and (end_tag := _RAW_TEXT_END[name].search(text, at)):
                if name == "script" or TEXT_IN_STYLE.search(text, at, end_tag.start()):
                    yield Aside(Piece(at, end_tag.start(), Escaping(escape=_escape_script)))
                at = end_tag.start()
        else:
            mark = "-->" if opening["comment"] else "]]>" if text.startswith("[CDATA[", at) else ">"
            end = text.find(mark, at)
            if end < 0 or not _DOCTYPE.fullmatch(text, at, end):
                yield Aside(Piece(at, len(text) if end < 0 else end, IN_COMMENT))
            at = len(text) if end < 0 else end + len(mark)
        shown = at
    yield Piece(shown, len(text), HTML_ESCAPING)


def _escaping_of(attribute: re.Match[str]) -> Escaping:
    escaping = _UNQUOTED if attribute.lastindex == 4 else _IN_ATTRIBUTE
    is_script = attribute[1].lower().startswith("on")
    return escaping._replace(escape=lambda new: escaping.escape(_escape_script(new))) if is_script else escaping


def _tag(text: str, name: str, is_closing: bool, start: int, end: int) -> Iterator[Token]:
    attributes, strays = [], []
    for match in _ATTRIBUTE.finditer(text, start, end):
        if match.lastindex and match.lastindex > 1:
            attributes.append((match[1].lower(), Piece(*match.span(match.lastindex), _escaping_of(match))))
        if (match.lastindex == 1 and match[1].lower() not in _FLAGS) or not re.fullmatch(r"[A-Za-z:_-]+\d?", match[1]):
            strays.append(Aside(Piece(*match.span(1), HTML_ESCAPING)))
    yield Tag(name, is_closing, attributes)
    yield from strays
