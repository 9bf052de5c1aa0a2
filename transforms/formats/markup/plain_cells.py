"""Most cells of a large table hold one text in markup that recurs, and so can be read without their tokens."""

import functools
import re
from collections.abc import Set
from typing import NamedTuple

from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.constrained import Values
from medveil.transforms.formats.markup.html_tokens import BLOCK_TAGS, REST_OF_TAG, Tag, tokenize
from medveil.transforms.formats.markup.page import Span, identifying_names
from medveil.transforms.formats.splicing import ColumnBuilder, Piece, Splicer

_REST = rf"(?=[\s/>]){REST_OF_TAG.pattern}"
_WRAPPER = rf"</?(?!(?:t[dhr]|table|script|style)[\s/>])[a-z][a-z\d:]*+{_REST}"
ROW_OR_CELL = re.compile(
    rf"(?i)<tr{_REST}\s*+"
    rf"|(?P<lead><t[dh]{_REST}(?:\s*+{_WRAPPER})*+)"
    r"(?P<text>[^<]*+(?:<[\d\s.=][^<]*+)*+)"
    rf"(?P<tail>(?:{_WRAPPER}\s*+)*+(?:(?:</t[dhr]>\s*+)++|(?=<t[dhr]{_REST}|</table>)))"
)
# These differ from cell to cell, and say nothing of its place or name. Other values are matched to step over them.
_QUOTED = r"""=\s*+(?:"[^"]*+"|'[^']*+')"""
_IDLE_ATTRIBUTE = re.compile(rf"(?i)\s(?:x:num|x:str|sdval|href|title|value|on[a-z]++){_QUOTED}(?=[\s>])|({_QUOTED})")
_MOST_KEPT = 4096


class Markup(NamedTuple):
    """The tags before or behind a cell's text."""

    slots: int  # that they end
    span: Span


class MarkupReader:
    def __init__(self, closed: Set[str], vocabulary: Vocabulary) -> None:
        self._closed, self._vocabulary = closed, vocabulary
        self.tokens_read = 0
        self._parse_once = functools.lru_cache(_MOST_KEPT)(self._parse)
        self.read = functools.lru_cache(_MOST_KEPT)(self._read)

    def _read(self, raw: str) -> Markup | None:
        """Return None where the tags may name the text, or are text themselves."""
        return self._parse_once(_IDLE_ATTRIBUTE.sub(lambda match: match[1] or "", raw))

    def _parse(self, raw: str) -> Markup | None:
        values, tokens = Values(Splicer(raw, ColumnBuilder([]))), list(tokenize(raw, self._closed))
        self.tokens_read += len(tokens)
        tags = [token for token in tokens if isinstance(token, Tag)]
        if any(isinstance(token, Piece) and values.text(token).strip() for token in tokens):
            return None
        if tags and not tags[-1].is_closing and any(identifying_names(tags[-1], values, self._vocabulary)):
            return None
        slots = sum(tag.name in BLOCK_TAGS and tag.name != "br" for tag in tags)
        return Markup(slots, Span.of(tags[0] if tags else Tag("td", False, []), values))
