"""Judge a column of a split document by the values of all its parts. One part may have too few to tell."""

import heapq
import itertools
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from medveil.schemas.findings import ColumnFindings
from medveil.schemas.kinds import IDENTIFIERS, PEOPLE, Kind
from medveil.schemas.segments import Column, Field, Form
from medveil.transforms.detect.by_values import LONGEST_VALUE
from medveil.transforms.detect.columns import SAMPLE, ColumnJudge, Sample
from medveil.transforms.detect.majority import majority_in, person_in
from medveil.transforms.fields.vocabulary import Vocabulary

Samples = dict[Field, Sample]

_MOST_COLUMNS = 1000  # past that, a document's keys are data


class Verdict(NamedTuple):
    kind: Kind | None  # None where most values were merely found to be people
    is_trusted: bool  # so that even odd values are replaced


Verdicts = dict[Field, Verdict | None]  # None for text
Telling = dict[Field, tuple[Sample, Verdict]]


class Drawn(NamedTuple):
    samples: Samples
    verdicts: Verdicts  # of the part alone


def draw(columns: list[Column], findings: list[ColumnFindings], vocabulary: Vocabulary) -> Drawn:
    drawn = Drawn({}, {})
    pairs = (pair for pair in zip(columns, findings, strict=True) if _goes_by_values(pair[0].field, vocabulary))
    for column, found in itertools.islice(pairs, _MOST_COLUMNS):
        indices = {value[: LONGEST_VALUE + 1]: index for index, value in enumerate(column.values)}
        sample = {value: _person(column, found, indices[value]) for value in _drawn(indices)}
        verdict = _verdict_on(column.field, sample, vocabulary)
        # The search went by another sample, and may have come out otherwise.
        is_unmet = verdict and verdict.kind in IDENTIFIERS and found.kind is Kind.TEXT
        drawn.samples[column.field], drawn.verdicts[column.field] = sample, None if is_unmet else verdict
    return drawn


def _goes_by_values(field: Field, vocabulary: Vocabulary) -> bool:
    if field.form not in (Form.CELL, Form.NUMBER) or field.on_page:
        return False
    label = vocabulary.of_field(field)
    return label is None or (label.weak and label.kind in IDENTIFIERS)


def _drawn(values: Iterable[str]) -> list[str]:
    """By their hash, so the parts' samples make up the one that the whole would have."""
    return heapq.nsmallest(SAMPLE, values, key=lambda value: zlib.crc32(value.encode(errors="replace")))


def _person(column: Column, found: ColumnFindings, index: int) -> Kind | None:
    if found.is_whole(index):
        return found.kind if found.kind in PEOPLE else None
    span = person_in(column.values[index], found.spans.get(index, []))
    return span.kind if span else None


def merge(parts: Iterable[Samples]) -> Samples:
    merged: Samples = {}
    for samples in parts:
        for field, sample in samples.items():
            known = merged.get(field, {})
            both = sample | {value: kind for value, kind in known.items() if kind or value not in sample}
            merged[field] = {value: both[value] for value in _drawn(both)}
    return merged


def judge_samples(samples: Samples, vocabulary: Vocabulary) -> Telling:
    judged = ((field, sample, _verdict_on(field, sample, vocabulary)) for field, sample in samples.items())
    return {field: (sample, verdict) for field, sample, verdict in judged if verdict}


def saying_more(whole: Telling, own: Verdicts) -> Samples:
    """A part that says more than its document keeps its verdict: it may be the one that holds the names."""

    def rank(verdict: Verdict | None) -> tuple[bool, ...]:
        return (bool(verdict.kind), verdict.is_trusted) if verdict else ()

    return {field: whole[field][0] for field in own.keys() & whole.keys() if rank(whole[field][1]) > rank(own[field])}


def _verdict_on(field: Field, sample: Sample, vocabulary: Vocabulary) -> Verdict | None:
    judge = ColumnJudge(Column(field, [], []), vocabulary, Counter(), sample)
    if judge.label:
        return Verdict(judge.label.kind, judge.is_trusted)
    return Verdict(None, False) if field.form is Form.CELL and majority_in(sample) else None
