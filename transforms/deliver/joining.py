"""Put a file together again from its staged parts: stretches into documents, and members into archives."""

import itertools
import operator
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from typing import Any, BinaryIO

from medveil.schemas.records import Delivery
from medveil.schemas.report import Hint, Outcome, Status
from medveil.schemas.sources import Part, Role, SourcePath
from medveil.transforms import storage
from medveil.transforms.archives.base import Packed
from medveil.transforms.archives.blobs import File, Slice
from medveil.transforms.archives.registry import ARCHIVES, find_archive
from medveil.transforms.deliver.linking import relink
from medveil.transforms.deliver.page_figures import sum_up_pages
from medveil.transforms.deliver.rewriting import STAGED, Extent, Staged
from medveil.transforms.deliver.rivals import Claim, path_of, settle_rivals
from medveil.transforms.inventory.folders import link_key
from medveil.transforms.reading import container_of, context_of, explain, open_source
from medveil.transforms.records.catalog import FOLDER_DIGEST, Entry, digest_of, entry_for
from medveil.transforms.workspace import Workspace


@dataclass(slots=True)
class Finished:
    """A file that is ready to be published, that stands in the output, or that was stopped."""

    source: Part
    source_id: str
    path: str
    owners: list[str]
    file: str  # in the scratch, if it is to be published
    outcomes: list[Outcome]  # its lines in the report: its own or its members'; a kept delivery has them itself
    delivery: Delivery | None = None  # once it stands in the output
    entries: list[Entry] = field(default_factory=list)  # for the catalog, until it is published

    def __reduce__(self) -> tuple[Any, ...]:
        return Finished, _values_of(self)  # quicker than a dataclass's own way

    def stop(self, error: Exception) -> None:
        self.file, self.delivery = "", None
        _stop(self.outcomes, error)


_values_of = operator.attrgetter(*(one.name for one in fields(Finished)))


def finish(staged: Staged, extent: Extent | None, outcomes: list[Outcome], entries: Sequence[Entry] = ()) -> Finished:
    entries = (entries or _Node([staged], outcomes).entries()) if extent else ()
    owners, file = [step.owner for step in staged.steps], extent.file if extent else ""
    # What a list says depends on other files, so it has no version that would spare it the next run.
    source = replace(staged.part, layout=None, version="" if staged.links else staged.part.version)
    return Finished(source, staged.source_id, staged.outcome.path, owners, file, outcomes, entries=list(entries))


def join_parts(parts: Iterable[Staged], workspace: Workspace) -> Finished:
    joiner = _Joiner(parts, workspace)
    try:
        node = joiner.join(joiner.root, joiner.root[0].outcome.path)
    finally:
        joiner.free_interim_files()
    if not node.extent:
        return finish(node.first, None, node.lines)
    own, *members = node.entries()
    entries = [own, *(entry._replace(archive_sha256=own.sha256) for entry in members)]
    return finish(node.first, node.extent, node.lines, entries)


@dataclass(slots=True)
class _Node:
    """A document, an archive or a folder entry, joined."""

    parts: list[Staged]
    lines: list[Outcome]
    extent: Extent | None = None
    digest: bytes = b""  # without its wrapping; empty where it is that of its one part
    inner: list[Entry] = field(default_factory=list)

    @property
    def first(self) -> Staged:
        return self.parts[0]

    def entries(self) -> list[Entry]:
        first, traces = self.first, [staged.trace for staged in self.parts if staged.trace]
        digest = self.digest or traces[0].digest
        own = entry_for(first.source_id, first.part, first.outcome.path, first.outcome.format, digest, traces)
        return [own._replace(has_code=any(entry.has_code for entry in (own, *self.inner))), *self.inner]


