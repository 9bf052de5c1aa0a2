"""The records of a large XML document are the elements with fields of their own, below plain containers."""

import functools
import re
from collections.abc import Iterator
from typing import BinaryIO

from medveil.transforms.formats.framing import MOST_SKELETON, Cutter, Path, Record, Uncuttable
from medveil.transforms.formats.markup.declared import encoding_of_markup
from medveil.transforms.formats.markup.html_tokens import MAY_IDENTIFY
from medveil.transforms.formats.xml_tree import parse_xml, validate

_ASIDE = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_TAG_END = r"""(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>"""
_TOKEN = re.compile(rf"[\s\ufeff]*+(?:{_ASIDE}|(?P<tag><(?P<closes>/?)(?P<name>[^\s/>!]++){_TAG_END}))", re.S)
_HAS_FIELDS = re.compile(r"<[^\s/>]++(?:\s++[^\s/>]|\s*+>\s*+<[^/!])")
# Such an element is read with those beside it: a table's row, or a segment of HL7.
_NO_RECORD = re.compile(
    rf"(?i:<(?:\w+:)?(?:tr|row)\b{_TAG_END}\s*<(?:\w+:)?(?:td|th|cell)\b)"
    rf"|<(?:\w+:)?(?P<segment>[A-Z][A-Z\d]{{2}})\b{_TAG_END}\s*<(?:\w+:)?(?P=segment)\.\d"
)
_STANDARD = re.compile(r"urn:hl7-org|hl7\.org/fhir|w3\.org/1999/xhtml|ClinicalDocument")


class XmlCutter(Cutter):
    def encoding_of(self, stream: BinaryIO) -> str | None:
        return self.context.settings.policy.encoding or encoding_of_markup(stream)

    def records_in(self, text: str, path: Path | None) -> Iterator[Record]:
        """Text or a doctype among the containers ends the search, and so the cutting."""
        follows, path, at, last = path is not None, path or (), 0, 0
        while token := _TOKEN.match(text, at):
            name, start, at = token["name"], token.start("tag"), token.end()
            if token["closes"]:
                path = path[:-1]
            elif name:
                end = at if token["tag"].endswith("/>") else _end_if_whole(text, name, at)
                if _NO_RECORD.match(text, start):
                    raise Uncuttable
                if end and path and _HAS_FIELDS.match(text, start):
                    validate(text[start:end])
                    yield Record(start, end, path, f"<{name}/>", follows)
                    follows, at, last = True, end, end
                    continue
                if not end and start > len(text) // 2 and last:  # the next stretch may have all of it
                    return
                at, path = (end, path) if end else (at, (*path, name))
            follows = False
            if at - last > MOST_SKELETON or len(path) > self.context.settings.limits.nesting_levels:
                raise Uncuttable
        if len(text) - at > MOST_SKELETON:
            raise Uncuttable

    def check(self, skeleton: str) -> None:
        root = parse_xml(skeleton, self.context.settings.limits.nesting_levels).root
        for element in (root, *root.descendants()):
            if next(element.elements(), None):
                # Its two tags, or the pieces of its text, could fall into different stretches.
                texts = (skeleton[piece.start : piece.end] for piece in element.children if isinstance(piece, tuple))
                if MAY_IDENTIFY.search(element.local_name) or "".join(texts).strip():
                    raise Uncuttable
        if _STANDARD.search(skeleton):
            raise Uncuttable


@functools.lru_cache(maxsize=256)
def _tags_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"{_ASIDE}|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(/?){re.escape(name)}(?=[\s/>]){_TAG_END}", re.S)


def _end_if_whole(text: str, name: str, content_start: int) -> int:
    depth = 1
    for tag in _tags_of(name).finditer(text, content_start):
        if tag[1] is not None and not tag[0].endswith("/>") and not (depth := depth + (-1 if tag[1] else 1)):
            return tag.end()
    return 0
