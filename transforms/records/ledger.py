"""The ledger: which files these records delivered."""

from collections import defaultdict
from dataclasses import asdict

from medveil.schemas.records import DELIVERY_SCHEMA, Delivery
from medveil.transforms import storage
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.shards import read_shard, write_shard


def write_deliveries(records: RecordsFolder, path: str, deliveries: list[Delivery]) -> None:
    write_shard(records, path, DELIVERY_SCHEMA, map(asdict, deliveries))


def read_deliveries(records: RecordsFolder, path: str) -> list[Delivery]:
    return [Delivery(**row) for row in read_shard(records, path)]


def announce(records: RecordsFolder, run_id: str, deliveries: list[Delivery]) -> None:
    if deliveries:
        write_deliveries(records, records.path("ledger", run_id, f"{deliveries[0].source_id}.avro"), deliveries)


class Ledger:
    def __init__(self, records: RecordsFolder) -> None:
        self._by_path: dict[str, list[Delivery]] = defaultdict(list)
        for shard in reversed(records.shards("ledger")):
            for delivery in read_deliveries(records, shard):
                self._by_path[delivery.path].append(delivery)

    def recognize(self, output: str, entry: storage.Entry) -> Delivery | None:
        """Return the delivery that this file is. Content decides, so an output may be moved or copied."""
        candidates = [delivery for delivery in self._by_path.get(entry.path, ()) if delivery.size == entry.size]
        if entry.problem or not candidates:
            return None
        for delivery in candidates:
            if delivery.modified_ns == entry.modified_ns:
                return delivery
        digest = storage.sha256(storage.join(output, entry.path))
        return next((delivery for delivery in candidates if delivery.sha256 == digest), None)
