import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.schemas.model import RoundUsage, by_round
from medveil.schemas.report import Hint
from medveil.transforms import storage
from medveil.transforms.batches import by_shard, flat, shard_of
from medveil.transforms.deliver.joining import Finished
from medveil.transforms.deliver.markers import Vote, settle_markers, votes_of
from medveil.transforms.job_stage import Groups, JobStage, emits_batches, named
from medveil.transforms.report.manifest import Announced, changes_since, manifest_files, read_manifest, spell_manifest
from medveil.transforms.report.pages import render
from medveil.transforms.report.summary import summarize
from medveil.transforms.report.totals import Totals
from medveil.transforms.workspace import Workspace, open_workspace

MOST_LINES = 500_000  # past about this many, each shard lists its files itself, and the report has only the sums
_EMPTY = 0, hashlib.sha256().hexdigest()


class WriteReport(JobStage):
    """Collections of `finished` files under names that start so, `hints`, a model's `usage` and, of a later run, the
    output's `markers` in.

    Writes the new markers, and the run's manifest and report.
    """

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> beam.PCollection:
        ref, start = self.ref, inputs["hints"].pipeline | beam.Impulse()
        by_path = {
            name: own | f"Count {name}" >> beam.FlatMap(_count, ref) for name, own in named(inputs, "finished").items()
        }
        if ref.is_later_run:
            by_path["markers"] = inputs["markers"] | "Key markers" >> beam.FlatMap(_markers_by_path, ref.shards)
            by_path["announced"] = (
                start
                | "List manifests" >> beam.FlatMap(_list_manifests, ref)
                | beam.Reshuffle()
                | "Read manifests" >> beam.FlatMap(_read_manifest, ref.shards)
            )
        # The hints come only once all is withdrawn, and no marker may be written before that.
        totals = by_path | beam.CoGroupByKey() | "Sum up" >> beam.Map(_sum_up, ref, beam.pvalue.AsIter(inputs["hints"]))
        sides = map(beam.pvalue.AsIter, [totals, *(inputs[name] for name in ("hints", "usage") if name in inputs)])
        return start | "Write" >> beam.Map(_write, ref, *sides)


class _Share(NamedTuple):
    """What one shard gets of a batch of files."""

    totals: Totals | None
    files: list[tuple[str, int, str]]
    votes: list[tuple[str, Vote]]


@emits_batches
def _count(files: list[Finished], ref: JobRef) -> Iterator[tuple[int, _Share]]:
    totals, deliveries = Totals(), (one.delivery for one in files if one.delivery)
    for finished in files:
        totals.count(finished, ref.run_id)
    sums = {shard_of(first.source_id, ref.shards): totals for first in files[:1]}
    listed = dict(by_shard(((one.path, (one.path, one.size, one.sha256.hex())) for one in deliveries), ref.shards))
    votes = dict(by_shard(((pair[0], pair) for pair in votes_of(files)), ref.shards))
    for shard in {*sums, *listed, *votes}:
        yield shard, _Share(sums.get(shard), listed.get(shard, []), votes.get(shard, []))


def _markers_by_path(markers: list[str], shards: int) -> Iterator[tuple[int, list[tuple[str, Vote]]]]:
    return by_shard(((marker, (marker, Vote.STANDS)) for marker in markers), shards)


def _list_manifests(_: bytes, ref: JobRef) -> list[tuple[str, str]]:
    workspace = open_workspace(ref)
    return [(run, path) for run in workspace.job.finished_runs for path in manifest_files(workspace.records, run)]


@emits_batches
def _read_manifest(listed: tuple[str, str], shards: int) -> Iterator[tuple[int, list[Announced]]]:
    return by_shard(((change.path, change) for change in read_manifest(*listed)), shards)


def _sum_up(group: tuple[int, Groups], ref: JobRef, _hints: object) -> tuple[int, Totals]:
    shard, groups = group
    workspace, totals = open_workspace(ref), Totals()
    shares: list[_Share] = list(flat(named(groups, "finished").values()))
    votes = flat([*(share.votes for share in shares), *groups.get("markers", ())])
    markers = settle_markers(votes, workspace.job.output)
    now = {path: (size, digest) for share in shares for path, size, digest in share.files}
    totals.count_changes(changes_since(flat(groups.get("announced", ())), now | dict.fromkeys(markers, _EMPTY)))
    for counts in filter(None, (share.totals for share in shares)):
        totals.add(counts)
    for status, count in totals.statuses.items():
        beam.metrics.Metrics.counter("medveil", f"documents_{status}").inc(count)
    if totals.lines() > MOST_LINES // ref.shards:
        _save_lists(shard, totals, workspace)
    return shard, totals


def _save_lists(shard: int, totals: Totals, workspace: Workspace) -> None:
    _save(workspace, f"manifest-{shard:04}.jsonl", spell_manifest(totals.changes))
    _save(workspace, f"files-{shard:04}.jsonl", totals.spell_files())
    totals.cut_lists(MOST_LINES // workspace.ref.shards // 10)


def _write(
    _: bytes,
    ref: JobRef,
    sums: Iterable[tuple[int, Totals]],
    hints: Iterable[Counter[Hint]],
    usage: Iterable[RoundUsage] = (),
) -> str:
    workspace, totals, shards = open_workspace(ref), Totals(), dict(sums)
    is_large = any(own.is_cut for own in shards.values())
    for shard, own in sorted(shards.items()):
        if is_large and not own.is_cut:
            _save_lists(shard, own, workspace)
        totals.add(own)
    totals.tally.hints.update(sum(hints, Counter()))
    if not is_large:
        _save(workspace, "manifest.jsonl", spell_manifest(totals.changes))
    save_report(totals, usage, workspace)
    return ref.run_id


def save_report(totals: Totals, usage: Iterable[RoundUsage], workspace: Workspace) -> None:
    report = summarize(workspace.ref.run_id, workspace.job, totals)
    report.model_rounds = by_round(usage)
    for name, page in render(report, sorted(totals.files)).items():
        _save(workspace, name, page.encode())


def _save(workspace: Workspace, name: str, content: bytes) -> None:
    storage.write_private(workspace.records.path("runs", workspace.ref.run_id, name), content)
