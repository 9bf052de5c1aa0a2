from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.utils.shared import Shared

from medveil.schemas.findings import DayVotes, PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.kinds import Language
from medveil.schemas.records import Delivery
from medveil.schemas.report import Hint, Status, Tally
from medveil.transforms.batches import Batch, by_shard, flat
from medveil.transforms.deliver.joining import Finished, finish
from medveil.transforms.deliver.linking import disc_of, relink
from medveil.transforms.deliver.naming import veil_names
from medveil.transforms.deliver.publishing import join_and_publish, publish, withdraw
from medveil.transforms.deliver.rewriting import Staged, stage_pack
from medveil.transforms.deliver.rivals import Claim, Step, neighbourhood, settle_rivals, standing_steps, steps_for
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.inventory.folders import link_key
from medveil.transforms.job_stage import Groups, JobStage, all_in, emits_batches, named
from medveil.transforms.pseudonyms.codes import Codes
from medveil.transforms.records.journal import Topic
from medveil.transforms.replace.day_orders import DayOrders
from medveil.transforms.replace.editor import Editor
from medveil.transforms.slices.stage import Narrow, built_from
from medveil.transforms.workspace import open_workspace

Tables = Iterable[pa.Table]
Standing = list[Finished] | list[Delivery]


class Deliver(JobStage):
    """`findings`, `dictionary`, `exceptions` and `language` in; batches of finished files out.

    A later run also gives whether there is `work`, and collections under names that start with `standing` (all the
    deliveries in the output) or `kept` (the files that stay as they are). A Flatten of those would be one more barrier.
    """

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> beam.PCollection:
        ref = self.ref
        findings, tools = packs_and_tools(inputs, ref)

        by_name = {"claims": findings | "Name" >> beam.FlatMap(_claim_paths, ref, **tools)}
        for name, own in named(inputs, "standing").items():
            work = beam.pvalue.AsList(inputs["work"])
            by_name[name] = own | f"Keep names: {name}" >> beam.FlatMap(_standing_names, ref.shards, work)
        renamed = by_name | "By name" >> beam.CoGroupByKey() | "Settle rivals" >> beam.FlatMapTuple(_settle)

        staged = findings | "Rewrite" >> beam.FlatMap(
            _stage, ref, renamed=beam.pvalue.AsDict(renamed), **tools
        ).with_outputs("parts", "lists", main="files")
        whole = staged.files | "Publish" >> beam.Map(_publish, ref)
        joined = staged.parts | "By file" >> beam.GroupByKey() | "Join and publish" >> beam.Map(_join, ref)
        listed = {"whole": whole, "joined": joined} | named(inputs, "kept")

        on_discs = {name: own | f"On discs: {name}" >> beam.FlatMap(_paths_on_discs) for name, own in listed.items()}
        by_disc = {"lists": staged.lists, **on_discs} | "By disc" >> beam.CoGroupByKey() | beam.Values()
        lists = by_disc | "Link and publish" >> beam.Map(_link, ref)
        return (whole, joined, lists) | "All files" >> beam.Flatten()


class Withdraw(JobStage):
    """Collections of `finished` files, and of deliveries that are `in doubt`, under names that start so, in.

    Hints out, once the output is rid of those that none of the files is.
    """

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> beam.PCollection:
        by_source = {
            name: own | f"Key {name}" >> beam.FlatMap(key, self.ref.shards)
            for start, key in (("finished", _paths_now), ("in doubt", _paths_by_source))
            for name, own in named(inputs, start).items()
        }
        return by_source | beam.CoGroupByKey() | beam.Values() | beam.Map(_withdraw, self.ref)


def packs_and_tools(inputs: dict[str, beam.PCollection], ref: JobRef) -> tuple[beam.PCollection, dict[str, Any]]:
    """Return the packs to edit, and the side inputs for `editor_for`."""
    votes = inputs["findings"] | "Day votes" >> beam.FlatMap(_day_votes, ref) | "Votes by document" >> beam.GroupByKey()
    narrowed = {
        "packs": inputs["findings"] | "Share out findings" >> beam.Reshuffle(),
        "dictionary": inputs["dictionary"],
        "exceptions": inputs["exceptions"],
    } | Narrow(ref)
    return narrowed["packs"], {
        "shared": Shared(),
        "dictionary": beam.pvalue.AsIter(narrowed["dictionary"]),
        "exceptions": beam.pvalue.AsIter(narrowed["exceptions"]),
        "language": beam.pvalue.AsSingleton(inputs["language"]),
        "day_orders": beam.pvalue.AsDict(votes | "Day orders" >> beam.MapTuple(_day_orders)),
    }


