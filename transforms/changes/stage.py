import functools
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import TaggedOutput
from apache_beam.utils.shared import Shared

from medveil.schemas.findings import ColumnFindings, PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.records import Delivery
from medveil.schemas.report import Hint
from medveil.schemas.sources import Part
from medveil.transforms import storage
from medveil.transforms.batches import Batch, by_shard, flat, in_batches, shard_of
from medveil.transforms.changes.comparing import Kept, compare, key_of
from medveil.transforms.changes.keeping import keep, set_aside
from medveil.transforms.changes.rechecking import Rechecker, learnt_at, may_have_learnt
from medveil.transforms.changes.survey import foreign_file, needs_a_record, recognize
from medveil.transforms.deliver.joining import Finished
from medveil.transforms.deliver.markers import is_marker
from medveil.transforms.inventory.folders import Signs, with_signs
from medveil.transforms.inventory.packing import BATCH_WEIGHT, pack
from medveil.transforms.inventory.stage import CutIntoPacks
from medveil.transforms.job_stage import Groups, JobStage, emits_batches
from medveil.transforms.records.journal import Topic
from medveil.transforms.records.ledger import read_deliveries
from medveil.transforms.slices.stage import Narrow, built_from
from medveil.transforms.workspace import open_workspace

_ENTRIES_A_BATCH = 10_000


class Survey(JobStage):
    """Yields the deliveries that are `standing` in the output, and the paths of its `markers`."""

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> dict[str, beam.PCollection]:
        start = begin | beam.Impulse()
        listed = start | "List the output" >> beam.FlatMap(_list_output, self.ref).with_outputs("markers", main="files")
        ledger = (
            start
            | "List the ledger" >> beam.FlatMap(_list_ledger, self.ref)
            | beam.Reshuffle()
            | "Read the ledger" >> beam.FlatMap(_read_ledger, self.ref)
        )
        by_path = {"files": listed.files, "ledger": ledger} | beam.CoGroupByKey()
        return {"standing": by_path | "Recognize" >> beam.Map(_recognize, self.ref), "markers": listed.markers}


class Compare(JobStage):
    """The `files`, `signs` and `gaps` of the listing, and the `standing` deliveries, in.

    Out come the files that are `changed` or new, the deliveries that are `kept`, those that are `stale`, and `hints`.
    `work` has one element, or none if no file can need any.
    """

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> dict[str, beam.PCollection]:
        by_source = {
            "files": inputs["files"] | "Key files" >> beam.FlatMap(_files_by_source, self.ref),
            "standing": inputs["standing"] | "Key deliveries" >> beam.FlatMap(_deliveries_by_source, self.ref.shards),
        }
        sides = beam.pvalue.AsDict(inputs["signs"]), beam.pvalue.AsList(inputs["gaps"])
        compared = (
            by_source
            | beam.CoGroupByKey()
            | beam.Values()
            | beam.FlatMap(_compare, self.ref, *sides).with_outputs(*_COMPARED)
        )
        sizes = beam.pvalue.AsIter(compared.changed | "Count changed" >> beam.Map(len))
        work = sizes.pvalue.pipeline | beam.Impulse() | "Any work" >> beam.FlatMap(_any_work, self.ref, sizes)
        return {"work": work} | {name: compared[name] for name in _COMPARED}


_COMPARED = "changed", "kept", "stale", "hints"


class Recheck(JobStage):
    """The `kept` deliveries and the `dictionary` in; the files to `redo` out.

    The others come out as `finished` if they were searched, or else as `untouched`. `doubted` are all the deliveries
    that were searched.
    """

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> dict[str, beam.PCollection]:
        ref, kept = self.ref, inputs["kept"]
        newest = beam.pvalue.AsList(inputs["dictionary"] | "Newest values" >> beam.Map(_newest, ref))
        sorted_out = kept | "Not searched for them" >> beam.FlatMap(_due, ref, newest).with_outputs(
            "files", "due", "doubted", "finished"
        )
        packs = sorted_out.files | CutIntoPacks(ref, counts_files=False)
        narrowed = {"packs": packs["packs"] | beam.Map(_unsearched), "dictionary": inputs["dictionary"]} | Narrow(ref)
        dictionary = beam.pvalue.AsIter(narrowed["dictionary"])
        by_file = {
            "kept": sorted_out.due,
            "found": narrowed["packs"] | "Search" >> beam.FlatMap(_recheck, ref, Shared(), dictionary),
        }
        decided = (
            by_file | beam.CoGroupByKey() | beam.Values() | beam.FlatMap(_decide, ref).with_outputs("redo", "finished")
        )
        return {
            "redo": decided.redo,
            "finished": decided.finished,
            "untouched": sorted_out.finished,
            "doubted": sorted_out.doubted,
        }


def _list_output(_: bytes, ref: JobRef) -> Iterator[Any]:
    output = open_workspace(ref).job.output
    for entries in in_batches(storage.walk(output), _ENTRIES_A_BATCH):
        for entry in entries:
            if entry.path.endswith(storage.PARTIAL_SUFFIX):  # of a run that was killed
                storage.remove(output, entry.path)
        yield from by_shard(((entry.path, entry) for entry in entries if needs_a_record(entry)), ref.shards)
        yield TaggedOutput("markers", [entry.path for entry in entries if is_marker(entry.path)])


def _list_ledger(_: bytes, ref: JobRef) -> list[str]:
    return open_workspace(ref).records.shards("ledger")


@emits_batches
def _read_ledger(path: str, ref: JobRef) -> Iterator[tuple[int, list[Delivery]]]:
    return by_shard(((one.path, one) for one in read_deliveries(open_workspace(ref).records, path)), ref.shards)


