"""The records of a large JSON document are the objects in its outer arrays, or at its top."""

import contextlib
import json
import re
from collections.abc import Iterator

from medveil.transforms.formats.framing import MOST_SKELETON, Cutter, Path, Record, Uncuttable
from medveil.transforms.formats.json_tree import TOKEN, end_of_value, parse

_TOKEN = re.compile(rf"([\s,:\ufeff]*+)({TOKEN.pattern})", re.S)
_WORTH_ENTERING = 1 << 12  # characters; a shorter value may say what those beside it mean


class JsonCutter(Cutter):
    def records_in(self, text: str, path: Path | None) -> Iterator[Record]:
        follows, path, at, last = path is not None, path or (), 0, 0
        while token := _TOKEN.match(text, at):
            start, at = token.span(2)
            if token[2] in "]}":
                path = path[:-1]
            elif token[2] in "[{":
                end = _end_if_whole(text, start)
                if end and (stand_in := self.stand_in_for(text, start, path)):
                    is_next = follows and token[1].strip(" \t\r\n") == "," * bool(path)
                    yield Record(start, end, path, stand_in, is_next)
                    follows, at, last = True, end, end
                    continue
                if not end and start > len(text) // 2 and last:  # the next stretch may have all of it
                    return
                if end and end - start < _WORTH_ENTERING:
                    at = end
                else:
                    path += (token[2],)
            follows = False
            if at - last > MOST_SKELETON or len(path) > self.context.settings.limits.nesting_levels:
                raise Uncuttable

    def stand_in_for(self, text: str, start: int, path: Path) -> str:
        """Return nothing if the array or object that starts there is no record."""
        return '""' if text[start] == "{" and path[-1:] != ("{",) else ""

    def check(self, skeleton: str) -> None:
        parse(skeleton, self.context.settings.limits.nesting_levels)
        if '"resourceType"' in skeleton:  # the parts of a FHIR resource explain each other
            raise Uncuttable


def _end_if_whole(text: str, start: int) -> int:
    with contextlib.suppress(json.JSONDecodeError):
        return end_of_value(text, start)
    return 0
