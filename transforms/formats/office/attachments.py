"""Parts that are not Office's own XML: which go through a format of their own, and what becomes of the others."""

import base64
import re

import numpy as np

from medveil.schemas.records import Reversal

# One grey pixel. Office and LibreOffice go by a picture's content, and not by its part's name.
_GREY_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGO4CwAA3wDeKXlwtgAAAABJRU5ErkJggg=="
)
_EMPTY_SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'

_PICTURE = re.compile(r"(?i).*\.(?:png|jpe?g|jpe|jfif|gif|bmp|dib|tiff?|emf|wmf|emz|wmz|wdp|webp|ico|pict?|svg)")
# No one sees these as content, so their loss is not reported.
_TRACES = re.compile(r"(?i)(?:.*/)?(?:thumbnail\.\w+|printerSettings/.*)|\[trash\]/.*")
# XML that cannot be vouched for: cells' earlier values without their headers, controls, handwriting, signatures.
_UNCHECKABLE = re.compile(r"(?i)(?:.*/)?(?:revisions|activeX|ink|_xmlsignatures)/.*")
# The words that programs name parts with, as in pivotCacheDefinition1.
_USUAL_NAME = re.compile(
    r"(?i)(?:(?:rels|xl|word|doc|prop|custom|xml|content|type|microsoft|office|excel|ole|object|work|sheet|book|style"
    r"|theme|override|document|setting|web|comment|threaded|extended|extensible|ext|ex|id|drawing|vml|hf|chart|table"
    r"|image|item|header|footer|footnote|endnote|media|core|app|people|person|color|data|meta|layout|numbering|glossary"
    r"|embedding|diagram|quick|connection|query|shared|string|calc|chain|pivot|cache|definition|record|slicer|timeline"
    r"|external|link|font|with|effect|ctrl|rich|rd|value|rel|structure|feature|property|bag|cell|af|chunk|label|info"
    r"|package|service|properties|task|pane|extension|legacy|named|view|map)s?|[_\[\]-]){0,8}\d{0,5}"
    r"|[\da-f]{32,40}"
)


def is_trace(name: str) -> bool:
    return bool(_TRACES.fullmatch(name))


def is_uncheckable(name: str) -> bool:
    return bool(_UNCHECKABLE.fullmatch(name))


def placeholder_for(name: str) -> bytes | None:
    """A picture keeps its frame, so that the page keeps its layout."""
    if not _PICTURE.fullmatch(name):
        return None
    return _EMPTY_SVG if name.lower().endswith(".svg") else _GREY_PNG


def unusual_names(name: str) -> list[str]:
    """Return what a part's path says beyond Office's own words."""
    *folders, file = name.split("/")
    stem = re.sub(r"(?:\.[A-Za-z]{2,6}){1,2}$", "", file)
    return [word for word in (*folders, stem) if not _USUAL_NAME.fullmatch(word)]


def swapped(name: str, old: bytes, new: bytes) -> Reversal:
    """The way back from a part that was replaced as a whole, or removed. Latin-1 gives each byte a character."""
    zero = np.zeros(1, "<i4").tobytes()
    return Reversal(name, "latin-1", [old.decode("latin-1")], [new.decode("latin-1")], zero, zero)
