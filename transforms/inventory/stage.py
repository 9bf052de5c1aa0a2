from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput

from medveil.schemas.job import JobRef
from medveil.schemas.report import Hint
from medveil.schemas.sources import Part, Role
from medveil.transforms.inventory.file_list import FileList
from medveil.transforms.inventory.folders import Signs, with_signs
from medveil.transforms.inventory.listing import Listing
from medveil.transforms.inventory.packing import BATCH_WEIGHT, pack, split
from medveil.transforms.inventory.unpacking import unpack
from medveil.transforms.job_stage import Collections, JobStage, emits_batches
from medveil.transforms.records.journal import Topic
from medveil.transforms.workspace import open_workspace


class WalkInput(JobStage):
    """Yields batches of `files`, their folders' `signs`, `hints` on what was passed over, and if there are `gaps`."""

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> Collections:
        names = "signs", "hints", "gaps"
        listed = begin | beam.Impulse() | "List" >> beam.FlatMap(_list, self.ref).with_outputs(*names, main="files")
        return {name: listed[name] for name in ("files", *names)}


class ListFiles(JobStage):
    """Yields batches of `files`, shared out and with their signs, and the `hints` on what was passed over."""

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> Collections:
        listed = begin | WalkInput(self.ref)
        files = (
            listed["files"]
            | "Share out files" >> beam.Reshuffle()
            | "Mark discs and partitions" >> beam.Map(_with_signs, beam.pvalue.AsDict(listed["signs"]))
        )
        return {"files": files, "hints": listed["hints"]}


class CutIntoPacks(JobStage):
    """Batches of files in; `packs` of parts, and the `hints` on what was passed over in archives, out."""

    def __init__(self, ref: JobRef, counts_files: bool = True) -> None:
        super().__init__(ref)
        self._counts_files = counts_files

    @beam.typehints.no_annotations
    def expand(self, files: beam.PCollection) -> dict[str, beam.PCollection]:
        unpacked = files | "Look into archives" >> beam.FlatMap(_unpack, self.ref).with_outputs(
            "hints", main="documents"
        )
        packs = (
            unpacked.documents
            | "Share out documents" >> beam.Reshuffle()
            | "Split large documents" >> beam.FlatMap(_split, self.ref, self._counts_files)
            | "Share out parts" >> beam.Reshuffle()
        )
        return {"packs": packs, "hints": unpacked.hints}


def _list(_: bytes, ref: JobRef) -> Iterator[Any]:
    workspace = open_workspace(ref)
    listing = Listing(workspace.job, FileList(workspace.records, ref.run_id) if workspace.job.has_file_list else None)
    for files in pack(listing, BATCH_WEIGHT):
        workspace.journal.note(Topic.LISTED, ((file.path[0], file.size) for file in files))
        yield files
    yield from (TaggedOutput("signs", pair) for pair in listing.signs.items())
    yield TaggedOutput("hints", listing.hints)
    yield TaggedOutput("gaps", listing.has_gaps)


@emits_batches
def _with_signs(files: list[Part], signs: Mapping[str, Signs]) -> list[Part]:
    return [with_signs(file, signs) for file in files] if signs else files


def _unpack(files: list[Part], ref: JobRef) -> Iterator[Any]:
    workspace, hints = open_workspace(ref), Counter[Hint]()
    yield from pack((part for file in files for part in unpack(file, workspace, hints)), BATCH_WEIGHT)
    if +hints:
        yield TaggedOutput("hints", hints)


@emits_batches
def _split(documents: list[Part], ref: JobRef, counts_files: bool) -> Iterator[list[Part]]:
    workspace = open_workspace(ref)
    parts = [part for document in documents for part in split(document, workspace)]
    files = sum(document.role is Role.DOCUMENT for document in documents) * counts_files
    workspace.progress.add(files=files, listed=sum(part.weight for part in parts))
    if counts_files:
        workspace.journal.note(Topic.CUT, ((part.path[0], part.weight) for part in parts))
    return pack(parts)
