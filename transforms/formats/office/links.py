"""Links out of the file. Their names hide behind percent escapes, and their folders name users and servers."""

import re
from urllib.parse import quote, unquote

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.formats.office.part import TEXT, XmlPart
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING, Passage
from medveil.transforms.formats.splicing import Escaping, Piece

LOCATION = Field("location", Form.CELL, kind=Kind.CODE)
_FILE_NAME = Field(form=Form.PATH)
_URL_ESCAPING = Escaping(
    re.compile(r"(?i)&#?\w+;|%[0-7][\dA-F]|%[CD][\dA-F]%[89AB][\dA-F]|%E[\dA-F](?:%[89AB][\dA-F]){2}"),
    lambda sequence: unquote(sequence) if sequence[0] == "%" else OFFICE_ESCAPING.read(sequence),
    quote,
)
_WEB = re.compile(r"(?i)\s*(?:https?://|ftps?://|www\.)")
_SCHEME = re.compile(r"(?i)(mailto|tel|sms|callto):([^?]*)")
_ELSEWHERE = re.compile(r"(?i)[a-z][a-z+.-]*:|[/\\]|\.\.[/\\]")
_UNREAD_ESCAPE = re.compile(r"(?i)%[\dA-F]{2}")


def add_link(part: XmlPart, pieces: list[Piece]) -> None:
    part.claim(pieces)
    link = Passage(part.text, [piece._replace(escaping=_URL_ESCAPING) for piece in pieces])
    text = link.text
    if _UNREAD_ESCAPE.search(text):  # in GBK, or escaped twice
        part.add(LOCATION, link.slice(0, len(text)))
    elif _WEB.match(text):
        part.add(TEXT, link.slice(0, len(text)))
    elif scheme := _SCHEME.match(text):
        kind = Kind.EMAIL if scheme[1].lower() == "mailto" else Kind.PHONE
        part.add(Field(scheme[1], Form.CELL, kind=kind), link.slice(*scheme.span(2)))
        part.add(TEXT, link.slice(scheme.end(), len(text)))
    else:
        # A link to a file nearby gets the pseudonyms that the file gets.
        folder_end = 0
        if _ELSEWHERE.match(text):
            folder_end = max(text.rfind("/"), text.rfind("\\"), 0)
            part.add(LOCATION, link.slice(0, folder_end))
        for name in re.compile(r"[^/\\]+").finditer(text, folder_end):
            stem = re.sub(r"\.[A-Za-z]{2,4}$", "", name[0])
            part.add(_FILE_NAME, link.slice(name.start(), name.start() + len(stem)))
