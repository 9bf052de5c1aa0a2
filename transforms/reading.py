"""Open a part of the input. Every stage that needs content reads it again through here."""

import os
import re
from typing import Any

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.report import Status
from medveil.schemas.segments import Column, Field, Form
from medveil.schemas.sources import Part, SourcePath
from medveil.transforms import storage
from medveil.transforms.formats.base import HEAD_BYTES, Context, Document, Format
from medveil.transforms.formats.decoding import decode
from medveil.transforms.formats.registry import FORMATS, find_format, read_with
from medveil.transforms.workspace import Workspace

_KNOWN_SUFFIX = re.compile(f"(?i)(?:{'|'.join(re.escape(suffix) for known in FORMATS for suffix in known.suffixes)})*$")
_UNDECODED = re.compile("[\udc80-\udcff]")


class OpenPart:
    def __init__(self, part: Part, workspace: Workspace) -> None:
        if part.refusal:
            raise Unreadable(part.refusal)
        self.context = context_of(part.path, workspace)
        with storage.open_file(storage.join(workspace.job.input, part.path[0])) as stream:
            self.format: Format = find_format(self.context.name, stream.read(HEAD_BYTES))
            stream.seek(part.start)
            self.content = stream.read(part.size)
            has_grown = part.index == part.count - 1 and stream.read(1)
        if has_grown or len(self.content) < part.size:
            raise changed_meanwhile()

    def read(self, layout: Any) -> Document:
        return read_with(self.format, self.content, self.context, layout)


def context_of(path: SourcePath, workspace: Workspace) -> Context:
    return Context(path[-1].rpartition("/")[2], workspace.settings, workspace.vocabulary)


def changed_meanwhile() -> Unreadable:
    return Unreadable("it changed while medveil was reading it; run again when the export is complete")


def explain(error: Exception) -> tuple[Status, str]:
    """Only our own messages are passed on: a library's may quote the data."""
    if isinstance(error, Held | Unreadable):
        return Status.HELD if isinstance(error, Held) else Status.FAILED, str(error)
    if isinstance(error, OSError) and error.errno:
        return Status.FAILED, f"the system reported: {os.strerror(error.errno)}"
    return Status.FAILED, f"it is damaged, or not what its name says ({type(error).__name__}); export it again"


def split_names(path: SourcePath) -> list[tuple[str, str]]:
    """Return the name of each folder and file on the way, as a stem and a suffix that must stay."""
    names = [_readable(name) for level in path for name in level.split("/")]
    return [(name[: suffix.start()], suffix[0]) for name in names if (suffix := _KNOWN_SUFFIX.search(name))]


def names_column(path: SourcePath) -> Column:
    stems = [stem for stem, _ in split_names(path)]
    return Column(Field(form=Form.PATH), stems, [1] * len(stems))


def _readable(name: str) -> str:
    """A name in GBK, unpacked on Linux, reaches Python as escapes."""
    try:
        return decode(os.fsencode(name)).body if _UNDECODED.search(name) else name
    except Unreadable:
        return _UNDECODED.sub("_", name)
