"""Refuse a dangerous or wrong call before anything is created."""

import itertools
import os
from pathlib import Path
from typing import NamedTuple

from medveil.schemas.errors import WrongCall
from medveil.schemas.records import Delivery
from medveil.transforms import storage
from medveil.transforms.inventory.listing import is_litter
from medveil.transforms.records.folder import RecordsFolder, is_records_folder
from medveil.transforms.records.ledger import Ledger

PathLike = str | os.PathLike[str]


class Places(NamedTuple):
    input: Path
    output: Path
    records: Path


def locate(input: PathLike, output: PathLike, records: PathLike | None) -> Places:
    if any("://" in os.fspath(path) for path in (input, output, records or "")):
        raise WrongCall("Only local paths are supported. Mount the store, or copy its files to this machine.")
    source, target = Path(input).resolve(), Path(output).resolve()
    places = Places(source, target, Path(records).resolve() if records else target.parent / "_medveil")
    if not (source.is_dir() or source.is_file()):
        raise WrongCall(f"The input {input} does not exist. Name a folder or a file.")
    if any(is_records_folder(str(folder)) for folder in (source, *source.parents)):
        raise WrongCall("The input is, or is inside, a records folder, which holds the key. Name the export instead.")
    names = ("INPUT", "OUTPUT", "the records folder")
    for (inner_name, inner), (outer_name, outer) in itertools.permutations(zip(names, places, strict=True), 2):
        if inner.is_relative_to(outer):
            remedy = "with --records" if "records" in inner_name + outer_name else "for OUTPUT"
            raise WrongCall(
                f"These must be apart, but {inner_name} is inside {outer_name}. Name another folder {remedy}."
            )
    for name, folder in zip(names[1:], places[1:], strict=True):
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise WrongCall(f"There is no room for {name}: {existing} is not a folder that you can write to.")
    return places


def standing_deliveries(output: Path, records: RecordsFolder) -> tuple[list[Delivery], list[str]]:
    """Return the earlier deliveries in the output, and the partial files that a killed run left there."""
    deliveries, partial, ledger = [], [], None
    for entry in storage.walk(str(output)) if output.exists() else ():
        if entry.path.endswith(storage.PARTIAL_SUFFIX):
            partial.append(entry.path)
        elif not is_litter(entry.path):
            ledger = ledger or Ledger(records)
            delivery = ledger.recognize(str(output), entry)
            if delivery is None:  # its name is not shown: it may be an identifier
                raise WrongCall(
                    f"{output} holds a file that {records.root} did not deliver, or that was changed since. "
                    "Name an empty or new folder for OUTPUT, or the records that made it with --records."
                )
            deliveries.append(delivery)
    return deliveries, partial
