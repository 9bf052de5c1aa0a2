"""Find the values that may wrap something, at almost no cost for the many that do not."""

import bisect
import itertools
import re
import string
from collections.abc import Iterator

from medveil.transforms.formats.base import Format
from medveil.transforms.formats.clinical.hl7 import HEADER, Hl7
from medveil.transforms.formats.json_text import Json
from medveil.transforms.formats.json_tree import end_of_value
from medveil.transforms.formats.markup.html_text import Html
from medveil.transforms.formats.markup.html_tokens import KNOWN_TAGS
from medveil.transforms.formats.markup.xml_text import Xml
from medveil.transforms.formats.wrapped.escaped import ESCAPE, EscapedText, is_in_gbk

_SIGN = "[A-Za-z0-9+/_-]"
_RUN = 40  # in the middle of a text, a shorter run is taken for a word
_SIGNS_AS_A = bytes(
    ord("a" if chr(byte) in string.ascii_letters + string.digits + "+/_-" else " ") for byte in range(256)
)
_WHOLE = (
    rf"(?={_SIGN}{{8}})(?:(?=[A-Z0-9+/_-]*+[a-z=])(?=.[a-z0-9+/_-]*+[A-Z]){_SIGN}++={{0,2}}"
    r"|(?=\d*+[A-Fa-f])[0-9A-Fa-f]{12,}+)"
)
_WHOLE_VALUE = re.compile(_WHOLE)
# Each starts with a literal, which is searched for at the speed of memory.
_CLUES = [
    re.compile(pattern)
    for pattern in (
        rf"\0{_WHOLE}\0",
        r"<[!?/A-Za-z]",
        r'\{\s*+"|\{\\rtf',
        r'\[\s*+"',
        r"MSH[|^#!]",
        r"\\u",
        r"&#",
        r"%(?:[B-Fb-f]\w%|u\w{4}|40|2[0C])",
        r";base64,",
    )
]
# Hex that holds a control character is no text, and at this length no file.
_HASH = re.compile(r"(?!1[fF]8[bB])(?=(?:..)*?(?:0[0-8]|1))(?:[0-9a-fA-F]{8}){4,16}")
_LONG_RUN = re.compile(b"a" * _RUN + b"a*+")
_ENCODED = re.compile(
    rf"(?<=;base64,)(?P<declared>(?:{_SIGN}|%2[BF])++(?:\r?\n[ \t]*+{_SIGN}{{4,}}+)*+(?:=|%3D){{0,2}})"
    rf"|(?<!{_SIGN})(?={_SIGN}{{{_RUN}}})"
    rf"(?:(?:{_SIGN}{{60,}}+[ \t]*+\r?\n[ \t]*+(?={_SIGN}++={{0,2}}[ \t]*+(?:[\r\n\"'<]|\Z)))*+{_SIGN}++={{0,2}})"
)
_TAG_NAMES = "|".join(KNOWN_TAGS)
_HTML = re.compile(rf"(?i)</[^\W\d][\w:.-]*+>|<(?:{_TAG_NAMES})(?:\s*+/?>|\s++[\w-]++=)")
_HTML_START = re.compile(rf"(?i)<(?:!doctype html|(?:{_TAG_NAMES})[\s/>])")
_DATA_TAGS = re.compile(r"<(?:data|item|list|content|output|code|label|title|time|form|address|section|table|header)\b")
_JSON_START = re.compile(r'\{\s*+"')
_ESCAPED_RTF = re.compile(r"\\'[89a-f]|\\u-?\d|\\pict")
_URL = re.compile(r"https?://[\w./?&=%#:~+-]*", re.A)
_LONGEST_URL = 2000
_MOST_FALSE_STARTS = 20
_JSON, _XML, _PAGE, _HL7, _ESCAPED = Json(), Xml(), Html(), Hl7(), EscapedText()


def suspects(values: list[str]) -> list[int]:
    """Return the indices of the values that deserve a closer look."""
    joined = "\0".join(["", *values, ""])
    places = [match.start() + 1 for clue in _CLUES for match in _skipping(clue, joined)]
    places += (run.start() for run in _LONG_RUN.finditer(joined.encode("ascii", "replace").translate(_SIGNS_AS_A)))
    if not places:
        return []
    ends = list(itertools.accumulate(len(value) + 1 for value in values))
    indices = {bisect.bisect_left(ends, place) for place in places} - {len(values)}
    return sorted(index for index in indices if not _HASH.fullmatch(values[index]))


def _skipping(clue: re.Pattern[str], joined: str) -> Iterator[re.Match[str]]:
    """One match in a value is enough."""
    at = 0
    while match := clue.search(joined, at):
        yield match
        at = joined.index("\0", match.end() - 1)


def formats_of(text: str) -> Iterator[Format]:
    """Yield what a whole, stripped text may be, the likeliest first."""
    if text[:1] in "{[" and text[-1:] in "}]" and '"' in text:
        yield _JSON
    if HEADER.match(text):
        yield _HL7
    if text.startswith("<") and text.endswith(">") and (_DATA_TAGS.match(text) or not _HTML_START.match(text)):
        yield _XML
    if _HTML.search(text):
        yield _PAGE
    if ESCAPE.search(text) or is_in_gbk(text):
        yield _ESCAPED


def is_opaque_rtf(text: str) -> bool:
    """RTF spells all but ASCII in escapes of a code page, which no detector sees through."""
    return text.startswith("{\\rtf") and bool(_ESCAPED_RTF.search(text))


def json_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield the objects inside other text, such as a script or a line of a log."""
    at = failures = 0
    while failures < _MOST_FALSE_STARTS and (start := _JSON_START.search(text, at)):
        try:
            at = end_of_value(text, start.start())
            yield start.start(), at
        except (ValueError, RecursionError):
            at, failures = start.end(), failures + 1


def encoded_in(text: str, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """Yield the runs that may be base64 or hex, and whether the text says that they are."""
    if _WHOLE_VALUE.fullmatch(text, start, end):
        # Without a digit or padding, so short a run is a word such as McDonald.
        if end - start > 15 or not text[start:end].isalpha():
            yield start, end, False
    else:
        for match in _ENCODED.finditer(text, start, end):
            if match["declared"] or not _is_in_a_url(text, *match.span()):
                yield *match.span(), bool(match["declared"])


def _is_in_a_url(text: str, start: int, end: int) -> bool:
    """A URL is replaced whole, with all that it carries."""
    scheme = text.rfind("http", max(0, end - _LONGEST_URL), start)
    return scheme >= 0 and bool(_URL.fullmatch(text, scheme, start))
