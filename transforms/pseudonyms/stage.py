from collections.abc import Iterator

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.entries import ENTRY_SCHEMA
from medveil.schemas.job import JobRef
from medveil.schemas.kinds import Language
from medveil.transforms.batches import by_shard, flat, shard_of
from medveil.transforms.dictionary.entries import split_by
from medveil.transforms.job_stage import Groups, JobStage, emits_batches
from medveil.transforms.pseudonyms.table import (
    SHARD_CHARACTERS,
    exceptions_of,
    propose_codes,
    resolve_collisions,
    unsaved_mappings,
)
from medveil.transforms.records.vault import write_mappings
from medveil.transforms.workspace import open_workspace


class AssignPseudonyms(JobStage):
    """The dictionary in; the codes that do not follow from key and value out, once the vault holds them all."""

    @beam.typehints.no_annotations
    def expand(self, inputs: dict[str, beam.PCollection]) -> beam.PCollection:
        by_code = {
            "proposed": inputs["dictionary"] | "Propose codes" >> beam.FlatMap(_propose, self.ref),
            "reserved": inputs["reserved"] | "Reserve codes" >> beam.FlatMap(_reserve, self.ref.shards),
        }
        return by_code | beam.CoGroupByKey() | "Resolve and save" >> beam.Map(_resolve_and_save, self.ref)


class ChooseLanguage(JobStage):
    """Votes in; the one language of the prefixes out."""

    @beam.typehints.no_annotations
    def expand(self, votes: beam.PCollection) -> beam.PCollection:
        return votes | beam.CombineGlobally(sum) | "Settle" >> beam.Map(_settle_language, self.ref)


def _propose(entries: pa.Table, ref: JobRef) -> Iterator[tuple[int, pa.Table]]:
    workspace, seed = open_workspace(ref), None
    if workspace.settings.policy.codes == "random" and len(entries):
        seed = f"{ref.run_id}\0{shard_of(entries['value'][0].as_py(), ref.shards)}"
    claims = propose_codes(entries, workspace.key, seed)
    endings = pc.utf8_slice_codeunits(claims["code"], -SHARD_CHARACTERS).to_pylist()
    return split_by(claims, endings, ref.shards)


@emits_batches
def _reserve(codes: list[str], shards: int) -> Iterator[tuple[int, list[str]]]:
    return by_shard(((code[-SHARD_CHARACTERS:], code) for code in codes), shards)


def _resolve_and_save(group: tuple[int, Groups], ref: JobRef) -> pa.Table:
    workspace, (shard, claims) = open_workspace(ref), group
    proposed = pa.concat_tables([ENTRY_SCHEMA.empty_table(), *claims["proposed"]])
    table = resolve_collisions(proposed, list(flat(claims["reserved"])), workspace.key)
    if len(rows := unsaved_mappings(table, workspace.settings.policy.codes == "random")):
        write_mappings(workspace.records, ref.run_id, shard, rows)
    beam.metrics.Metrics.counter("medveil", "mappings_saved").inc(len(rows))
    return exceptions_of(table)


def _settle_language(chinese_lead: int, ref: JobRef) -> Language:
    workspace = open_workspace(ref)
    return workspace.records.settle_language(workspace.settings.policy.language or ("zh" if chinese_lead > 0 else "en"))
