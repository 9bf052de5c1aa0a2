"""Each round asks about the segments that have no answer yet, and then reads the packs again to apply the answers.

Text never crosses a barrier: it waits in the scratch, while its keys are shuffled to ask about each just once.
"""

import itertools
import pickle
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.ml.inference.base import RunInference
from apache_beam.pvalue import AsIter
from apache_beam.utils.shared import Shared

from medveil.schemas.findings import PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.model import RoundUsage, by_round
from medveil.transforms.batches import by_shard
from medveil.transforms.dictionary.entries import merge
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.job_stage import Collections, JobStage
from medveil.transforms.model.handler import Errand, SegmentHandler
from medveil.transforms.model.readings import Reading, Round
from medveil.transforms.model.session import session_of
from medveil.transforms.slices.stage import Narrow, built_from
from medveil.transforms.workspace import open_workspace

Tables = Iterable[pa.Table]
Pack = list[PartFindings]
Offer = tuple[str, list[tuple[int, bytes]]]  # a scratch file, and some of its keys with their places in it


class ConsultModels(JobStage):
    """`findings` and the `dictionary` in; more `findings`, the `entries` that they add, and the `usage` out."""

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> Collections:
        ref = self.ref
        done = [{"packs": inputs["findings"]} | "Search" >> Read(ref, Round(0, "search", uuid.uuid4().hex))]
        findings = done[0]["findings"]
        for number in range(1, ref.verifications + 1):
            round = Round(number, "check" if number == ref.verifications else "repair", uuid.uuid4().hex)
            known = (inputs["dictionary"], *(one["entries"] for one in done)) | f"Known {number}" >> beam.Flatten()
            packs, idle = _if_added(findings, done[-1], f"Round {number}") if number > 1 else (findings, None)
            narrowed = {"packs": packs, "dictionary": known} | f"Narrow {number}" >> Narrow(ref)
            done.append(narrowed | f"Verify {number}" >> Read(ref, round))
            findings = done[-1]["findings"]
            if idle:
                findings = (findings, idle) | f"After round {number}" >> beam.Flatten()
        usage = [one["usage"] for one in done] | "All usage" >> beam.Flatten()
        if ref.verifications:
            check = done.pop()  # its entries are doubts, which stay out of the dictionary
            packs, idle = _if_added(findings, check, "Doubts")
            narrowed = {"packs": packs, "dictionary": known} | "Narrow for doubts" >> Narrow(ref)
            sides = {"dictionary": AsIter(narrowed["dictionary"]), "doubted": AsIter(check["entries"])}
            spread = narrowed["packs"] | "Spread doubts" >> beam.Map(
                _spread_doubts, ref, round, shared=Shared(), **sides
            )
            findings = (spread, idle) | "After the doubts" >> beam.Flatten()
        entries = [one["entries"] for one in done] | "All entries" >> beam.Flatten()
        return {"findings": findings, "entries": entries, "usage": usage}


def _if_added(packs: beam.PCollection, before: Collections, label: str) -> tuple[beam.PCollection, beam.PCollection]:
    """Beam has no loops, so after a round that added nothing the packs pass the later ones by."""
    routed = packs | f"{label}?" >> beam.FlatMap(_route, AsIter(before["usage"])).with_outputs("due", "idle")
    return routed.due, routed.idle


def _route(pack: Any, before: Iterable[RoundUsage]) -> Iterator[Any]:
    yield beam.pvalue.TaggedOutput("due" if any(usage.added for usage in before) else "idle", pack)


class Read(JobStage):
    """One round over the `packs`. A verifier's also needs the `dictionary`."""

    def __init__(self, ref: JobRef, round: Round) -> None:
        super().__init__(ref)
        self.round = round

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> Collections:
        ref, findings = self.ref, inputs["packs"]
        dictionary = AsIter(inputs["dictionary"]) if self.round.is_verifier else ()
        tools = {"ref": ref, "round": self.round, "shared": Shared(), "dictionary": dictionary}
        offered = findings | "Gather" >> beam.FlatMap(_gather, **tools).with_outputs("usage", main="offers")
        asked = (
            offered.offers
            | "By key" >> beam.GroupByKey()
            | "Once each" >> beam.FlatMapTuple(_elect)
            | "By pack" >> beam.GroupByKey()
            | "Errands" >> beam.Map(_errand, ref)
            | RunInference(SegmentHandler(ref, self.round))
        )
        applied = findings | "Apply" >> beam.FlatMap(_apply, AsIter(asked), **tools).with_outputs(
            "entries", "usage", main="findings"
        )
        usage = (offered.usage, asked, applied.usage) | "Counts" >> beam.Flatten() | beam.CombineGlobally(_AddUp())
        usage |= "A round's total" >> beam.FlatMap()
        return {"findings": applied.findings, "entries": applied.entries, "usage": usage}


