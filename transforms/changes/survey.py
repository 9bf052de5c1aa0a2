"""Recognize the files in the output."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator

from medveil.schemas.errors import WrongCall
from medveil.schemas.records import Delivery
from medveil.transforms import storage
from medveil.transforms.inventory.listing import is_litter


def needs_a_record(entry: storage.Entry) -> bool:
    return not (is_litter(entry.path) or entry.path.endswith(storage.PARTIAL_SUFFIX))


def foreign_file(output: str, records: str) -> WrongCall:
    """The file's name is not shown: it may be an identifier."""
    return WrongCall(
        f"{output} holds a file that {records} did not deliver, or that was changed since. "
        "Name an empty or new folder for OUTPUT, or the records that made it with --records."
    )


def recognize(entries: Iterable[storage.Entry], ledger: Iterable[Delivery], output: str) -> Iterator[Delivery | None]:
    """Yield the latest delivery that each file is. Content decides, so an output may be moved or copied."""
    by_path: dict[str, list[Delivery]] = defaultdict(list)
    for delivery in sorted(ledger, key=operator.attrgetter("run_id"), reverse=True):
        by_path[delivery.path].append(delivery)
    for entry in entries:
        candidates = [one for one in by_path.get(entry.path, ()) if one.size == entry.size and not entry.problem]
        found = next((one for one in candidates if one.modified_ns == entry.modified_ns), None)
        if candidates and not found:
            digest = storage.sha256(storage.join(output, entry.path))
            found = next((one for one in candidates if one.sha256 == digest), None)
        yield found
