"""The vault: each value's pseudonym, and each edit's way back."""

import hashlib
import os
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from medveil.schemas.records import EDITS_SCHEMA, MAPPING_SCHEMA, Reversal
from medveil.schemas.sources import Part
from medveil.transforms import storage
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.shards import Row, read_shard, write_shard, write_table


def mapping_shards(records: RecordsFolder) -> list[str]:
    return records.shards("vault", "mappings-")


def run_of(shard: str) -> str:
    return storage.split(storage.split(shard)[0])[1]


def write_mappings(records: RecordsFolder, run_id: str, shard: int, rows: pa.Table) -> None:
    write_table(records, records.path("vault", run_id, f"mappings-{shard:04}.avro"), MAPPING_SCHEMA, rows)


def edits_row(source_id: str, part: Part, format_name: str, delivered: bytes, reversals: list[Reversal]) -> Row:
    return {
        "source_id": source_id,
        "source_path": [os.fsencode(name) for name in part.path],
        "part": part.index,
        "format": format_name,
        "size": len(delivered),
        "sha256": hashlib.sha256(delivered).digest(),
        "reversals": [reversal._asdict() for reversal in reversals],
    }


def write_edits(records: RecordsFolder, run_id: str, rows: list[Row]) -> str:
    """Return the shard's name."""
    if not rows:
        return ""
    name = f"edits-{rows[0]['source_id']}-{rows[0]['part']}.avro"
    write_shard(records, records.path("vault", run_id, name), EDITS_SCHEMA, rows)
    return name


def read_edits(records: RecordsFolder) -> Iterator[Row]:
    for path in records.shards("vault", "edits-"):
        for row in read_shard(records, path):
            yield {**row, "reversals": [Reversal(**reversal) for reversal in row["reversals"]]}


def revert(delivered: str, reversal: Reversal) -> str:
    """Give back the text as it was before its edits."""
    gaps, picks = (np.frombuffer(array, "<i4").tolist() for array in (reversal.gaps, reversal.picks))
    pieces: list[str] = []
    at = 0
    for gap, pick in zip(gaps, picks, strict=True):
        pieces += (delivered[at : at + gap], reversal.originals[pick])
        at += gap + len(reversal.replacements[pick])
    return "".join(pieces) + delivered[at:]
