"""Join a file's parts, enter it in the ledger, and only then move it into the output."""

import shutil
from collections.abc import Iterable

from medveil.schemas.records import Delivery
from medveil.schemas.report import Status
from medveil.transforms import storage
from medveil.transforms.deliver.rewriting import Staged
from medveil.transforms.reading import explain
from medveil.transforms.records import ledger
from medveil.transforms.workspace import Workspace


def join_parts(parts: Iterable[Staged], workspace: Workspace) -> Staged:
    """One part that was stopped stops the document."""
    ordered = sorted(parts, key=lambda staged: staged.part.index)
    first = ordered[0]
    outcome = next((staged.outcome for staged in ordered if not staged.file), first.outcome)
    for staged in ordered:
        if staged.outcome is not outcome:
            outcome.tally.add(staged.outcome.tally)
    whole = Staged(first.part, first.source_id, outcome)
    if outcome.status is Status.DELIVERED:
        try:
            path = workspace.scratch("staged", first.source_id)
            with storage.create(path) as target:
                for staged in ordered:
                    with storage.open_file(staged.file) as source:
                        shutil.copyfileobj(source, target)
            whole.file = path
        except OSError as error:
            outcome.status, outcome.reason = explain(error)
    return whole


def publish(files: list[Staged], workspace: Workspace) -> None:
    ready = [staged for staged in files if staged.file]
    entries = ((staged, storage.describe("", staged.file)) for staged in ready)
    deliveries = [
        Delivery(staged.source_id, staged.outcome.path, entry.size, entry.modified_ns, storage.sha256(staged.file))
        for staged, entry in entries
    ]
    ledger.announce(workspace.records, workspace.ref.run_id, deliveries)
    for staged in ready:
        try:
            storage.publish(staged.file, storage.join(workspace.job.output, staged.outcome.path))
        except OSError as error:
            staged.outcome.status, staged.outcome.reason = explain(error)


def withdraw(standing: Iterable[Delivery], now: dict[str, str | None], output: str) -> int:
    """Remove earlier deliveries whose source is now stopped or renamed. `now` has this run's path for each source."""
    in_use = set(now.values())
    withdrawn = 0
    for old in standing:
        if old.source_id in now and old.path not in in_use:
            new = now[old.source_id]
            if not (new and storage.is_same_file(storage.join(output, old.path), storage.join(output, new))):
                storage.remove(output, old.path)
                withdrawn += 1
    return withdrawn
