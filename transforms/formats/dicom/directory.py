"""DICOMDIR: a tree of records that point to one another by offset, and to files by path."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydicom.datadict import keyword_dict

from medveil.schemas.errors import Unreadable
from medveil.schemas.settings import Limits
from medveil.transforms.formats.dicom.charsets import charset_for
from medveil.transforms.formats.dicom.elements import Dataset, File
from medveil.transforms.formats.dicom.parsing import parse
from medveil.transforms.formats.dicom.writing import encode_dataset, encode_file, encode_opening

RECORDS = "DirectoryRecordSequence"

_FIRST = "OffsetOfTheFirstDirectoryRecordOfTheRootDirectoryEntity"
_LAST = "OffsetOfTheLastDirectoryRecordOfTheRootDirectoryEntity"
_NEXT, _LOWER = "OffsetOfTheNextDirectoryRecord", "OffsetOfReferencedLowerLevelDirectoryEntity"
_FILE = "ReferencedFileID"
_ITEM_HEADER_BYTES = 8
_MOST_LEVELS = 32


@dataclass(slots=True)
class _Node:
    record: Dataset
    children: "list[_Node]" = field(default_factory=list)


class Directory:
    """Takes the offsets out of a file's records, and puts new ones in when it is encoded."""

    def __init__(self, file: File) -> None:
        self._file, self._offset = file, struct.Struct(f"{file.syntax.order}L")
        self._unvisited = {record.offset: record for record in file.dataset.items_of(RECORDS)}
        self._roots = self._read_level(self._take_offset(file.dataset, _FIRST), 0)
        self._take_offset(file.dataset, _LAST)
        file.dataset.put(RECORDS, [node.record for node in _walk(self._roots)])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(node.children) for node in _walk(self._roots))

    def take_links(self) -> list[str]:
        """Return the paths, and leave their numbers in their place: where the files go is not known yet."""
        links: list[str] = []
        for node in _walk(self._roots):
            if (element := node.record.find(_FILE)) and element.value:
                decoded = charset_for(b"", None).decode(element.value)
                names = decoded.text.split("\\") if decoded else []
                node.record.put(_FILE, f"L_{len(links):_}")  # in groups, as a long number would be searched
                links.append("/".join(name.strip("\0 ") for name in names))
        return links

    def put_links(self, targets: list[str | None]) -> None:
        """Drop the records of files that are not there, and the series, studies and patients that this empties."""
        remaining = iter(targets)

        def keeps(node: _Node) -> bool:
            is_linked, had_children = bool(node.record.code(_FILE)), bool(node.children)
            target = next(remaining) if is_linked else None
            node.children = list(filter(keeps, node.children))
            if target:
                node.record.put(_FILE, target.replace("/", "\\"))
            return bool(target) if is_linked else bool(node.children) or not had_children

        self._roots = list(filter(keeps, self._roots))

    def encode(self) -> bytes:
        file, records = self._file, [node.record for node in _walk(self._roots)]
        file.dataset.put(RECORDS, [])
        before = Dataset({tag: element for tag, element in file.dataset.items() if tag <= keyword_dict[RECORDS]})
        at = len(encode_opening(file)) + len(encode_dataset(before, file.syntax))
        for record in records:
            record.offset = at
            at += _ITEM_HEADER_BYTES + len(encode_dataset(record, file.syntax))
        self._point(file.dataset, _FIRST, self._roots[:1])
        self._point(file.dataset, _LAST, self._roots[-1:])
        for level in itertools.chain([self._roots], (node.children for node in _walk(self._roots))):
            for number, node in enumerate(level):
                self._point(node.record, _NEXT, level[number + 1 : number + 2])
                self._point(node.record, _LOWER, node.children[:1])
        file.dataset.put(RECORDS, records)
        return encode_file(file)

    def _read_level(self, offset: int, depth: int) -> list[_Node]:
        nodes = []
        while offset:
            if offset not in self._unvisited or depth > _MOST_LEVELS:
                raise Unreadable("its records do not lead to one another, so it is damaged; export the disc again")
            record = self._unvisited.pop(offset)
            offset, lower = self._take_offset(record, _NEXT), self._take_offset(record, _LOWER)
            in_use = record.find("RecordInUseFlag")
            if not in_use or any(in_use.value):
                nodes.append(_Node(record, self._read_level(lower, depth + 1)))
        return nodes

    def _take_offset(self, dataset: Dataset, keyword: str) -> int:
        element = dataset.find(keyword)
        self._point(dataset, keyword, [])
        return self._offset.unpack(element.value)[0] if element and len(element.value) == 4 else 0

    def _point(self, dataset: Dataset, keyword: str, targets: list[_Node]) -> None:
        dataset.put(keyword, self._offset.pack(targets[0].record.offset if targets else 0))


def _walk(nodes: list[_Node]) -> Iterator[_Node]:
    for node in nodes:
        yield node
        yield from _walk(node.children)


def relink(content: bytes, limits: Limits, targets: list[str | None]) -> bytes:
    directory = Directory(parse(content, limits))
    directory.put_links(targets)
    return directory.encode()
