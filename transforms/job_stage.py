"""What every stage of the graph has in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.transforms.batches import flat

T = TypeVar("T")
Step = TypeVar("Step", bound=Callable[..., Any])
Collections = dict[str, beam.PCollection]
Groups = dict[str, Iterable[Any]]  # of a CoGroupByKey


class JobStage(beam.PTransform):
    def __init__(self, ref: JobRef) -> None:
        super().__init__()
        self.ref = ref


def emits_batches(step: Step) -> Step:
    """Hide a step's annotations from Beam, which would take a `Batch` for a list and pickle it item by item."""
    beam.typehints.no_annotations(step)
    return step


def named(inputs: Mapping[str, T], start: str) -> dict[str, T]:
    return {name: own for name, own in inputs.items() if name.startswith(start)}


def all_in(groups: Groups, start: str) -> Iterator[Any]:
    """Return the items of the batches in those groups whose names start so."""
    return flat(flat(named(groups, start).values()))
