"""Read the parts of a pack, and find what is in them."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pyarrow as pa

from medveil.schemas.blueprint import Claim
from medveil.schemas.errors import Doubtful
from medveil.schemas.findings import ColumnFindings, PartFindings
from medveil.schemas.kinds import IDENTIFIERS, Kind
from medveil.schemas.segments import Column
from medveil.schemas.settings import Settings
from medveil.schemas.sources import Part
from medveil.transforms.batches import Batch
from medveil.transforms.detect.finder import Finder
from medveil.transforms.detect.samples import Drawn, Samples, draw
from medveil.transforms.dictionary.entries import EntryCollector
from medveil.transforms.fields.folding import HAN
from medveil.transforms.reading import OpenPart, explain, names_column, read_ahead
from medveil.transforms.replace.day_orders import day_votes
from medveil.transforms.review.holding import hold_in_doubt
from medveil.transforms.workspace import Workspace


class Detected(NamedTuple):
    findings: list[PartFindings]
    entries: pa.Table
    chinese_lead: int  # positive where the text is mainly Chinese
    samples: dict[int, Drawn]  # by the place among the findings, for parts of split documents
    counts: Iterator[tuple[str, int]]  # by kind, worked out only if they are asked for


def detect(pack: list[Part], finder: Finder, workspace: Workspace, wider: Samples | None = None) -> Detected:
    read_ahead(pack, workspace)
    parts = [_read(part, workspace) for part in pack]
    pairs = [(column, found.hints) for found, columns in parts for column in columns]
    results = iter(finder.find(pairs, wider))
    collector = EntryCollector(workspace.settings)
    narrow = _narrowing(workspace.settings)

    def learn(column: Column, findings: ColumnFindings) -> None:
        for claim, learnt in narrow(column, findings).items():
            collector.add(column, learnt, claim)

    samples: dict[int, Drawn] = {}
    for place, (found, columns) in enumerate(parts):
        found.names, *found.columns = own = [next(results) for _ in columns]
        for column, findings in zip(columns, own, strict=True):
            learn(column, findings)
        if found.part.count > 1:
            found.day_votes = day_votes(columns[1:], found.columns)
            if (drawn := draw(columns[1:], found.columns, workspace.vocabulary)).samples:
                samples[place] = drawn
    if workspace.settings.pins:
        from medveil.transforms.pins.pinned import Pinned

        pinned = Pinned(workspace.settings, workspace.vocabulary)
        for found, columns in parts:
            pinned.apply(found, columns[1:], finder, learn)
    sample = " ".join(value[:500] for _, columns in parts for column in columns[1:] for value in column.values[:20])
    lead = 10 * len(re.findall(f"[{HAN}]", sample)) - len(re.findall("[a-z]", sample))
    return Detected(Batch(found for found, _ in parts), collector.table(), lead, samples, _counts_by_kind(parts))


def _counts_by_kind(parts: list[tuple[PartFindings, list[Column]]]) -> Iterator[tuple[str, int]]:
    counts: Counter[Kind] = Counter()
    for found, columns in parts:
        for column, findings in zip(columns, [found.names, *found.columns], strict=True):
            counts[findings.kind] += sum(column.counts)
            for index, spans in findings.spans.items():
                counts[findings.kind] -= column.counts[index]
                for span in spans:
                    counts[span.kind] += column.counts[index]
    yield from ((kind, count) for kind, count in (+counts).items() if kind in IDENTIFIERS)


def _narrowing(settings: Settings) -> Callable[[Column, ColumnFindings], dict[Claim, ColumnFindings]]:
    if settings.blueprint is None:
        return lambda _, findings: {Claim.WANTED: findings}
    from medveil.transforms.blueprints.narrowing import Narrowing

    return Narrowing(settings.blueprint).narrow


def _read(part: Part, workspace: Workspace) -> tuple[PartFindings, list[Column]]:
    """The first column is the path, which the report needs even for a file that cannot be read."""
    found, columns = PartFindings(part, ColumnFindings()), [names_column(part.path)]
    started = time.perf_counter()
    try:
        opened = OpenPart(part, workspace)
        document = opened.read(part.layout)
    except Exception as error:
        found.status, found.reason = explain(error)
        return found, columns
    found.digest, found.layout, found.hints = hashlib.sha256(opened.content).digest(), document.layout, document.hints
    found.new_suffix, found.seconds = opened.format.delivered_suffix, time.perf_counter() - started
    if isinstance(document.stop, Doubtful):
        hold_in_doubt(found, str(document.stop), workspace)
    elif document.stop:
        found.status, found.reason = explain(document.stop)
    return found, columns + document.columns
