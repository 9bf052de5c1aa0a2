from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa

from medveil.schemas.job import JobRef
from medveil.schemas.records import moment_of
from medveil.transforms.dictionary.entries import merge, split_by, stored_entries
from medveil.transforms.job_stage import JobStage
from medveil.transforms.records.shards import read_shard
from medveil.transforms.records.vault import run_of
from medveil.transforms.review.rulings import ruled_entries
from medveil.transforms.review.store import decisions_path
from medveil.transforms.workspace import open_workspace

_TABLES_BEFORE_MERGING = 64


class MergeEntries(beam.CombineFn):
    def create_accumulator(self) -> list[pa.Table]:
        return []

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        tables.append(table)
        # Merging only when the newcomers outweigh the first table keeps the total work linear.
        if len(tables) > _TABLES_BEFORE_MERGING and sum(map(len, tables[1:])) > len(tables[0]):
            return [merge(tables)]
        return tables

    def merge_accumulators(self, accumulators: Iterable[list[pa.Table]]) -> list[pa.Table]:
        return [table for tables in accumulators for table in tables]

    def extract_output(self, tables: list[pa.Table]) -> pa.Table:
        return merge(tables)


class MergeDictionaries(JobStage):
    """Several collections of entries in; one row for each value out."""

    @beam.typehints.no_annotations
    def expand(self, collections: tuple[beam.PCollection, ...]) -> beam.PCollection:
        return (
            collections
            | beam.Flatten()
            | "Key by value" >> beam.FlatMap(_key_by_value, self.ref.shards)
            | "One row a value" >> beam.CombinePerKey(MergeEntries())
            | beam.Values()
        )


class ReadVault(JobStage):
    """Yields the `entries` of earlier runs and of the steward's decisions, and the codes that are `reserved`.

    Applied to a collection, it reads only if that has its one element.
    """

    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin | beam.PCollection) -> dict[str, beam.PCollection]:
        stored = (
            (begin if isinstance(begin, beam.PCollection) else begin | beam.Impulse())
            | "List the vault" >> beam.FlatMap(_list_vault, self.ref)
            | beam.Reshuffle()
            | "Read the vault" >> beam.FlatMap(_read_vault, self.ref).with_outputs("reserved", main="entries")
        )
        return {"entries": stored.entries, "reserved": stored.reserved}


def _list_vault(_: bytes, ref: JobRef) -> list[str]:
    workspace = open_workspace(ref)
    return workspace.earlier_shards("mappings-") + [decisions_path(workspace.records)] * bool(
        workspace.decisions.rulings
    )


def _read_vault(path: str, ref: JobRef) -> Iterator[Any]:
    workspace = open_workspace(ref)
    if path == decisions_path(workspace.records):
        yield ruled_entries(workspace.decisions, workspace.settings)
        return
    rows = read_shard(workspace.records, path)
    table = stored_entries(rows, workspace.settings, moment_of(run_of(path)))
    yield table
    others = [row["code"] for row, code in zip(rows, table["code"].to_pylist(), strict=True) if code is None]
    yield beam.pvalue.TaggedOutput("reserved", others)


def _key_by_value(table: pa.Table, shards: int) -> Iterator[tuple[int, pa.Table]]:
    return split_by(table, table["value"].to_pylist(), shards)