@emits_batches
def _recognize(group: tuple[int, Groups], ref: JobRef) -> list[Delivery]:
    """Flink starts a job again when a worker dies, so a receipt keeps the output as the first attempt found it."""
    (shard, groups), workspace = group, open_workspace(ref)
    receipt, output = workspace.scratch("receipts", f"standing-{shard}"), workspace.job.output
    standing = Batch[Delivery]()
    if storage.exists(receipt):
        run_by_path = pickle.loads(workspace.records.read(receipt))
        return Batch(
            {one.path: one for one in flat(groups["ledger"]) if run_by_path.get(one.path) == one.run_id}.values()
        )
    for delivery in recognize(flat(groups["files"]), flat(groups["ledger"]), output):
        if delivery is None:
            raise foreign_file(output, ref.records)
        if delivery.run_id != ref.run_id:
            standing.append(delivery)
    workspace.records.write(receipt, pickle.dumps({one.path: one.run_id for one in standing}), durable=False)
    return standing


@emits_batches
def _files_by_source(files: list[Part], ref: JobRef) -> Iterator[tuple[int, list[tuple[str, Part]]]]:
    source_id = open_workspace(ref).source_id
    pairs = ((source_id(file.path), file) for file in files)
    return by_shard(((pair[0], pair) for pair in pairs), ref.shards)


@emits_batches
def _deliveries_by_source(standing: list[Delivery], shards: int) -> Iterator[tuple[int, list[Delivery]]]:
    return by_shard(((old.source_id, old) for old in standing), shards)


def _compare(groups: Groups, ref: JobRef, signs: Mapping[str, Signs], gaps: list[bool]) -> Iterator[TaggedOutput]:
    workspace, hints = open_workspace(ref), Counter[Hint]()
    files = ((source_id, with_signs(file, signs) if signs else file) for source_id, file in flat(groups["files"]))
    changed, kept, gone, stale = compare(files, flat(groups["standing"]), workspace)
    if workspace.job.prune and any(gaps):
        hints[Hint.NOT_PRUNED] = len(gone)
    elif workspace.job.prune:
        pruned = {one.delivery.path for one in gone}
        for path in pruned:
            storage.remove(workspace.job.output, path)
        hints[Hint.PRUNED], gone = len(pruned), []
    yield from (TaggedOutput("changed", batch) for batch in pack(sorted(changed, key=key_of), BATCH_WEIGHT))
    yield from (TaggedOutput("kept", batch) for batch in in_batches(kept + gone, _ENTRIES_A_BATCH))
    yield TaggedOutput("stale", Batch(stale))
    yield TaggedOutput("hints", hints)


def _any_work(start: bytes, ref: JobRef, changed: Iterable[int]) -> list[bytes]:
    return [start] if any(changed) or may_have_learnt(open_workspace(ref)) else []


def _newest(dictionary: pa.Table, ref: JobRef) -> int:
    return pc.max(learnt_at(dictionary, ref.run_id)).as_py() or 0


def _due(kept: list[Kept], ref: JobRef, moments: list[int]) -> Iterator[TaggedOutput]:
    newest = max(moments, default=0)
    due = [one for one in kept if one.checked < newest]
    yield from (
        TaggedOutput("files", batch) for batch in pack(sorted((one.file for one in due), key=key_of), BATCH_WEIGHT)
    )
    yield from (TaggedOutput("due", pair) for pair in by_shard(((one.key, one) for one in due), ref.shards))
    yield TaggedOutput("doubted", Batch(one.delivery for one in due))
    yield from _as_finished([keep(one) for one in kept if one.checked >= newest], ref)


def _unsearched(parts: list[Part]) -> Any:
    return [PartFindings(part, ColumnFindings(), layout=part.layout) for part in parts]


def _recheck(
    pack: list[PartFindings], ref: JobRef, shared: Shared, dictionary: Iterable[pa.Table]
) -> Iterator[tuple[int, list[tuple[str, int, str]]]]:
    workspace = open_workspace(ref)
    rechecker = built_from(pack, shared, ref.run_id, functools.partial(Rechecker, workspace), dictionary=dictionary)
    for found in pack:
        if moment := rechecker.newest_in(found):
            part = found.part
            shown_path = rechecker.blotted_path(part.path[0]) if part.in_output else ""
            yield shard_of(key_of(part), ref.shards), [(key_of(part), moment, shown_path)]
    weight = sum(found.part.weight for found in pack)
    workspace.progress.add(searched=weight, written=weight)


def _decide(groups: Groups, ref: JobRef) -> Iterator[TaggedOutput]:
    found = {key: (moment, shown_path) for key, moment, shown_path in sorted(flat(groups["found"]))}
    redo, finished = [], []
    for kept in flat(groups["kept"]):
        moment, shown_path = found.get(kept.key, (0, ""))
        if moment <= kept.checked:
            finished.append(keep(kept))
        elif kept.file.in_output:
            finished.append(set_aside(kept, shown_path, open_workspace(ref)))
        else:
            redo.append(kept.file)
    yield from (TaggedOutput("redo", batch) for batch in pack(sorted(redo, key=key_of), BATCH_WEIGHT))
    yield from _as_finished(finished, ref)


def _as_finished(finished: list[Finished], ref: JobRef) -> Iterator[TaggedOutput]:
    unchanged = ((one.source.path[0], one.path) for one in finished if not one.source.in_output)
    open_workspace(ref).journal.note(Topic.UNCHANGED, unchanged)
    yield from (TaggedOutput("finished", batch) for batch in in_batches(finished, _ENTRIES_A_BATCH))