class _Joiner:
    def __init__(self, parts: Iterable[Staged], workspace: Workspace) -> None:
        self._workspace = workspace
        by_key: dict[SourcePath, list[Staged]] = defaultdict(list)
        for staged in sorted(parts, key=lambda staged: staged.part.index):
            by_key[staged.part.key].append(staged)
        self._inside: dict[SourcePath, list[list[Staged]]] = defaultdict(list)
        for key, own in by_key.items():
            self._inside[key[:-1]].append(own)
        (self.root,) = self._inside[()]
        self._interim: list[str] = []

    def join(self, parts: list[Staged], path: str) -> _Node:
        first = parts[0]
        first.outcome.path = path
        if first.part.role is not Role.DOCUMENT and first.outcome.status is Status.HELD:  # for its name
            return _Node(parts, [first.outcome])
        if first.part.role is Role.FOLDER:
            return _Node(
                parts, [], None if first.outcome.status is Status.EXCLUDED else Extent("", 0, 0), FOLDER_DIGEST
            )
        return self._join_archive(first) if first.part.role is Role.ARCHIVE else self._join_document(parts)

    def free_interim_files(self) -> None:
        for name in self._interim:
            storage.remove(self._workspace.scratch(STAGED), name)

    def _join_document(self, parts: list[Staged]) -> _Node:
        """One part that was stopped stops the document."""
        first = parts[0]
        stopped = (staged.outcome for staged in parts if not staged.extent)
        outcome = min(stopped, key=lambda one: one.status is not Status.EXCLUDED, default=first.outcome)
        if first.outcome.pages:
            sum_up_pages([staged.outcome for staged in parts], outcome)
        outcome.path = first.outcome.path
        for staged in parts:
            if staged.outcome is not outcome:
                outcome.tally.add(staged.outcome.tally)
        node = _Node(parts, [outcome])
        if outcome.status is Status.DELIVERED:
            try:
                extents = [staged.extent for staged in parts if staged.extent]
                if first.part.is_extracted:
                    self._settle(node, self._join_units(first, extents))
                elif first.part.count > 1:
                    node.digest, node.extent = self._join_stretches(first, extents)
                else:
                    node.extent = extents[0]
            except Exception as error:
                _stop(node.lines, error)
        return node

    def _join_stretches(self, own: Staged, extents: list[Extent]) -> tuple[bytes, Extent]:
        with ThreadPoolExecutor(1) as pool:  # the other cores have often nothing left to do
            digest = pool.submit(digest_of, _chunks(extents))
            extent = self._concatenate(own, extents)
            return digest.result(), extent

    def _join_units(self, own: Staged, extents: list[Extent]) -> Extent:
        part = own.part
        source = open_source(part, self._workspace).stream(part.size)
        units = (File(file).read_at(start, size) for file, start, size in extents)
        file, target = self._create(own, is_last_step=not part.wrapping)
        with target:
            container_of(part).join(source, units, target, context_of(part, self._workspace))
            return Extent(file, 0, target.tell())

    def _settle(self, node: _Node, bare: Extent) -> None:
        node.digest = digest_of(_chunks([bare]))
        node.extent = self._concatenate(node.first, [bare]) if node.first.part.wrapping else bare

    def _join_archive(self, own: Staged) -> _Node:
        members = sorted(self._inside[own.part.key], key=lambda parts: parts[0].part.entry.number)
        paths = self._member_paths(members)
        nodes = [self.join(parts, f"{own.outcome.path}/{path}") for parts, path in zip(members, paths, strict=True)]
        self._relink(nodes, paths)
        whole = _Node([own], [line for node in nodes for line in node.lines])
        delivered = next((line for line in whole.lines if line.status is Status.DELIVERED), None)
        if not delivered:
            if {line.status for line in whole.lines} == {Status.EXCLUDED}:
                return whole
            if whole.lines:
                own.outcome.status, own.outcome.reason = Status.FAILED, "none of its members could be delivered"
            whole.lines.append(own.outcome)
            if own.outcome.status is not Status.DELIVERED:
                return whole
        # The names of an archive and its folder entries have no line of their own, but were replaced too.
        for staged in (own, *(node.first for node in nodes if node.first.part.role is Role.FOLDER)):
            if staged.outcome is not (delivered or own.outcome):
                (delivered or own.outcome).tally.add(staged.outcome.tally)
        kept = [(node, path + "/" * (not node.lines)) for node, path in zip(nodes, paths, strict=True) if node.extent]
        try:
            whole.inner = [entry for node, _ in kept for entry in node.entries()]
            self._settle(whole, self._write_archive(own, kept))
        except Exception as error:
            _stop(whole.lines, error)
        return whole

    def _relink(self, nodes: list[_Node], paths: list[str]) -> None:
        pairs = [(node, path) for node, path in zip(nodes, paths, strict=True) if node.extent]
        if lists := [(node, path) for node, path in pairs if node.first.links]:
            delivered = {link_key(node.first.part.path[-1]): path for node, path in pairs}
            for node, path in lists:
                node.extent = relink(node.first, path, delivered, self._workspace)
                if node.extent:
                    self._interim.append(os.path.basename(node.extent.file))

    def _member_paths(self, members: list[list[Staged]]) -> list[str]:
        firsts = [parts[0] for parts in members]
        renamed = settle_rivals(Claim(step, first.outcome.is_missing) for first in firsts for step in first.steps)
        for first in firsts:
            if any(step in renamed for step in first.steps):
                first.outcome.tally.hints[Hint.RENAMED] = 1
        return [path_of(first.steps, renamed) for first in firsts]

    def _write_archive(self, own: Staged, kept: list[tuple[_Node, str]]) -> Extent:
        archive = find_archive(own.part.name)
        assert archive
        own.outcome.format = archive.name
        members = (
            Packed(node.first.part.entry, path, node.extent.size, _chunks([node.extent]))
            for node, path in kept
            if node.extent
        )
        file, target = self._create(own, is_last_step=not own.part.wrapping)
        with target:
            archive.write(target, members)
            return Extent(file, 0, target.tell())

    def _concatenate(self, own: Staged, extents: list[Extent]) -> Extent:
        file, target = self._create(own, is_last_step=True)
        with target:
            if wrapping := own.part.wrapping:
                size = sum(extent.size for extent in extents)
                ARCHIVES[wrapping.archive].write(target, [Packed(wrapping, "", size, _chunks(extents))])
            else:
                for extent in extents:
                    target.writelines(_chunks([extent]))
                    if len(own.part.path) == 1:  # it will be published
                        storage.start_sync(file)
            return Extent(file, 0, target.tell())

    def _create(self, own: Staged, is_last_step: bool) -> tuple[str, BinaryIO]:
        name = f"{own.source_id}-{'joined' if is_last_step else 'unwrapped'}"
        if len(own.part.path) > 1 or not is_last_step:
            self._interim.append(name)
        file = self._workspace.scratch(STAGED, name)
        return file, storage.create(file)


def _chunks(extents: list[Extent]) -> Iterator[bytes]:
    return itertools.chain.from_iterable(Slice(File(file), start, size).chunks() for file, start, size in extents)


def _stop(outcomes: list[Outcome], error: Exception) -> None:
    for outcome in outcomes:
        if outcome.status is Status.DELIVERED:
            outcome.status, outcome.reason = explain(error)
