"""Give a delivered document back, by the edits that the vault has for each of its parts."""

import dataclasses
import hashlib
from collections.abc import Iterator
from typing import BinaryIO

from medveil.schemas.records import Reversal
from medveil.schemas.restoration import Note, RestoredFile, Return
from medveil.schemas.settings import Limits
from medveil.schemas.sources import Part
from medveil.transforms.formats.base import Container, Context, Format
from medveil.transforms.formats.registry import RECOGNIZED
from medveil.transforms.reading import changed_meanwhile, context_of, open_source
from medveil.transforms.records.catalog import Entry, digest_of
from medveil.transforms.records.shards import Row, read_shard
from medveil.transforms.workspace import Workspace

_BY_NAME = {known.name: known for known in RECOGNIZED}
# These bytes are our own writing, under limits that the run may have raised.
_NO_LIMITS = Limits(**dict.fromkeys(Limits.model_fields, 1 << 30))
_SHARDS_KEPT = 4


class Reverter:
    """It keeps the last few shards, as neighbours share one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings.model_copy(update={"limits": _NO_LIMITS})
        self._shards: dict[str, dict[tuple[str, int], Row]] = {}

    def revert(self, part: Part, entry: Entry, target: BinaryIO, outcome: RestoredFile) -> None:
        chosen, blob = _BY_NAME[entry.format], open_source(part, self._workspace, keep=False)
        if chosen.in_units and len(entry.shards) > 1:
            chosen = chosen.in_units
        context = dataclasses.replace(context_of(part, self._workspace), settings=self._settings, is_restoring=True)
        rows = (self._row(entry, shard, index) for index, shard in enumerate(entry.shards))
        outcome.status = Return.VALUES
        if chosen.restores == "nothing":
            target.writelines(blob.chunks())
            outcome.status = Return.COPIED
            outcome.note(Note.NOT_RESTORABLE)
        elif isinstance(chosen, Container):
            stream = blob.stream(part.size)
            own_rows = (self._row(entry, shard, index) for index, shard in enumerate(entry.shards))
            firsts = [first for row in own_rows for first in _reversals(row)[:1]]
            layouts = [stretch.layout for stretch in chosen.split_as_joined(stream, part.size, context, firsts)]
            units = (
                chosen.revert(chosen.extract(stream, layout, context), _reversals(row), context)
                for layout, row in zip(layouts, rows, strict=True)
            )
            chosen.join(blob.stream(part.size), units, target, context)
        elif entry.links_shard:
            target.write(self._revert_list(chosen, entry, next(rows), context))
        else:
            digests = []
            for content in _revert_stretches(chosen, blob.stream(part.size), rows, context):
                target.write(content)
                digests.append(hashlib.sha256(content).digest())
            if digest_of(digests) == entry.source_sha256:
                outcome.status = Return.EXACT
            elif chosen.restores == "bytes":
                outcome.note(Note.DIFFERS)
        outcome.note(Note.REMOVED, chosen.restores == "identifiers" and outcome.status is Return.VALUES)
        outcome.note(Note.CONVERTED, bool(chosen.delivered_suffix) and outcome.status is Return.VALUES)

    def _revert_list(self, chosen: Format, entry: Entry, row: Row, context: Context) -> bytes:
        """Edits are placed in its first writing, which still lists the files that were not delivered."""
        first, links = _reversals(self._row(entry, entry.links_shard, 1))
        content = chosen.revert(first.originals[0].encode(first.encoding), _reversals(row), context)
        pairs = zip(links.originals, links.replacements, strict=True)
        return chosen.relink(content, context, [old if new else None for old, new in pairs])

    def _row(self, entry: Entry, shard: str, index: int) -> Row:
        records = self._workspace.records
        path = records.path("vault", entry.run_id, shard)
        rows = self._shards.pop(path, None) or {
            (row["source_id"], row["part"]): row for row in read_shard(records, path)
        }
        self._shards[path] = rows
        if len(self._shards) > _SHARDS_KEPT:
            del self._shards[next(iter(self._shards))]
        return rows[entry.source_id, index]


def _reversals(row: Row) -> list[Reversal]:
    return [Reversal(**reversal) for reversal in row["reversals"]]


def _revert_stretches(chosen: Format, stream: BinaryIO, rows: Iterator[Row], context: Context) -> Iterator[bytes]:
    for row in rows:
        content = stream.read(row["size"])
        if hashlib.sha256(content).digest() != row["sha256"]:
            raise changed_meanwhile()
        yield chosen.revert(content, _reversals(row), context) if row["reversals"] else content
