import copy
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.coders import Coder
from apache_beam.pvalue import TaggedOutput

from medveil.schemas.errors import RunFailed
from medveil.schemas.findings import PartFindings
from medveil.schemas.job import JobRef
from medveil.schemas.model import RoundUsage
from medveil.schemas.report import Outcome, Status
from medveil.schemas.sources import Part
from medveil.transforms.deliver.rewriting import stage_pack
from medveil.transforms.deliver.stage import editor_for, packs_and_tools
from medveil.transforms.elements.spooling import Spelt, Stopped, collection_of, spell, spool, stopped_by, take_out
from medveil.transforms.inventory.packing import PACK_WEIGHT
from medveil.transforms.job_stage import Collections, JobStage
from medveil.transforms.report.stage import save_report
from medveil.transforms.report.totals import Totals
from medveil.transforms.workspace import open_workspace

Counted = tuple[Outcome, int]  # with the number of elements that ended so

_SMALLEST_WEIGHT = 50
_STOPPED, _COUNTED = "stopped", "counted"


class Spool(JobStage):
    """Named collections in; batches of `files` out, and the elements that are `stopped` and `counted` at once."""

    def __init__(self, ref: JobRef, coders: dict[str, Coder]) -> None:
        super().__init__(ref)
        self._coders = coders

    @beam.typehints.no_annotations
    def expand(self, collections: Collections) -> Collections:
        outputs: dict[str, list[beam.PCollection]] = {"files": [], _STOPPED: [], _COUNTED: []}
        for number, (name, elements) in enumerate(collections.items()):
            spelt = elements | f"Spell {number}" >> beam.FlatMap(
                _spell, name, self._coders[name], self.ref
            ).with_outputs(_STOPPED, _COUNTED, main="spelt")
            batches = spelt.spelt | f"Batch {number}" >> beam.BatchElements(
                PACK_WEIGHT, PACK_WEIGHT, element_size_fn=_weight_of, record_metrics=False
            )
            outputs["files"].append(batches | f"Spool {number}" >> beam.Map(_spool, name, self.ref))
            for tag in (_STOPPED, _COUNTED):
                outputs[tag].append(spelt[tag])
        return {tag: own | f"All {tag}" >> beam.Flatten() for tag, own in outputs.items()}


class Unspool(JobStage):
    """`findings`, `dictionary`, `exceptions` and `language` in; each collection by its number, and as in `Spool`."""

    def __init__(self, ref: JobRef, coders: dict[str, Coder]) -> None:
        super().__init__(ref)
        self._coders = coders

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> Collections:
        tags = [*map(str, range(len(self._coders))), _STOPPED, _COUNTED]
        packs, tools = packs_and_tools(inputs, self.ref)
        outputs = packs | "Rewrite" >> beam.FlatMap(_rewrite, self.ref, self._coders, **tools).with_outputs(*tags)
        return {tag: outputs[tag] for tag in tags}


class ReportElements(JobStage):
    """What was `counted`, and a model's `usage`, in. The report gets a line for each collection and reason."""

    @beam.typehints.no_annotations
    def expand(self, inputs: Collections) -> beam.PCollection:
        lines = inputs[_COUNTED] | beam.Map(_keyed) | beam.CombinePerKey(_add_up) | beam.Values()
        sides = [beam.pvalue.AsIter(own) for own in (lines, inputs.get("usage")) if own is not None]
        return lines.pipeline | beam.Impulse() | "Write" >> beam.Map(_write, self.ref, *sides)


def refuse(stopped: Stopped) -> None:
    raise RunFailed(
        f'An element of "{stopped.collection}" cannot be de-identified: {stopped.reason}. '
        "To go on without such elements, use Deidentify(...).with_stopped()."
    )


def _spell(element: Any, name: str, coder: Coder, ref: JobRef) -> Iterator[Any]:
    workspace = open_workspace(ref)
    try:
        spelt = spell(element, coder, workspace)
    except Exception as error:
        outcome = stopped_by(error, name)
        yield TaggedOutput(_STOPPED, Stopped(name, element, outcome.reason))
        yield TaggedOutput(_COUNTED, (outcome, 1))
    else:
        yield spelt


def _weight_of(spelt: Spelt) -> int:
    return len(spelt.content) + _SMALLEST_WEIGHT


def _spool(batch: list[Spelt], name: str, ref: JobRef) -> list[Part]:
    return spool(batch, name, open_workspace(ref))


def _rewrite(pack: list[PartFindings], ref: JobRef, coders: dict[str, Coder], **tools: Any) -> Iterator[Any]:
    workspace, tags = open_workspace(ref), {name: str(number) for number, name in enumerate(coders)}
    for parts in stage_pack(pack, editor_for(pack, ref, **tools), {}, workspace):
        for staged in parts:
            name = collection_of(staged.part)
            for outcome, elements in take_out(staged, coders[name], workspace):
                outcome.path = name
                yield TaggedOutput(_COUNTED, (outcome, len(elements)))
                if outcome.status is Status.DELIVERED:
                    yield from (TaggedOutput(tags[name], element) for element in elements)
                elif outcome.status is not Status.EXCLUDED:
                    yield from (TaggedOutput(_STOPPED, Stopped(name, element, outcome.reason)) for element in elements)


def _keyed(counted: Counted) -> tuple[str, Counted]:
    return f"{counted[0].path}\0{counted[0].status}\0{counted[0].reason}", counted


def _add_up(lines: Iterable[Counted]) -> Counted:
    first, *others = lines
    total = copy.deepcopy(first[0])
    for outcome, _ in others:
        total.tally.add(outcome.tally)
    return total, first[1] + sum(count for _, count in others)


def _write(_: bytes, ref: JobRef, lines: Iterable[Counted], usage: Iterable[RoundUsage] = ()) -> str:
    totals = Totals()
    for outcome, count in lines:
        totals.count_outcome(outcome, count)
    save_report(totals, usage, open_workspace(ref))
    return ref.run_id
