from collections import Counter
from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.schemas.report import Hint
from medveil.schemas.sources import Part
from medveil.transforms.inventory.listing import list_files
from medveil.transforms.inventory.packing import pack, split
from medveil.transforms.workspace import open_workspace


class Inventory(beam.PTransform):
    """Yields `packs` of parts, and the `hints` on what was passed over."""

    def __init__(self, ref: JobRef) -> None:
        super().__init__()
        self.ref = ref

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> dict[str, beam.PCollection]:
        listed = begin | beam.Impulse() | "List" >> beam.FlatMap(_list, self.ref).with_outputs("hints", main="files")
        packs = (
            listed.files
            | "Share out files" >> beam.Reshuffle()
            | "Split large files" >> beam.FlatMap(_split, self.ref)
            | "Share out parts" >> beam.Reshuffle()
        )
        return {"packs": packs, "hints": listed.hints}


def _list(_: bytes, ref: JobRef) -> Iterator[Any]:
    hints: Counter[Hint] = Counter()
    yield from pack(list_files(open_workspace(ref).job, hints))
    yield beam.pvalue.TaggedOutput("hints", hints)


def _split(files: list[Part], ref: JobRef) -> Iterator[list[Part]]:
    workspace = open_workspace(ref)
    parts = [part for file in files for part in split(file, workspace)]
    workspace.progress.add(files=len(files), listed=sum(part.weight for part in parts))
    return pack(parts)
