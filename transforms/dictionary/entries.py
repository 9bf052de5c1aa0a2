"""Turn findings, and the vault's mappings, into the dictionary's rows."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.blueprint import Claim
from medveil.schemas.entries import ENTRY_SCHEMA
from medveil.schemas.findings import ColumnFindings, Reach
from medveil.schemas.kinds import FAMILY, IDENTIFIERS, PEOPLE, Kind
from medveil.schemas.segments import Column
from medveil.schemas.settings import Settings
from medveil.transforms.batches import flat
from medveil.transforms.dictionary.canonical import canonical, canonical_forms
from medveil.transforms.dictionary.name_parts import name_parts
from medveil.transforms.dictionary.reach import reaches_of
from medveil.transforms.records.shards import Row

_KIND_ORDER = {kind: len(Kind) - number for number, kind in enumerate(Kind)}  # a patient outranks a doctor
_STORED_CONFIDENCE = 0.97  # an earlier run's kind yields only to a field's name


def _rank(kind: Kind, confidence: float) -> int:
    return int(confidence * 100) * 32 + _KIND_ORDER[kind]


class Allowed:
    """The user's `allow_values`, in whichever spelling they come."""

    def __init__(self, settings: Settings) -> None:
        values = settings.policy.allow_values
        self.by_kind = {kind: {canonical(kind, value) for value in values} for kind in IDENTIFIERS}


class EntryCollector:
    def __init__(self, settings: Settings) -> None:
        self._kept = settings.identifiers.kept()
        self._allowed = Allowed(settings).by_kind
        self._found: dict[tuple[Kind, float, Claim], list[str]] = defaultdict(list)

    def add(self, column: Column, findings: ColumnFindings, claim: Claim = Claim.WANTED) -> None:
        if findings.kind in IDENTIFIERS:
            self._found[findings.kind, findings.confidence, claim] += findings.whole_values(column.values)[1]
        for index, spans in findings.spans.items():
            for span in spans:
                if span.kind in IDENTIFIERS:
                    spelling = span.stands_for or column.values[index][span.start : span.end]
                    # Ranks and reaches go by whole hundredths.
                    self._found[span.kind, int(span.confidence * 100 + 1e-9) / 100, claim].append(spelling)

    def table(self) -> pa.Table:
        columns: dict[str, list[object]] = defaultdict(list)
        for (kind, confidence, claim), spellings in self._found.items():
            if kind in self._kept:
                continue
            # A value that goes after all is not of the kind that it was spared as.
            rank = 0 if claim is Claim.SPARED else _rank(kind, confidence)
            values, spellings = self._not_allowed(kind, spellings)
            groups = [(values, spellings, rank, reaches_of(kind, values, spellings, confidence))]
            if kind in PEOPLE:
                # Each part is a value of its own, since people share them. A given name is often a word, too.
                values, parts = self._not_allowed(kind, flat(map(name_parts, spellings)))
                most = (Reach.IN_CONTEXT if len(part) < 3 else Reach.EVERYWHERE for part in parts)
                groups.append((values, parts, rank - 64, map(min, reaches_of(kind, values, parts, confidence), most)))
            for values, spellings, own_rank, reaches in groups:
                for name, items in (("value", values), ("spelling", spellings), ("reach", reaches)):
                    columns[name] += items
                shared = {"family": FAMILY[kind], "kind": kind.value, "rank": own_rank, "claim": int(claim)}
                for name, item in shared.items():
                    columns[name] += [item] * len(values)
        return merge([_table(columns, len(columns["value"]))])

    def _not_allowed(self, kind: Kind, spellings: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the canonical forms, and their spellings."""
        allowed = self._allowed[kind]
        kept = [one for one in dict.fromkeys(spellings) if not allowed or canonical(kind, one) not in allowed]
        return canonical_forms(kind, kept), kept


def _table(columns: Mapping[str, Iterable[object]], length: int) -> pa.Table:
    arrays = [
        pa.array(columns[field.name], field.type) if field.name in columns else pa.nulls(length, field.type)
        for field in ENTRY_SCHEMA
    ]
    return pa.Table.from_arrays(arrays, schema=ENTRY_SCHEMA)


def stored_entries(rows: list[Row], settings: Settings, saved_at: int) -> pa.Table:
    """A mapping made under the other scheme of codes still spreads, but needs a code of this one."""
    kept, is_random = settings.identifiers.kept(), settings.policy.codes == "random"
    kinds = [row["kind"] for row in rows]
    ranks = {kind: 0 if kind in kept else _rank(kind, _STORED_CONFIDENCE) for kind in Kind}
    is_usable = [(row["scheme"] == "random") == is_random for row in rows]
    columns: dict[str, Iterable[object]] = {
        name: [row[name] for row in rows] for name in ("value", "kind", "spelling", "reach")
    }
    columns["saved_at"] = [saved_at] * len(rows)
    columns["family"] = [FAMILY[kind] for kind in kinds]
    columns["rank"] = [ranks[kind] for kind in kinds]
    columns["listed"] = [usable and row["scheme"] != "keyed" for row, usable in zip(rows, is_usable, strict=True)]
    for name, source in (("code", "code"), ("stored_reach", "reach")):
        columns[name] = [row[source] if usable else None for row, usable in zip(rows, is_usable, strict=True)]
    return _table(columns, len(rows))


def is_unsaved(table: pa.Table) -> pa.ChunkedArray:
    """Tell the new values, and the known ones that now spread further."""
    return pc.fill_null(pc.greater(table["reach"], table["stored_reach"]), True)


def merge(tables: Iterable[pa.Table]) -> pa.Table:
    """Leave one row for each value. The order of the rows does not matter."""
    table = pa.concat_tables([ENTRY_SCHEMA.empty_table(), *tables])
    numbers = table["value"].dictionary_encode().combine_chunks().indices.to_numpy()
    recurs = np.bincount(numbers)[numbers] > 1  # most codes have one row, and need no sorting
    # The chunks are slices of one array, all of which would be pickled with each.
    return pa.concat_tables([table.filter(~recurs), _merge_recurring(table.filter(recurs))]).combine_chunks()


def _merge_recurring(table: pa.Table) -> pa.Table:
    table = table.sort_by([("rank", "descending"), ("spelling", "ascending")])
    choices = {"kind": "first", "spelling": "first"}
    aggregations = [(name, choices.get(name, "max")) for name in ENTRY_SCHEMA.names[2:]]
    merged = table.group_by(["family", "value"], use_threads=False).aggregate(aggregations)
    names = ["family", "value", *(f"{name}_{choice}" for name, choice in aggregations)]
    return merged.select(names).rename_columns(ENTRY_SCHEMA.names)


def split_by(table: pa.Table, keys: Iterable[str], shards: int) -> Iterator[tuple[int, pa.Table]]:
    numbers = np.fromiter(map(zlib.crc32, map(str.encode, keys)), np.int64, len(table)) % shards  # as `shard_of` does
    for shard, rows in enumerate(np.split(numbers.argsort(kind="stable"), np.bincount(numbers).cumsum())):
        if len(rows):
            yield shard, table.take(rows)
