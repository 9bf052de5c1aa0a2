"""De-identify the invented export beside this file, and show each line before and after."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import openpyxl

from medveil.runners.cli import main
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.ledger import read_deliveries
from medveil.transforms.records.vault import read_edits

EXPORT = Path(__file__).parent / "export"


def lines_of(path: Path) -> list[str]:
    if path.suffix != ".xlsx":
        return path.read_text("utf-8").splitlines()
    rows = openpyxl.load_workbook(path, data_only=True).worksheets[0].values
    return ["  ".join(str(cell).removesuffix(" 00:00:00") for cell in row) for row in rows]


def demo(home: Path) -> int:
    status = main(["run", str(EXPORT), str(home / "output")])
    # Names change too, so the records tell which file became which.
    records = RecordsFolder(str(home / "_medveil"))
    sources = {row["source_id"]: os.fsdecode(row["source_path"][0]) for row in read_edits(records)}
    for shard in records.shards("ledger"):
        for delivery in read_deliveries(records, shard):
            source = sources[delivery.source_id]
            print(f"\n== {source} -> {delivery.path}")
            for before, after in itertools.zip_longest(
                lines_of(EXPORT / source), lines_of(home / "output" / delivery.path)
            ):
                print(f"  {before}" if before == after else f"- {before}\n+ {after}")
    return status


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "build" / "demo"
    shutil.rmtree(folder, ignore_errors=True)
    sys.exit(demo(folder))
