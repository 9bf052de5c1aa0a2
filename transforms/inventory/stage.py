from collections import Counter
from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.schemas.report import Hint
from medveil.schemas.sources import Part, Role
from medveil.transforms.inventory.discs import mark_discs
from medveil.transforms.inventory.listing import list_files
from medveil.transforms.inventory.packing import BATCH_WEIGHT, pack, split
from medveil.transforms.inventory.unpacking import unpack
from medveil.transforms.job_stage import JobStage
from medveil.transforms.workspace import open_workspace


class Inventory(JobStage):
    """Yields `packs` of parts, and the `hints` on what was passed over."""

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> dict[str, beam.PCollection]:
        listed = begin | beam.Impulse() | "List" >> beam.FlatMap(_list, self.ref).with_outputs("hints", main="files")
        unpacked = (
            listed.files
            | "Share out files" >> beam.Reshuffle()
            | "Look into archives" >> beam.FlatMap(_unpack, self.ref).with_outputs("hints", main="documents")
        )
        packs = (
            unpacked.documents
            | "Share out documents" >> beam.Reshuffle()
            | "Split large documents" >> beam.FlatMap(_split, self.ref)
            | "Share out parts" >> beam.Reshuffle()
        )
        return {"packs": packs, "hints": (listed.hints, unpacked.hints) | "All hints" >> beam.Flatten()}


def _list(_: bytes, ref: JobRef) -> Iterator[Any]:
    hints: Counter[Hint] = Counter()
    yield from pack(mark_discs(list(list_files(open_workspace(ref).job, hints))), BATCH_WEIGHT)
    yield beam.pvalue.TaggedOutput("hints", hints)


def _unpack(files: list[Part], ref: JobRef) -> Iterator[Any]:
    workspace, hints = open_workspace(ref), Counter[Hint]()
    yield from pack((part for file in files for part in unpack(file, workspace, hints)), BATCH_WEIGHT)
    if +hints:
        yield beam.pvalue.TaggedOutput("hints", hints)


def _split(documents: list[Part], ref: JobRef) -> Iterator[list[Part]]:
    workspace = open_workspace(ref)
    parts = [part for document in documents for part in split(document, workspace)]
    files = sum(document.role is Role.DOCUMENT for document in documents)
    workspace.progress.add(files=files, listed=sum(part.weight for part in parts))
    return pack(parts)
