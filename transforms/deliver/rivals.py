"""Keep apart the files and folders whose names have become one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from medveil.schemas.sources import Part, Role, SourcePath
from medveil.transforms.deliver.naming import Veiled, with_mark

_MARK = re.compile(r"~[0-9a-f]{8,}")


class Step(NamedTuple):
    """One name in a path, and the source's file or folder that wants it."""

    name: str
    owner: str
    is_folder: bool
    is_changed: bool


class Claim(NamedTuple):
    """A source's wish for a path."""

    source_id: str
    steps: tuple[Step, ...]
    is_stopped: bool = False


class Standing(NamedTuple):
    """An earlier delivery that is in the output."""

    source_id: str
    names: tuple[str, ...]


def claim_for(part: Part, veiled: Veiled, is_stopped: bool, source_id: Callable[[SourcePath], str]) -> Claim:
    own_id, originals, steps = source_id(part.key), part.path[-1].split("/"), []
    for depth, (name, is_changed) in enumerate(zip(veiled.names, veiled.is_changed, strict=True), 1):
        is_folder = depth < len(originals) or part.role is Role.FOLDER
        owner = source_id((*part.path[:-1], "/".join(originals[:depth]) + "/")) if is_folder else own_id
        if depth - 1 in veiled.dated:
            owner, is_changed = source_id((name + "/",)), False
        steps.append(Step(name, owner, is_folder, is_changed))
    return Claim(own_id, tuple(steps), is_stopped)


def comparable(name: str) -> str:
    """Windows and macOS take names that differ only so for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def neighbourhood(first_name: str) -> str:
    """Paths that could become rivals, with a mark or without, have this in common."""
    return comparable(_MARK.sub("", first_name))[:20]


def settle_rivals(claims: Iterable[Claim], standing: Iterable[Standing] = ()) -> dict[str, str]:
    """Return another path, by source, for those that cannot have the one they wish for."""
    renamed = {}
    folders: list[tuple[tuple[str, ...], list[Claim], list[Standing]]] = [((), list(claims), list(standing))]
    while folders:
        above, inside, earlier = folders.pop()
        folder = _Folder(len(above), inside, earlier)
        for name, owned in folder.share_out():
            path = (*above, name)
            for claim in owned:
                if len(claim.steps) == len(path) and path != tuple(step.name for step in claim.steps):
                    renamed[claim.source_id] = "/".join(path)
            if deeper := [claim for claim in owned if len(claim.steps) > len(path)]:
                folders.append((path, deeper, folder.standing.get(comparable(name), [])))
    return renamed


class _Folder:
    """The names directly in one folder of the result."""

    def __init__(self, depth: int, claims: list[Claim], standing: list[Standing]) -> None:
        self._depth = depth
        self._wishes: dict[str, dict[Step, list[Claim]]] = defaultdict(lambda: defaultdict(list))
        self.standing: dict[str, list[Standing]] = defaultdict(list)
        for claim in claims:
            self._wishes[comparable(claim.steps[depth].name)][claim.steps[depth]].append(claim)
        for old in standing:
            if len(old.names) > depth:
                self.standing[comparable(old.names[depth])].append(old)
        self._taken = set(self._wishes)

    def share_out(self) -> Iterable[tuple[str, list[Claim]]]:
        for name, rivals in self._wishes.items():
            winner = self._winner(name, rivals)
            for step in sorted(rivals):
                yield step.name if step == winner else self._marked(step), rivals[step]

    def _winner(self, name: str, rivals: dict[Step, list[Claim]]) -> Step | None:
        """What was delivered keeps its name. Next comes what can be delivered, and then a name that is unchanged."""
        here = {old.source_id for old in self.standing.get(name, ())}
        ranked = [
            (
                here.isdisjoint(claim.source_id for claim in claims),
                all(claim.is_stopped for claim in claims),
                step.is_changed,
                step.owner,
                step,
            )
            for step, claims in rivals.items()
            if self._may_have(step, name) and not self._was_marked(step)
        ]
        return min(ranked)[-1] if ranked else None

    def _may_have(self, step: Step, name: str) -> bool:
        """A file may replace only its own delivery. A folder may go on filling one of an earlier run."""
        return all(
            step.is_folder if len(old.names) > self._depth + 1 else old.source_id == step.owner
            for old in self.standing.get(name, ())
        )

    def _was_marked(self, step: Step) -> bool:
        if not self.standing:
            return False
        name = comparable(with_mark(step.name, step.owner[:8]))
        return name in self.standing and self._may_have(step, name)

    def _marked(self, step: Step) -> str:
        mark = step.owner[:8]
        while (key := comparable(name := with_mark(step.name, mark))) in self._taken or not self._may_have(step, key):
            mark += step.owner[len(mark) % len(step.owner)]
        self._taken.add(key)
        return name
