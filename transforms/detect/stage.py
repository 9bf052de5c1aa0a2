import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam

from medveil.schemas.findings import PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.sources import Part
from medveil.transforms.batches import Batch
from medveil.transforms.detect.finder import Finder
from medveil.transforms.detect.samples import Samples, Telling, Verdicts, judge_samples, merge, saying_more
from medveil.transforms.detect.searching import detect
from medveil.transforms.job_stage import JobStage
from medveil.transforms.records.journal import Topic
from medveil.transforms.workspace import open_workspace


class Detect(JobStage):
    """Packs of parts in; their `findings`, the dictionary's `entries` and votes on the `language` out."""

    @beam.typehints.no_annotations
    def expand(self, packs: beam.PCollection) -> dict[str, beam.PCollection]:
        first = packs | "Search" >> beam.FlatMap(_detect, self.ref).with_outputs(
            "entries", "language", "samples", "waiting", main="findings"
        )
        wider = first.samples | "Samples by document" >> beam.GroupByKey() | beam.FlatMap(_telling, self.ref)
        second = first.waiting | "Judge by all parts" >> beam.FlatMap(
            _reconsider, self.ref, beam.pvalue.AsDict(wider)
        ).with_outputs("entries", main="findings")
        return {
            "findings": (first.findings, second.findings) | "All findings" >> beam.Flatten(),
            "entries": (first.entries, second.entries) | "All entries" >> beam.Flatten(),
            "language": first.language,
        }


@functools.lru_cache(maxsize=1)
def finder_for(ref: JobRef) -> Finder:
    workspace = open_workspace(ref)
    return Finder(workspace.settings, workspace.vocabulary)


def _detect(pack: list[Part], ref: JobRef) -> Iterator[Any]:
    workspace = open_workspace(ref)
    detected = detect(pack, finder_for(ref), workspace)
    beam.metrics.Metrics.counter("medveil", "parts_searched").inc(len(pack))
    workspace.progress.add(searched=sum(part.weight for part in pack))
    workspace.journal.note(Topic.SEARCHED, ((part.path[0], part.weight) for part in pack))
    workspace.journal.note(Topic.FOUND, detected.counts)
    for place, drawn in detected.samples.items():
        yield beam.pvalue.TaggedOutput("samples", (workspace.source_id(pack[place].key), drawn.samples))
    verdicts = {place: drawn.verdicts for place, drawn in detected.samples.items()}
    yield beam.pvalue.TaggedOutput("waiting", (detected.findings, verdicts)) if verdicts else detected.findings
    yield beam.pvalue.TaggedOutput("entries", detected.entries)
    yield beam.pvalue.TaggedOutput("language", detected.chinese_lead)


@beam.typehints.no_annotations
def _telling(group: tuple[str, Iterable[Samples]], ref: JobRef) -> Iterator[tuple[str, Telling]]:
    source_id, parts = group
    if telling := judge_samples(merge(parts), open_workspace(ref).vocabulary):
        yield source_id, telling


@beam.typehints.no_annotations
def _reconsider(
    waiting: tuple[list[PartFindings], dict[int, Verdicts]], ref: JobRef, wider: Mapping[str, Telling]
) -> Iterator[Any]:
    """Search a part again if its document says more of a column than it does alone."""
    findings, workspace = Batch(waiting[0]), open_workspace(ref)
    for place, own in waiting[1].items():
        part = findings[place].part
        if samples := saying_more(wider.get(workspace.source_id(part.key), {}), own):
            again = detect([part], finder_for(ref), workspace, samples)
            findings[place] = again.findings[0]
            yield beam.pvalue.TaggedOutput("entries", again.entries)
    yield findings