def editor_for(
    pack: list[PartFindings],
    ref: JobRef,
    shared: Shared,
    language: Language,
    day_orders: Mapping[str, DayOrders],
    **tables: Tables,
) -> Editor:
    def build(dictionary: Tables, exceptions: Tables) -> Editor:
        workspace = open_workspace(ref)
        matcher, codes = Matcher(dictionary, workspace.settings), Codes(workspace.key, exceptions)
        first_run = workspace.records.manifest().first_run
        editor = Editor(workspace.settings, matcher, codes, workspace.key, language, first_run)
        editor.day_orders = day_orders
        return editor

    return built_from(pack, shared, ref.run_id, build, **tables)


@beam.typehints.no_annotations
def _day_votes(pack: list[PartFindings], ref: JobRef) -> Iterator[tuple[str, DayVotes]]:
    return ((open_workspace(ref).source_id(found.part.key), found.day_votes) for found in pack if found.day_votes)


@beam.typehints.no_annotations
def _day_orders(source_id: str, votes: Iterable[DayVotes]) -> tuple[str, DayOrders]:
    return source_id, DayOrders(votes)


@emits_batches
def _claim_paths(pack: list[PartFindings], ref: JobRef, **tools: Any) -> Iterator[tuple[int, list[Claim]]]:
    workspace, editor = open_workspace(ref), editor_for(pack, ref, **tools)
    claims = {
        Claim(step, found.status is not Status.DELIVERED)
        for found in pack
        if not found.part.index and len(found.part.path) == 1  # members are named when their archive is joined
        for step in steps_for(found.part, veil_names(found, editor, Tally()), workspace.source_id)
    }
    return by_shard(((neighbourhood(claim.step), claim) for claim in claims), ref.shards)


@emits_batches
def _standing_names(standing: Standing, shards: int, work: list[bytes]) -> Iterator[tuple[int, list[Step]]]:
    steps = {step for old in standing for step in standing_steps(old.path, old.owners)} if work else ()
    return by_shard(((neighbourhood(step), step) for step in steps), shards)


def _settle(_: int, groups: Groups) -> Iterable[tuple[Step, str]]:
    return list(settle_rivals(flat(groups["claims"]), all_in(groups, "standing")).items())


def _stage(pack: list[PartFindings], ref: JobRef, renamed: dict[Step, str], **tools: Any) -> Iterator[Any]:
    workspace = open_workspace(ref)
    files = stage_pack(pack, editor_for(pack, ref, **tools), renamed, workspace)
    workspace.progress.add(written=sum(found.part.weight for found in pack))
    workspace.journal.note(Topic.WRITTEN, ((found.part.path[0], found.part.weight) for found in pack))
    workspace.journal.note(Topic.REPLACED, _counts_by_kind(files))
    whole = [parts[0] for parts in files if parts[0].part.is_whole_file and not parts[0].links]
    yield Batch(finish(staged, staged.extent, [staged.outcome]) for staged in whole)
    for parts in files:
        if not parts[0].part.is_whole_file:
            yield beam.pvalue.TaggedOutput("parts", (workspace.source_id(parts[0].part.path[:1]), parts))
        elif parts[0].links:
            yield beam.pvalue.TaggedOutput("lists", (disc_of(parts[0].part), parts))


def _counts_by_kind(files: list[list[Staged]]) -> Iterator[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for staged in flat(files):
        counts.update(staged.outcome.tally.by_kind)
    yield from counts.items()


@emits_batches
def _publish(files: list[Finished], ref: JobRef) -> list[Finished]:
    publish(files, open_workspace(ref))
    return files


@emits_batches
def _join(group: tuple[str, Iterable[list[Staged]]], ref: JobRef) -> list[Finished]:
    source_id, batches = group
    return [join_and_publish(source_id, list(flat(batches)), open_workspace(ref))]


def _paths_on_discs(files: list[Finished]) -> Iterable[tuple[str, list[tuple[str, str]]]]:
    discs: dict[str, list[tuple[str, str]]] = {}
    for one in files:
        if one.delivery and one.source.disc_depth is not None:
            discs.setdefault(disc_of(one.source), []).append((link_key(one.source.path[0]), one.path))
    return list(discs.items())


@emits_batches
def _link(groups: Groups, ref: JobRef) -> list[Finished]:
    workspace, delivered = open_workspace(ref), dict(flat(flat(groups[name] for name in groups if name != "lists")))
    linked = ((one, relink(one, one.outcome.path, delivered, workspace)) for one in flat(groups["lists"]))
    return _publish([finish(staged, extent, [staged.outcome]) for staged, extent in linked], ref)


@emits_batches
def _paths_now(files: list[Finished], shards: int) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    return _paths_by_source([one for one in files if one.delivery], shards)


@emits_batches
def _paths_by_source(batch: Standing, shards: int) -> Iterator[tuple[int, list[Any]]]:
    return by_shard(((one.source_id, (one.source_id, one.path)) for one in batch), shards)


@beam.typehints.no_annotations
def _withdraw(groups: Groups, ref: JobRef) -> Counter[Hint]:
    withdrawn = withdraw(all_in(groups, "in doubt"), all_in(groups, "finished"), open_workspace(ref).job.output)
    return Counter({Hint.WITHDRAWN: withdrawn})
