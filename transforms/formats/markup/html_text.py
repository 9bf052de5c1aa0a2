"""HTML, however sloppy."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.transforms.formats.base import Context, Document, Format, Stretch
from medveil.transforms.formats.markup.declared import decode_markup
from medveil.transforms.formats.markup.html_tokens import KNOWN_TAGS, Tag, closed_names, tokenize
from medveil.transforms.formats.markup.page import PageWalker
from medveil.transforms.formats.markup.page_stretch import PageLayout, StretchWalker
from medveil.transforms.formats.markup.page_survey import split_page
from medveil.transforms.formats.rows.in_lines import outline_of_html
from medveil.transforms.formats.splicing import SplicedDocument

_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|meta|table|style|div)\b")


class Html(Format):
    name = "html"
    suffixes = (".html", ".htm", ".xhtml")

    def recognizes(self, name: str, head: bytes) -> bool:
        """Hospital systems also export pages under the suffix of Word, which opens them."""
        may_be_page = name.lower().endswith((".doc", ".xml")) or "." not in name
        return super().recognizes(name, head) or (may_be_page and bool(_START.match(head)) and not _is_data(name, head))

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        encoding = layout.encoding if isinstance(layout, PageLayout) else layout or context.settings.policy.encoding
        document = SplicedDocument(decode_markup(content, encoding), outline_of_html)
        walker, closed = PageWalker(document.splicer, context.vocabulary), closed_names(document.text.body)
        if isinstance(layout, PageLayout):
            walker, closed = StretchWalker(document.splicer, context.vocabulary, layout), closed | layout.closed
            document.layout = layout
        tokens = list(tokenize(document.text.body, closed))
        walker.walk(tokens)
        document.structure = hash(tuple(t[:2] for t in tokens if isinstance(t, Tag) and t.name in KNOWN_TAGS))
        return document

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        return iter(split_page(stream, size, context))


def _is_data(name: str, head: bytes) -> bool:
    return name.lower().endswith(".xml") and b"<html" not in head.lower()
