"""Enter a file in the ledger, and only then move it into the output."""

import os
import pickle
from collections.abc import Iterable

from medveil.schemas.records import Delivery
from medveil.transforms import storage
from medveil.transforms.deliver.joining import Finished, join_parts
from medveil.transforms.deliver.rewriting import STAGED, Staged
from medveil.transforms.records import ledger
from medveil.transforms.workspace import Workspace


def publish(files: list[Finished], workspace: Workspace) -> None:
    ready = [finished for finished in files if finished.file]
    entries = ((finished, storage.describe("", finished.file)) for finished in ready)
    deliveries = [
        Delivery(finished.source_id, finished.path, entry.size, entry.modified_ns, storage.sha256(finished.file))
        for finished, entry in entries
    ]
    ledger.announce(workspace.records, workspace.ref.run_id, deliveries)
    for finished in ready:
        try:
            storage.publish(finished.file, storage.join(workspace.job.output, finished.path))
        except OSError as error:
            finished.stop(error)


def join_and_publish(source_id: str, parts: list[Staged], workspace: Workspace) -> Finished:
    """The parts' scratch files are freed at once, so a receipt answers a bundle that Beam retries."""
    receipt = workspace.scratch("receipts", source_id)
    if storage.exists(receipt):
        finished: Finished = pickle.loads(storage.read(receipt))
    else:
        finished = join_parts(parts, workspace)
        publish([finished], workspace)
        storage.write_private(receipt, pickle.dumps(finished), durable=False)
    for file in {staged.extent.file for staged in parts if staged.extent}:
        storage.remove(workspace.scratch(STAGED), os.path.basename(file))
    return finished


def withdraw(standing: Iterable[Delivery], now: dict[str, str | None], output: str) -> int:
    """Remove earlier deliveries whose source is now stopped or renamed. `now` has this run's path for each source."""
    withdrawn = 0
    for old in standing:
        new = now.get(old.source_id, old.path)
        # Where case does not count, a new spelling is the old file.
        if new != old.path and not (new and storage.is_same_file(*(storage.join(output, p) for p in (old.path, new)))):
            storage.remove(output, old.path)
            withdrawn += 1
    return withdrawn
