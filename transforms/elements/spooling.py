"""Leave a batch of elements in the scratch as documents, and take them out again once they are rewritten."""

import itertools
import json
import pickle
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from apache_beam.coders import Coder

from medveil.schemas.errors import Unreadable
from medveil.schemas.report import Outcome
from medveil.schemas.sources import Part
from medveil.transforms.archives.blobs import File
from medveil.transforms.deliver.rewriting import Staged
from medveil.transforms.elements.spelling import rebuild, spell_row
from medveil.transforms.formats.registry import RECOGNIZED
from medveil.transforms.reading import SPOOL, explain, read_spool
from medveil.transforms.workspace import Workspace

_NUMBERS = {known.name: number for number, known in enumerate(RECOGNIZED)}
_ROWS, _TEXT = ".jsonl", ".txt"
_AS_SPACE, _AS_DIGITS = bytes.maketrans(b"01", b" \t"), bytes.maketrans(b" \t", b"01")


class Spelt(NamedTuple):
    content: bytes
    row: bytes | None  # as its collection's coder has it; a string needs none


class Stopped(NamedTuple):
    """An element that could not be checked. It is the original, so it must not be handed on."""

    collection: str
    element: Any
    reason: str


def spell(element: Any, coder: Coder, workspace: Workspace) -> Spelt:
    if not isinstance(element, str):
        return Spelt(spell_row(element, workspace.settings.limits.nesting_levels), coder.encode(element))
    try:
        return Spelt(element.encode(), None)
    except UnicodeError:
        raise Unreadable("it holds half of a surrogate pair; decode its source again") from None


def spool(batch: list[Spelt], collection: str, workspace: Workspace) -> list[Part]:
    """Each string is a document, and the rows together are one."""
    rows = [one for one in batch if one.row is not None]
    documents = [(_TEXT, "text", one.content) for one in batch if one.row is None]
    documents += [(_ROWS, "jsonl", b"".join(itertools.starmap(_numbered, enumerate(rows))))] * bool(rows)
    name, parts, at = uuid.uuid4().hex, [], 0
    for suffix, own_format, content in documents:
        number = _NUMBERS[own_format]
        parts.append(Part((collection + suffix,), len(content), at, layout="utf-8", format=number, spool=name))
        at += len(content) + 1  # so that an empty string has a start of its own
    files = {name: b"\n".join(content for _, _, content in documents)}
    if rows:
        files[name + _ROWS] = pickle.dumps([one.row for one in rows])
    for file, content in files.items():
        workspace.records.write(workspace.scratch(SPOOL, file), content, durable=False)
    return parts


def _numbered(number: int, row: Spelt) -> bytes:
    """Lines go when a patient has withdrawn, so each has its number, in white space, where nothing can edit it."""
    return b"[%s%s]\n" % (f"{number:b}".encode().translate(_AS_SPACE), row.content)


def _number_of(line: bytes) -> int:
    return int(line[1 : line.index(b"{")].translate(_AS_DIGITS), 2)


def collection_of(part: Part) -> str:
    return part.path[0].rpartition(".")[0]


def take_out(staged: Staged, coder: Coder, workspace: Workspace) -> Iterator[tuple[Outcome, list[Any]]]:
    """Yield the elements by how they ended: de-identified ones under a delivered outcome, and else the originals."""
    part, outcome = staged.part, staged.outcome
    content = File(staged.extent.file).read_at(*staged.extent[1:]) if staged.extent else None
    if part.path[0].endswith(_TEXT):
        yield outcome, [(read_spool(part, workspace) if content is None else content).decode()]
        return
    stored = workspace.records.read(workspace.scratch(SPOOL, part.spool + _ROWS))
    rows = list(map(coder.decode, pickle.loads(stored)))
    if content is None:
        yield outcome, rows
        return
    rebuilt = []
    for line in content.splitlines():
        if not (kept := json.loads(line)):
            continue
        row = rows[_number_of(line)]
        try:
            rebuilt.append(rebuild(row, kept[0]))
        except Exception as error:
            yield stopped_by(error, outcome.path), [row]
    yield outcome, rebuilt


def stopped_by(error: Exception, path: str) -> Outcome:
    return Outcome(path, *explain(error))
