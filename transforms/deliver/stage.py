import dataclasses
import itertools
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
from medveil.transforms.deliver.joining import Finished, finish_whole
from medveil.transforms.deliver.linking import DeliveredPaths, relink
from medveil.transforms.deliver.naming import veil_names
from medveil.transforms.deliver.publishing import join_and_publish, publish, withdraw
from medveil.transforms.deliver.rewriting import Staged, stage_pack
from medveil.transforms.deliver.rivals import Claim, Standing, claim_for, neighbourhood, settle_rivals
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.job_stage import JobStage
from medveil.transforms.pseudonyms.codes import Codes
from medveil.transforms.records.ledger import read_deliveries
from medveil.transforms.replace.editor import Editor
from medveil.transforms.workspace import open_workspace

STANDING = "standing.avro"  # in the run's scratch: the earlier deliveries that are in the output


class Deliver(JobStage):
    """`findings`, `dictionary`, `exceptions` and `language` in; `outcomes` and `hints` out."""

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

        by_name = {
            "claims": findings | "Name" >> beam.FlatMap(_claim_paths, ref, **tools),
            "standing": standing | "Keep names" >> beam.FlatMap(_standing_names, ref.shards),
        }
        renamed = by_name | "By name" >> beam.CoGroupByKey() | "Settle rivals" >> beam.FlatMapTuple(_settle)

        staged = findings | "Rewrite" >> beam.FlatMap(
            _stage, ref, renamed=beam.pvalue.AsDict(renamed), **tools
        ).with_outputs("parts", "lists", main="files")
        whole = staged.files | "Publish" >> beam.Map(_publish, ref)
        joined = staged.parts | "By file" >> beam.GroupByKey() | "Join and publish" >> beam.Map(_join, ref)
        others = beam.pvalue.AsIter(whole), beam.pvalue.AsIter(joined)
        lists = staged.lists | "Link and publish" >> beam.Map(_link, ref, Shared(), *others)
        published = (whole, joined, lists) | "All files" >> beam.Flatten()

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
    claims = (
        claim_for(
            found.part, veil_names(found, editor, Tally()), found.status is not Status.DELIVERED, workspace.source_id
        )
        for found in pack
        if not found.part.index and len(found.part.path) == 1  # members are named when their archive is joined
    )
    return by_shard(((neighbourhood(claim.steps[0].name), claim) for claim in claims), ref.shards)


def _standing_names(standing: list[Delivery], shards: int) -> Iterator[tuple[int, list[Standing]]]:
    paths = (Standing(old.source_id, tuple(old.path.split("/"))) for old in standing)
    return by_shard(((neighbourhood(old.names[0]), old) for old in paths), shards)


def _settle(_: int, groups: dict[str, Iterable[list[Any]]]) -> Iterable[tuple[str, str]]:
    claims, standing = (itertools.chain.from_iterable(groups[name]) for name in ("claims", "standing"))
    return list(settle_rivals(claims, standing).items())


def _stage(pack: list[PartFindings], ref: JobRef, renamed: dict[str, str], **tools: Any) -> Iterator[Any]:
    workspace = open_workspace(ref)
    files = stage_pack(pack, _editor(ref, **tools), renamed, workspace)
    workspace.progress.add(written=sum(found.part.weight for found in pack))
    yield [finish_whole(parts[0]) for parts in files if parts[0].part.is_whole_file and not parts[0].links]
    for parts in files:
        if not parts[0].part.is_whole_file:
            yield beam.pvalue.TaggedOutput("parts", (workspace.source_id(parts[0].part.path[:1]), parts))
        elif parts[0].links:
            yield beam.pvalue.TaggedOutput("lists", parts[0])


def _publish(files: list[Finished], ref: JobRef) -> list[Finished]:
    publish(files, open_workspace(ref))
    return files


def _join(group: tuple[str, Iterable[list[Staged]]], ref: JobRef) -> list[Finished]:
    source_id, batches = group
    return [join_and_publish(source_id, list(itertools.chain.from_iterable(batches)), open_workspace(ref))]


def _link(staged: Staged, ref: JobRef, shared: Shared, *others: Iterable[list[Finished]]) -> list[Finished]:
    def gather() -> DeliveredPaths:
        return DeliveredPaths(
            {one.link_key: one.path for files in itertools.chain(*others) for one in files if one.file}
        )

    workspace = open_workspace(ref)
    extent = relink(staged, staged.outcome.path, shared.acquire(gather, ref.run_id), workspace)
    return _publish([finish_whole(dataclasses.replace(staged, extent=extent))], ref)


def _outcomes(files: list[Finished]) -> list[Outcome]:
    outcomes = [outcome for finished in files for outcome in finished.outcomes]
    for status, count in Counter(outcome.status for outcome in outcomes).items():
        beam.metrics.Metrics.counter("medveil", f"documents_{status}").inc(count)
    return outcomes


def _paths_now(files: list[Finished], shards: int) -> Iterator[tuple[int, list[tuple[str, str | None]]]]:
    paths = ((finished.source_id, finished.path if finished.file else None) for finished in files)
    return by_shard(((pair[0], pair) for pair in paths), shards)


def _paths_before(standing: list[Delivery], shards: int) -> Iterator[tuple[int, list[Delivery]]]:
    return by_shard(((old.source_id, old) for old in standing), shards)


def _withdraw(groups: dict[str, Iterable[list[Any]]], ref: JobRef) -> Counter[Hint]:
    now = dict(pair for batch in groups["now"] for pair in batch)
    before = (old for batch in groups["before"] for old in batch)
    return Counter({Hint.WITHDRAWN: withdraw(before, now, open_workspace(ref).job.output)})
