"""A cell that holds one word gives the tagger no context. The rest of its column does."""

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import PEOPLE, Kind
from medveil.schemas.report import Hint
from medveil.schemas.segments import Form
from medveil.transforms.detect.columns import ColumnJudge, Sample
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import fold, has_han

_BY_MAJORITY = 0.7


def follow_the_majority(judge: ColumnJudge) -> None:
    """Where most of an unknown column are people, so are the others like them; in a column of terms, none is."""
    values, spans = judge.column.values, judge.findings.spans
    if judge.column.field.form is not Form.CELL or judge.findings.kind is not Kind.TEXT:
        return
    people = {index: span for index, own in spans.items() if (span := person_in(values[index], own))}
    if judge.label and judge.label.holds_terms:
        for index, span in people.items():
            # A row that has slipped by a cell puts a real name here.
            if span.detector is Detector.TAGGER and not _is_plainly_a_name(fold(values[index].strip())):
                del spans[index]
        return
    kinds, count = [span.kind for span in people.values()], len(values)
    if judge.label is None and (kind := majority_in(judge.wider) if judge.wider else _majority(kinds, count)):
        judge.hints[Hint.JUDGED_BY_VALUES] += 1
        holds_headers = judge.column.field.position < 0  # most of which may be patients, in a table on its side
        for index, value in enumerate(values):
            if holds_headers and judge.vocabulary.label(value.strip()):
                continue
            if value != judge.column.field.name and not spans.get(index) and _may_be_a_name(fold(value)):
                spans[index] = [Span(0, len(value), kind, Detector.FIELD, _BY_MAJORITY)]


def person_in(value: str, spans: list[Span]) -> Span | None:
    """Return the finding, if the value is a person and nothing else."""
    is_one = spans and spans[0].kind in PEOPLE and spans[0].end - spans[0].start == len(value.strip())
    return spans[0] if is_one else None


def majority_in(sample: Sample) -> Kind | None:
    return _majority([kind for kind in sample.values() if kind], len(sample))


def _majority(people: list[Kind], count: int) -> Kind | None:
    return people[0] if count > 2 and len(people) * 2 > count else None


def _is_plainly_a_name(value: str) -> bool:
    return bool(has_han(value)) and shapes.is_unmistakable_name(value)


def _may_be_a_name(value: str) -> bool:
    is_short_and_chinese = has_han(value) and 1 < len(value) < 5 and value.isalpha()
    return not shapes.is_placeholder(value) and bool(is_short_and_chinese or shapes.is_typical_name(value.title()))
