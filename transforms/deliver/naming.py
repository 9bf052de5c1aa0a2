"""The names under which files are delivered. Two files never get the same one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from medveil.schemas.findings import PartFindings
from medveil.schemas.report import Tally
from medveil.schemas.segments import apply_edits
from medveil.transforms.reading import names_column, split_names
from medveil.transforms.replace.editor import Editor


class Claim(NamedTuple):
    """A source's wish for a path. Of rivals, the one that sorts first has it."""

    precedence: int  # 0: its own path, unchanged; 1: its earlier delivery stands there; 2: neither
    source_id: str
    path: str


def veiled_path(found: PartFindings, editor: Editor, tally: Tally) -> str:
    (edits,) = editor.edit([names_column(found.part.path)], [found.names], True, tally)
    names = split_names(found.part.path)
    names[-1] = names[-1][0], found.new_suffix or names[-1][1]
    return "/".join(apply_edits(stem, edits.get(index, ())) + suffix for index, (stem, suffix) in enumerate(names))


def comparable(path: str) -> str:
    """Windows and macOS take names that differ only so for the same."""
    return unicodedata.normalize("NFC", path).casefold()


def settle_rivals(claims: Iterable[Claim]) -> dict[str, str]:
    """Return another path, by source, for those that cannot have the one they wish for."""
    rivals: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        rivals[comparable(claim.path)].append(claim)
    renamed = {}
    for group in rivals.values():
        winner = min(group)
        for claim in group:
            if claim.precedence == 2 and claim.source_id != winner.source_id:
                renamed[claim.source_id] = with_mark(claim.path, claim.source_id[:8])
    return renamed


def with_mark(path: str, mark: str) -> str:
    old = PurePosixPath(path)
    stem, suffix = split_names((old.name,))[0]
    return str(old.with_name(f"{stem}~{mark}{suffix}"))