class _AddUp(beam.CombineFn):
    def create_accumulator(self) -> list[RoundUsage]:
        return []

    def add_input(self, totals: list[RoundUsage], usage: RoundUsage) -> list[RoundUsage]:
        return by_round([*totals, usage])

    def merge_accumulators(self, accumulators: Iterable[list[RoundUsage]]) -> list[RoundUsage]:
        return by_round(itertools.chain.from_iterable(accumulators))

    def extract_output(self, totals: list[RoundUsage]) -> list[RoundUsage]:
        return totals


def _reading(pack: Pack, ref: JobRef, round: Round, shared: Shared, dictionary: Tables) -> Reading:
    workspace = open_workspace(ref)

    def build(dictionary: Tables) -> Matcher:
        return Matcher([merge(dictionary)], workspace.settings)

    matcher = built_from(pack, shared, round.id, build, dictionary=dictionary) if round.is_verifier else None
    return Reading(round, workspace, matcher)


def _gather(pack: Pack, ref: JobRef, round: Round, **tools: Any) -> Iterator[Any]:
    reading = _reading(pack, ref, round, **tools)
    workspace = open_workspace(ref)
    segments = {reading.key_of(one.segment): one.segment for found in pack for one in reading.open(found)[2]}
    for key in session_of(ref).answers.look_up(list(segments), f"gather {round.id}"):
        reading.usage.segments_cached += 1
        del segments[key]
    yield beam.pvalue.TaggedOutput("usage", reading.usage)
    if segments:
        file = workspace.scratch("segments", round.id, f"{workspace.source_id(pack[0].part.key)}-{pack[0].part.index}")
        workspace.records.write(file, pickle.dumps(segments), durable=False)
        for shard, keys in by_shard(((key.hex(), (at, key)) for at, key in enumerate(segments)), ref.shards):
            yield shard, (file, keys)


def _elect(_: int, offers: Iterable[Offer]) -> Iterator[Offer]:
    taken: set[bytes] = set()
    for file, keys in sorted(offers):
        if own := [(at, key) for at, key in keys if key not in taken]:
            taken.update(key for _, key in own)
            yield file, own


def _errand(group: tuple[str, Iterable[list[tuple[int, bytes]]]], ref: JobRef) -> Errand:
    file, shares = group
    keys = [key for _, key in sorted(itertools.chain.from_iterable(shares))]  # neighbours give each other context
    open_workspace(ref).progress.add(asked=len(keys))
    return Errand(file, keys)


def _apply(pack: Pack, _asked: object, ref: JobRef, round: Round, **tools: Any) -> Iterator[Any]:
    reading = _reading(pack, ref, round, **tools)
    opened = [reading.open(found) for found in pack]
    keys = list({reading.key_of(one.segment) for _, _, passages in opened for one in passages})
    answers = session_of(ref).answers.look_up(keys, f"apply {round.id}")
    for found, columns, passages in opened:
        reading.apply(found, columns, passages, answers)
    yield [found for found, _, _ in opened]
    yield beam.pvalue.TaggedOutput("usage", reading.usage)
    if len(entries := reading.entries.table()):
        yield beam.pvalue.TaggedOutput("entries", entries)


def _spread_doubts(pack: Pack, ref: JobRef, round: Round, doubted: Tables, **tools: Any) -> Pack:
    reading = _reading(pack, ref, round, **tools)
    session = session_of(ref)  # Beam's Shared keeps only one thing alive, and that is the dictionary's matcher
    if round.id not in session.doubted:
        session.doubted[round.id] = Matcher([merge(doubted)], open_workspace(ref).settings)
    opened = [reading.open(found) for found in pack]
    for found, columns, passages in opened:
        reading.spread_doubts(found, columns, passages, session.doubted[round.id])
    return [found for found, _, _ in opened]
