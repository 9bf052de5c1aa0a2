"""Compare the input with the deliveries that stand in the output."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from medveil.schemas.records import Delivery, moment_of
from medveil.schemas.sources import Part
from medveil.transforms.records.versions import source_version
from medveil.transforms.workspace import Workspace

_run_of = operator.attrgetter("run_id")


class Kept(NamedTuple):
    """A delivery that stays, unless an identifier has come to light in it."""

    file: Part  # its unchanged source, or itself if the source is gone
    delivery: Delivery
    checked: int  # the moment of the last run whose dictionary it was searched for

    @property
    def key(self) -> str:
        return key_of(self.file)


class Compared(NamedTuple):
    changed: list[Part]
    kept: list[Kept]
    gone: list[Kept]
    stale: list[Delivery]  # their sources have changed, or have a later delivery


def key_of(part: Part) -> str:
    return ("output/" if part.in_output else "input/") + part.path[0]


def compare(files: Iterable[tuple[str, Part]], standing: Iterable[Delivery], workspace: Workspace) -> Compared:
    """Each file comes with its source id."""
    undone = set(workspace.job.undone_runs)
    by_source: dict[str, list[Delivery]] = defaultdict(list)
    for delivery in standing:
        by_source[delivery.source_id].append(delivery)

    @functools.cache
    def checked_at(run_id: str) -> int:
        return moment_of(max([run_id, *workspace.job.finished_runs[-1:]]))

    def kept(file: Part, delivery: Delivery) -> Kept:
        return Kept(file, delivery, checked_at(delivery.run_id))

    compared = Compared([], [], [], [])
    for source_id, file in files:
        # A run that was killed may have left an old name beside the new one.
        own = sorted(by_source.pop(source_id, ()), key=_run_of)
        if own and own[-1].source_version == source_version(file, workspace) and own[-1].run_id not in undone:
            compared.kept.append(kept(file, own.pop()))
        else:
            compared.changed.append(file)
        compared.stale.extend(own)
    for deliveries in by_source.values():
        compared.gone.extend(kept(Part((one.path,), one.size, in_output=True), one) for one in deliveries)
    return compared
