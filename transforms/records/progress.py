"""Progress travels through the records folder, which workers and the launcher share on any runner."""

import contextlib
import json
import threading
import uuid
from collections import Counter

from medveil.schemas.job import Progress
from medveil.transforms import storage
from medveil.transforms.records.folder import RecordsFolder


class ProgressWriter:
    """Keeps one process's totals in a file of its own."""

    def __init__(self, records: RecordsFolder, run_id: str) -> None:
        self._path = records.scratch(run_id, "progress", uuid.uuid4().hex)
        self._totals: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, **amounts: int) -> None:
        # Windows refuses the write while the launcher reads; the next one makes up for it.
        with self._lock, contextlib.suppress(OSError):
            self._totals.update(amounts)
            storage.write_private(self._path, json.dumps(self._totals).encode(), durable=False)


def read_progress(records: RecordsFolder, run_id: str) -> Progress:
    totals: Counter[str] = Counter()
    for name in storage.names_in(records.scratch(run_id, "progress")):
        with contextlib.suppress(OSError):
            totals.update(json.loads(storage.read(records.scratch(run_id, "progress", name))))
    return Progress(**totals)
