from collections import Counter
from collections.abc import Iterable

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.schemas.report import Hint, Outcome
from medveil.transforms import storage
from medveil.transforms.job_stage import JobStage
from medveil.transforms.report.pages import render
from medveil.transforms.report.summary import summarize
from medveil.transforms.workspace import open_workspace


class WriteReport(JobStage):
    """`outcomes` and `hints` in; the run's report into the records folder."""

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> beam.PCollection:
        outcomes, hints = beam.pvalue.AsIter(inputs["outcomes"]), beam.pvalue.AsIter(inputs["hints"])
        return inputs["outcomes"].pipeline | beam.Impulse() | "Write" >> beam.Map(_write, self.ref, outcomes, hints)


def _write(_: bytes, ref: JobRef, outcomes: Iterable[list[Outcome]], hints: Iterable[Counter[Hint]]) -> str:
    workspace = open_workspace(ref)
    report = summarize(ref.run_id, workspace.job, (one for batch in outcomes for one in batch), sum(hints, Counter()))
    for name, page in render(report).items():
        storage.write_private(workspace.records.path("runs", ref.run_id, name), page.encode())
    return ref.run_id
