from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.utils.shared import Shared

from medveil.schemas.findings import PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.kinds import Language
from medveil.schemas.records import Delivery
from medveil.schemas.report import Hint, Outcome, Status, Tally
from medveil.transforms.batches import by_shard
from medveil.transforms.deliver.naming import Claim, comparable, settle_rivals, veiled_path
from medveil.transforms.deliver.publishing import join_parts, publish, withdraw
from medveil.transforms.deliver.rewriting import Staged, stage_pack
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.pseudonyms.codes import Codes
from medveil.transforms.records.ledger import read_deliveries
from medveil.transforms.replace.editor import Editor
from medveil.transforms.workspace import open_workspace

STANDING = "standing.avro"  # in the run's scratch: the earlier deliveries that are in the output


class Deliver(beam.PTransform):
    """`findings`, `dictionary`, `exceptions` and `language` in; `outcomes` and `hints` out."""

    def __init__(self, ref: JobRef) -> None:
        super().__init__()
        self.ref = ref

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> dict[str, beam.PCollection]:
        ref = self.ref
        tools = {
            "shared": Shared(),
            "dictionary": beam.pvalue.AsIter(inputs["dictionary"]),
            "exceptions": beam.pvalue.AsIter(inputs["exceptions"]),
            "language": beam.pvalue.AsSingleton(inputs["language"]),
        }
        findings = inputs["findings"] | "Share out findings" >> beam.Reshuffle()
        standing = findings.pipeline | beam.Impulse() | "Read the ledger" >> beam.Map(_read_standing, ref)

        wished = findings | "Name" >> beam.FlatMap(_claim_paths, ref, **tools)
        held = standing | "Keep names" >> beam.FlatMap(_claim_standing, ref.shards)
        renamed = (wished, held) | beam.Flatten() | "By name" >> beam.GroupByKey() | beam.FlatMapTuple(_settle)

        staged = findings | "Rewrite" >> beam.FlatMap(
            _stage, ref, renamed=beam.pvalue.AsDict(renamed), **tools
        ).with_outputs("parts", main="files")
        joined = (
            staged.parts | "By file" >> beam.GroupByKey() | "Parts" >> beam.Values() | "Join" >> beam.Map(_join, ref)
        )
        published = (staged.files, joined) | "All files" >> beam.Flatten() | "Publish" >> beam.Map(_publish, ref)

        by_source = {
            "now": published | "Paths now" >> beam.FlatMap(_paths_now, ref.shards),
            "before": standing | "Paths before" >> beam.FlatMap(_paths_before, ref.shards),
        }
        hints = by_source | beam.CoGroupByKey() | beam.Values() | "Withdraw" >> beam.Map(_withdraw, ref)
        return {"outcomes": published | "Outcomes" >> beam.Map(_outcomes), "hints": hints}


def _editor(
    ref: JobRef, shared: Shared, dictionary: Iterable[pa.Table], exceptions: Iterable[pa.Table], language: Language
) -> Editor:
    def build() -> Editor:
        workspace = open_workspace(ref)
        matcher, codes = Matcher(dictionary, workspace.settings), Codes(workspace.key, exceptions)
        return Editor(
            workspace.settings, matcher, codes, workspace.key, language, workspace.records.manifest().first_run
        )

    editor: Editor = shared.acquire(build, ref.run_id)
    return editor


def _read_standing(_: bytes, ref: JobRef) -> list[Delivery]:
    workspace = open_workspace(ref)
    return read_deliveries(workspace.records, workspace.scratch(STANDING))


def _claim_paths(pack: list[PartFindings], ref: JobRef, **tools: Any) -> Iterator[tuple[int, list[Claim]]]:
    workspace, editor = open_workspace(ref), _editor(ref, **tools)
    paths = ((found.part.path, veiled_path(found, editor, Tally())) for found in pack if not found.part.index)
    claims = (Claim(0 if (path,) == source else 2, workspace.source_id(source), path) for source, path in paths)
    return by_shard(((comparable(claim.path), claim) for claim in claims), ref.shards)


def _claim_standing(standing: list[Delivery], shards: int) -> Iterator[tuple[int, list[Claim]]]:
    return by_shard(((comparable(old.path), Claim(1, old.source_id, old.path)) for old in standing), shards)


def _settle(_: int, batches: Iterable[list[Claim]]) -> Iterable[tuple[str, str]]:
    return list(settle_rivals(claim for batch in batches for claim in batch).items())


def _stage(pack: list[PartFindings], ref: JobRef, renamed: dict[str, str], **tools: Any) -> Iterator[Any]:
    workspace = open_workspace(ref)
    results = stage_pack(pack, _editor(ref, **tools), renamed, workspace)
    workspace.progress.add(written=sum(found.part.weight for found in pack))
    yield [staged for staged in results if staged.part.is_whole_file]
    for staged in results:
        if not staged.part.is_whole_file:
            yield beam.pvalue.TaggedOutput("parts", (workspace.source_id(staged.part.path[:1]), staged))


def _join(parts: Iterable[Staged], ref: JobRef) -> list[Staged]:
    return [join_parts(parts, open_workspace(ref))]


def _publish(files: list[Staged], ref: JobRef) -> list[Staged]:
    publish(files, open_workspace(ref))
    for staged in files:
        beam.metrics.Metrics.counter("medveil", f"documents_{staged.outcome.status}").inc()
    return files


def _outcomes(files: list[Staged]) -> list[Outcome]:
    return [staged.outcome for staged in files]


def _paths_now(files: list[Staged], shards: int) -> Iterator[tuple[int, list[tuple[str, str | None]]]]:
    paths = (
        (staged.source_id, staged.outcome.path if staged.outcome.status is Status.DELIVERED else None)
        for staged in files
    )
    return by_shard(((pair[0], pair) for pair in paths), shards)


def _paths_before(standing: list[Delivery], shards: int) -> Iterator[tuple[int, list[Delivery]]]:
    return by_shard(((old.source_id, old) for old in standing), shards)


def _withdraw(groups: dict[str, Iterable[list[Any]]], ref: JobRef) -> Counter[Hint]:
    now = dict(pair for batch in groups["now"] for pair in batch)
    before = (old for batch in groups["before"] for old in batch)
    return Counter({Hint.WITHDRAWN: withdraw(before, now, open_workspace(ref).job.output)})
