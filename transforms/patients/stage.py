from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput

from medveil.schemas.errors import RunFailed
from medveil.schemas.findings import PartFindings
from medveil.schemas.job import JobRef
from medveil.transforms.batches import by_shard, flat
from medveil.transforms.inventory.packing import BATCH_WEIGHT, pack
from medveil.transforms.job_stage import Collections, Groups, JobStage
from medveil.transforms.patients import stored
from medveil.transforms.patients.link_stage import links_by_home, shard_in, vault_files
from medveil.transforms.patients.links import links_of
from medveil.transforms.patients.parcels import all_in, opened, parcels_by_shard, sealed
from medveil.transforms.patients.reconsidering import Outdated, outdated_by, reconsider
from medveil.transforms.patients.tying import keep_needed, read_tree, tie
from medveil.transforms.workspace import open_workspace


class FindNumbers(JobStage):
    """Packs of findings in; the same `packs` with their numbers, the `questions` about those, and `links` out."""

    @beam.typehints.no_annotations
    def expand(self, findings: beam.PCollection) -> Collections:
        found = findings | beam.FlatMap(_find_numbers, self.ref).with_outputs("packs", "questions", "links")
        return {name: found[name] for name in ("packs", "questions", "links")}


class Reconsider(JobStage):
    """The `table` and the `finished` earlier deliveries in; the files to `redo`, and the others as `finished`, out."""

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> Collections:
        ref, table = self.ref, inputs["table"]
        paths = vault_files(table.pipeline | beam.Impulse(), stored.TIES, ref)
        by_value = {"table": table, "ties": paths | "Read ties" >> beam.FlatMap(_read_ties, ref)}
        by_source = {
            "outdated": by_value | "By value" >> beam.CoGroupByKey() | "Compare" >> beam.FlatMap(_compare, ref.shards),
            "finished": inputs["finished"] | "Key deliveries" >> beam.FlatMap(_by_source, ref.shards),
        }
        decided = (
            by_source | "By source" >> beam.CoGroupByKey() | beam.FlatMap(_decide, ref).with_outputs("redo", "finished")
        )
        return {"redo": decided.redo, "finished": decided.finished}


class TieToPatients(JobStage):
    """`packs`, `questions`, `table` and `keys` in; packs of findings, each part with its ties, out."""

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> beam.PCollection:
        by_value = {name: inputs[name] for name in ("table", "questions")} | "By value" >> beam.CoGroupByKey()
        by_pack = {"packs": inputs["packs"], "answers": by_value | beam.Values() | "Answer" >> beam.FlatMap(_answer)}
        keys = beam.pvalue.AsList(inputs["keys"])
        return by_pack | "By pack" >> beam.CoGroupByKey() | "Tie" >> beam.Map(_tie, self.ref, keys)


def _find_numbers(parts: list[PartFindings], ref: JobRef) -> Iterator[TaggedOutput]:
    workspace = open_workspace(ref)
    name = f"{workspace.source_id(parts[0].part.key)}-{parts[0].part.index}"
    trees = [read_tree(found, workspace) for found in parts]
    links = set(flat(map(links_of, trees)))
    numbers = set(flat(map(keep_needed, trees)))
    yield TaggedOutput("packs", (name, sealed(list(zip(parts, trees, strict=True)))))
    yield from (TaggedOutput("links", batch) for batch in links_by_home(links, ref.shards))
    for shard, own in parcels_by_shard(((number.value, number) for number in numbers), ref.shards):
        yield TaggedOutput("questions", (shard, (name, own)))


def _read_ties(path: str, ref: JobRef) -> Iterator[tuple[int, bytes]]:
    return parcels_by_shard(
        ((one.number.value, one) for one in stored.read_ties(open_workspace(ref), path)), ref.shards
    )


def _compare(group: tuple[int, Groups], shards: int) -> Iterator[tuple[int, list[Outdated]]]:
    return _by_source(outdated_by(shard_in(group[1]["table"]), all_in(group[1]["ties"])), shards)


def _by_source(batch: Iterable[Any], shards: int) -> Iterator[tuple[int, list[Any]]]:
    return by_shard(((one.source_id, one) for one in batch), shards)


def _decide(group: tuple[int, Groups], ref: JobRef) -> Iterator[TaggedOutput]:
    redo, finished = reconsider(flat(group[1]["finished"]), flat(group[1]["outdated"]), open_workspace(ref))
    yield from (TaggedOutput("redo", batch) for batch in pack(redo, BATCH_WEIGHT))
    yield TaggedOutput("finished", finished)


def _answer(groups: Groups) -> Iterator[tuple[str, bytes]]:
    shard = shard_in(groups["table"])
    for name, numbers in groups["questions"]:
        yield name, sealed([(number, claim) for number in opened(numbers) if (claim := shard.look_up(number))])


def _tie(group: tuple[str, Groups], ref: JobRef, keys: list[int]) -> list[PartFindings]:
    name, groups = group
    workspace, parts = open_workspace(ref), list(all_in(groups["packs"]))
    if not sum(keys):
        raise RunFailed(
            f"No field of the input is named {' or '.join(workspace.settings.patients.key)}, so nothing can be tied to "
            "a patient, and nothing was delivered. Under [patients], set key to a column's header or a label, or to "
            "PatientID (DICOM), PID-3 (HL7), Patient.identifier (FHIR) or patientRole.id (CDA)."
        )
    claims = dict(all_in(groups["answers"]))
    stored.write_ties(workspace, name, [one for found, tree in parts for one in tie(found, tree, claims, workspace)])
    return [found for found, _ in parts]
