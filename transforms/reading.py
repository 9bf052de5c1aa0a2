"""Open a part of the input. Every stage that needs content reads it again through here."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable
from typing import Any

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.findings import PartFindings
from medveil.schemas.report import Status
from medveil.schemas.segments import Column, Edits, Field, Form
from medveil.schemas.sources import Part, Role, SourcePath
from medveil.transforms import storage
from medveil.transforms.archives.access import reach, verify
from medveil.transforms.archives.blobs import Blob
from medveil.transforms.archives.name_encodings import decode_names
from medveil.transforms.archives.registry import ARCHIVES, UNOPENED_SUFFIXES
from medveil.transforms.formats.base import HEAD_BYTES, Container, Context, Document, Format, Rewritten
from medveil.transforms.formats.registry import FORMATS, find_format, read_with
from medveil.transforms.partitions import unescaped
from medveil.transforms.records.scratch import Scratch
from medveil.transforms.review.pictures import Pictures
from medveil.transforms.workspace import Workspace

SPOOL = "spool"  # the folder in the run's scratch

_SUFFIXES = [
    *(suffix for known in FORMATS for suffix in known.suffixes),
    *(suffix for known in ARCHIVES.values() for suffix in known.suffixes),
    *UNOPENED_SUFFIXES,
]
_KNOWN_SUFFIX = re.compile(f"(?i)(?:{'|'.join(map(re.escape, _SUFFIXES))}){{0,3}}\\Z")


class OpenPart:
    def __init__(self, part: Part, workspace: Workspace) -> None:
        if part.refusal:
            raise Unreadable(part.refusal)
        self.context = context_of(part, workspace)
        self.format: Format = _NameOnly()
        self.content = b""
        if part.role is not Role.DOCUMENT:
            return
        if part.spool:
            self.format, self.content = FORMATS[part.format or 0], read_spool(part, workspace)
            return
        if part.is_extracted:
            self.format = container = container_of(part)
            self.content = container.extract(open_source(part, workspace).stream(part.size), part.layout, self.context)
            return
        blob, is_last = open_source(part, workspace, keep=part.count > 1), part.index == part.count - 1
        self.content = blob.read_at(part.start, part.size + is_last)  # a byte more shows whether it has grown
        if part.route and part.count == 1:  # a larger member was verified when it was split
            verify(part.route[-1], [self.content])
        if len(self.content) != part.size:
            raise changed_meanwhile()
        self.format = find_format(part.name, self.content[:HEAD_BYTES]) if part.format is None else FORMATS[part.format]
        if isinstance(self.format, Container) and not self.format.unit_is_file:
            raise Unreadable(f"it is {self.format.name} under another name; give it its right suffix")

    def read(self, layout: Any) -> Document:
        if isinstance(self.format, _NameOnly):
            return _NoContent()
        return read_with(self.format, self.content, self.context, layout)


def read_ahead(parts: Iterable[Part], workspace: Workspace) -> None:
    """An archive that is larger than memory comes from the disk at every reading."""
    for part in parts:
        if part.size and not (part.refusal or part.route or part.spool or part.is_extracted or part.role):
            storage.start_reading(storage.join(_root_of(part, workspace), part.path[0]), part.start, part.size)


def read_again(found: PartFindings, workspace: Workspace) -> Document:
    return open_again(found, workspace).read(found.layout)


def open_again(found: PartFindings, workspace: Workspace) -> OpenPart:
    opened = OpenPart(found.part, workspace)
    if found.digest and hashlib.sha256(opened.content).digest() != found.digest:
        raise changed_meanwhile()
    return opened


class _NoContent(Document):
    def write(self, edits: Edits) -> Rewritten:
        return Rewritten(b"", [])


class _NameOnly(Format):
    """An archive or a folder, where only the name is there to be searched."""

    name = ""
    suffixes = ()

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        return _NoContent()


def open_source(part: Part, workspace: Workspace, keep: bool = True) -> Blob:
    """Return the bytes of the whole document or archive. `keep` says that more will be read from them later."""
    if part.stamp and part.stamp != stamp_of(part, workspace):
        raise changed_meanwhile()
    file = storage.join(_root_of(part, workspace), part.path[0])
    return reach(file, (workspace.ref.run_id, part.stamp), part.route, workspace.settings.limits, keep)


def read_spool(part: Part, workspace: Workspace) -> bytes:
    return _spool(workspace, part.spool)[part.start : part.start + part.size]


@functools.lru_cache(maxsize=4)
def _spool(workspace: Workspace, name: str) -> bytes:
    return workspace.records.read(workspace.scratch(SPOOL, name))


def container_of(part: Part) -> Container:
    found = FORMATS[part.format or 0]
    assert isinstance(found, Container)
    return found


def stamp_of(part: Part, workspace: Workspace) -> tuple[int, int]:
    entry = storage.describe(_root_of(part, workspace), part.path[0])
    return entry.size, entry.modified_ns


def _root_of(part: Part, workspace: Workspace) -> str:
    return workspace.job.output if part.in_output else workspace.job.root_of(part.path[0])


def context_of(part: Part, workspace: Workspace) -> Context:
    scratch = Scratch(workspace.records, workspace.ref.run_id)
    pictures = Pictures(workspace.key, workspace.decisions.pictures)
    needs_rows = workspace.ref.tells_patients_apart or workspace.ref.is_assessment
    return Context(part.name, workspace.settings, workspace.vocabulary, workspace.cache, scratch, pictures, needs_rows)


def changed_meanwhile() -> Unreadable:
    return Unreadable("it changed while medveil was reading it; run again when the export is complete")


def explain(error: Exception) -> tuple[Status, str]:
    """Only our own messages are passed on: a library's may quote the data."""
    if isinstance(error, Held | Unreadable):
        return Status.HELD if isinstance(error, Held) else Status.FAILED, str(error)
    if isinstance(error, storage.StoreError):
        return Status.FAILED, str(error)
    if isinstance(error, OSError) and error.errno:
        return Status.FAILED, f"the system reported: {os.strerror(error.errno)}"
    return Status.FAILED, f"it is damaged, or not what its name says ({type(error).__name__}); export it again"


def split_suffix(name: str) -> tuple[str, str]:
    """Return the stem, and the suffix that must stay."""
    suffix = _KNOWN_SUFFIX.search(name)
    at = suffix.start() if suffix else len(name)
    return name[:at], name[at:]


def split_names(path: SourcePath) -> list[tuple[str, str]]:
    """Split the name of each folder and file at the last level. The archives around it are parts of their own."""
    names = path[-1].split("/")
    if len(path) == 1 and not path[0].isascii():
        # Names in GBK, unpacked on Linux, are still in GBK.
        names = [decode_names([os.fsencode(name)])[0].readable for name in names]
    return [split_suffix(unescaped(name)) for name in names]


def names_column(path: SourcePath) -> Column:
    stems = [stem for stem, _ in split_names(path)]
    return Column(Field(form=Form.PATH), stems, [1] * len(stems))
