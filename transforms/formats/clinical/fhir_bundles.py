"""Cut a large FHIR bundle between its entries. Each stretch is told what the entries that it refers to are."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

from medveil.transforms.formats.base import Context, Stretch
from medveil.transforms.formats.framing import Path, Record, Uncuttable
from medveil.transforms.formats.json_records import JsonCutter
from medveil.transforms.formats.json_tree import STRING, Object, parse, text_of

_BUNDLE = re.compile(rb'"resourceType"\s*:\s*"Bundle"')
_REFERENCE = re.compile(rf'"reference"\s*+:\s*+({STRING})')
_IN_THE_BUNDLE: Path = ("{", "[")  # any deeper, a cut would lie inside a resource
_MOST_SYSTEMS = 500  # every stretch is told of all


def starts_a_bundle(head: bytes) -> bool:
    return bool(_BUNDLE.search(head.replace(b"\0", b"")))


class BundleCutter(JsonCutter):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._types: dict[str, Any] = {}  # by fullUrl
        self._systems: dict[str, dict[str, Any]] = {}  # the last identifier of each, without its value
        self._references: dict[int, set[str]] = defaultdict(set)  # by stretch
        self._paths: set[Path] = set()
        self._is_bundle = False

    def records_in(self, text: str, path: Path | None) -> Iterator[Record]:
        self._references[len(self._cuts) - 1].update(map(text_of, set(_REFERENCE.findall(text))))
        for record in super().records_in(text, path):
            self._paths.add(record.path)
            if record.path == _IN_THE_BUNDLE:
                self._note(json.loads(text[record.start : record.end], strict=False, parse_int=str, parse_float=str))
            yield record

    def _note(self, entry: dict[str, Any]) -> None:
        for resource in _objects(entry.get("resource")):
            self._types[str(entry.get("fullUrl", ""))] = resource.get("resourceType")
            for identifier in _objects(resource.get("identifier")):
                kept = {key: value for key, value in identifier.items() if key in ("system", "type")}
                self._systems[str(identifier.get("system", ""))] = kept

    def check(self, skeleton: str) -> None:
        root, *others = parse(skeleton, self.context.settings.limits.nesting_levels)[0]
        self._is_bundle = isinstance(root, Object) and root.text("resourceType") == "Bundle"
        if not self._is_bundle:
            super().check(skeleton)
        elif others or self._paths != {_IN_THE_BUNDLE} or len(self._systems) > _MOST_SYSTEMS:
            raise Uncuttable

    def _stretches(self, stream: BinaryIO, length: int) -> list[Stretch]:
        stretches = super()._stretches(stream, length)
        if not self._is_bundle:
            return stretches
        return [
            one._replace(layout=one.layout._replace(before=self._summary_for(number) + one.layout.before))
            for number, one in enumerate(stretches)
        ]

    def _summary_for(self, stretch: int) -> str:
        """It is read as a bundle of its own before the stretch."""
        links = sorted(self._references[stretch] & self._types.keys())
        entries = [{"fullUrl": link, "resource": {"resourceType": self._types[link]}} for link in links]
        identifiers = {"resource": {"identifier": list(self._systems.values())}}
        return json.dumps({"resourceType": "Bundle", "entry": [identifiers, *entries]}) + "\n"


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
