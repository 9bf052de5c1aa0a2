"""Text whose characters hide in escapes: a script, a URL, JSON that was cut short, entities without any tag."""

import functools
import html
import json
import re
from typing import Any
from urllib.parse import quote, unquote

from medveil.schemas.segments import Field
from medveil.transforms.formats.base import Context, Document, Format
from medveil.transforms.formats.decoding import decode
from medveil.transforms.formats.splicing import Escaping, Piece, SplicedDocument

_MORE = "%[89ABab][0-9A-Fa-f]"
_GBK_ESCAPE = re.compile("(?:%[A-Fa-f][0-9A-Fa-f]){2}")
ESCAPE = re.compile(
    rf"\\u[Dd][89ABab][0-9A-Fa-f]{{2}}\\u[Dd][C-Fc-f][0-9A-Fa-f]{{2}}|[\\%]u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{{4}}"
    rf"|&#(?:\d{{2,7}}|[Xx][0-9A-Fa-f]{{2,6}});|%[CDcd][0-9A-Fa-f]{_MORE}|%[Ee][0-9A-Fa-f](?:{_MORE}){{2}}"
    rf"|%[Ff]0(?:{_MORE}){{3}}|%(?<=[A-Za-z]%)2[0C]|%40(?=[A-Za-z\d]+\.[A-Za-z])"
)


def _unescape(sequence: str) -> str:
    if sequence[1] == "u":
        return bytes.fromhex(re.sub(r"[\\%]u", "", sequence)).decode("utf-16-be")
    return html.unescape(sequence) if sequence[0] == "&" else unquote(sequence)


def _unescape_gbk(sequence: str) -> str:
    return unquote(sequence, "gb18030")


def is_in_gbk(text: str) -> bool:
    """Older Chinese sites escape their URLs so."""
    escapes = "".join(_GBK_ESCAPE.findall(text))
    return "\ufffd" in unquote(text) and len(escapes) > 6 and "\ufffd" not in unquote(text, "gb2312")


def _escape_like(example: str, new: str) -> str:
    if example[1:2] == "u":
        return "".join(sign if sign.isascii() else json.dumps(sign)[1:-1].replace("\\u", example[:2]) for sign in new)
    if example.startswith("&"):
        return new.encode("ascii", "xmlcharrefreplace").decode()
    return quote(new, "*[]/: ") if example else new


class EscapedText(Format):
    name = "escaped"
    suffixes = ()

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        document = SplicedDocument(decode(content, "utf-8"))
        text = document.text.body
        if is_in_gbk(text):
            escaping = Escaping(_GBK_ESCAPE, _unescape_gbk, functools.partial(quote, safe="*[]/: ", encoding="gb18030"))
            document.splicer.add(Field(), Piece(0, len(text), escaping))
            return document
        hiding = (match[0] for match in ESCAPE.finditer(text) if not _unescape(match[0]).isascii())
        escape = functools.partial(_escape_like, next(hiding, "")) if text.isascii() else str
        document.splicer.add(Field(), Piece(0, len(text), Escaping(ESCAPE, _unescape, escape)))
        return document
