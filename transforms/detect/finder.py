"""Run every layer over a batch of columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto

from medveil.schemas.findings import ColumnFindings, Span
from medveil.schemas.kinds import PEOPLE, WORDS, Kind
from medveil.schemas.report import Hint
from medveil.schemas.segments import Column, Field, Form
from medveil.schemas.settings import Settings
from medveil.transforms.batches import Joined, flat, likeness, unmatched
from medveil.transforms.detect import context
from medveil.transforms.detect.by_policy import PolicyValues
from medveil.transforms.detect.columns import ColumnJudge, Sample
from medveil.transforms.detect.echoes import echoes
from medveil.transforms.detect.labelled import LabelledValues
from medveil.transforms.detect.majority import follow_the_majority
from medveil.transforms.detect.partitions import judge_partitions
from medveil.transforms.detect.quasi_rules import AGE_RULES, DATE_RULES, SEX_RULES
from medveil.transforms.detect.rule import Rule
from medveil.transforms.detect.rules import PATH_RULES, PROSE_RULES, SURE_RULES
from medveil.transforms.detect.screening import screen
from medveil.transforms.detect.templates import Template, templates_in
from medveil.transforms.fields.folding import fold
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.overlaps import resolve_overlaps
from medveil.transforms.tagger.choice import load_tagger

_MEASUREMENT = re.compile(r"\s*[-+<>≤≥=]{0,2}(?:\d{1,9}|\d*[.,]\d+(?:[eE][-+]?\d+)?|\d\d?/\d\d?|\d\d-\d\d)\s*")
_SHORT_TEXT = 24
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_] +[^\W\d_]")
_EXPORT_KEY = re.compile(r"[A-Za-z_]+")
_ONE_CODE = re.compile(r"\s*[A-Za-z_./+-]*\d[A-Za-z\d_./+-]*\s*")


class _Sort(Enum):
    """What a text is, which decides the rules that run on it."""

    MEASUREMENT = auto()
    CODE = auto()
    TERM = auto()  # a maker, a version or a coded concept's name: only a person's own numbers are looked for
    WORDS = auto()
    PATH = auto()


class Finder:
    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._labelled = LabelledValues(vocabulary)
        self._keeps_staff = settings.identifiers.staff == "keep"
        self._tagger = load_tagger(settings.tagger)
        self._policy = PolicyValues(settings.policy)
        self._rules = [*SURE_RULES, *DATE_RULES, *AGE_RULES, *(SEX_RULES if settings.quasi.sex != "keep" else ())]

    def find(
        self, columns: Iterable[tuple[Column, Counter[Hint]]], wider: Mapping[Field, Sample] | None = None
    ) -> list[ColumnFindings]:
        """Each column comes with the hints of its document. One that recurs in the batch is judged once."""
        judges: dict[Hashable, ColumnJudge] = {}
        documents: dict[int, list[ColumnJudge]] = defaultdict(list)
        asked: list[tuple[ColumnJudge, Counter[Hint], bool]] = []
        for column, hints in columns:
            key = likeness(column) or len(asked)
            if is_first := key not in judges:
                judges[key] = ColumnJudge(
                    column, self._vocabulary, Counter(), wider.get(column.field) if wider else None
                )
            asked.append((judges[key], hints, is_first))
            documents[id(hints)].append(judges[key])
        # The user's own lists and patterns may tell one name from another.
        templates = [] if self._policy else list(flat(map(templates_in, documents.values())))
        self._search_columns(judges.values(), templates)
        for judge, hints, _ in asked:
            if judge.hints:
                hints.update(judge.hints)
        # Later stages change a document's findings in place.
        return [judge.findings if is_first else judge.findings.copy() for judge, _, is_first in asked]

    def _search_columns(self, judges: Collection[ColumnJudge], templates: list[Template]) -> None:
        for judge in judges:
            if judge.column.field.form is Form.PATH:
                judge_partitions(judge, self._vocabulary)
        spared = {(template.judge, index) for template in templates for index in template.others}
        self._search_values(
            (judge, index)
            for judge in judges
            for index in (judge.to_search if self._policy else _without_measurements(judge))
            if (judge, index) not in spared
        )
        self._search_values((one.judge, index) for one in templates if not one.copy_findings() for index in one.others)
        for judge in judges:
            follow_the_majority(judge)

    def _search_values(self, values: Iterable[tuple[ColumnJudge, int]]) -> None:
        """A text that recurs among them is searched once."""
        places: dict[_Sort, dict[str, list[tuple[ColumnFindings, int]]]] = {sort: {} for sort in _Sort}
        for judge, index in values:
            value = judge.column.values[index]
            places[_sort_of(value, judge.column.field)].setdefault(value, []).append((judge.findings, index))
        for sort, by_text in places.items():
            texts = list(by_text)
            for number, spans in self._find_in(texts, sort).items() if texts else ():
                for findings, index in by_text[texts[number]]:
                    own = findings.spans.get(index)
                    findings.spans[index] = resolve_overlaps(own + spans, texts[number]) if own else spans

    def _find_in(self, texts: list[str], sort: _Sort) -> dict[int, list[Span]]:
        joined = Joined(texts)
        shares = joined.share_out(self._search(joined.text, sort))
        found = {number: resolve_overlaps(spans, texts[number]) for number, spans in shares.items()}
        if sort in (_Sort.MEASUREMENT, _Sort.CODE, _Sort.TERM):
            return found
        folded = [fold(text).replace("_", " ") if sort is _Sort.PATH else fold(text) for text in texts]
        for number, guesses in self._tag(folded).items():
            certain = found.get(number, [])
            kept = [
                span for span in screen(guesses, folded[number], certain) if sort is _Sort.WORDS or span.kind in WORDS
            ]
            if self._keeps_staff:
                kept = [_unless_plainly_staff(span, folded[number]) for span in kept]
            found[number] = resolve_overlaps(certain + kept, texts[number])
        for number, spans in found.items():
            if len(texts[number]) > _SHORT_TEXT and (more := list(echoes(folded[number], spans))):
                found[number] = resolve_overlaps(spans + more, texts[number])
        return found

    def _tag(self, texts: list[str]) -> dict[int, list[Span]]:
        """Leave out the headers and keys that are known, and what has no word."""
        numbers = [number for number, text in enumerate(texts) if _WORD.search(text) and not self._is_label(text)]
        if self._tagger is None or not numbers:
            return {}
        return {numbers[at]: spans for at, spans in self._tagger.tag([texts[number] for number in numbers]).items()}

    def _is_label(self, text: str) -> bool:
        if len(text) >= _SHORT_TEXT or not _EXPORT_KEY.fullmatch(text):
            return False
        return any(map(self._vocabulary.label, (text, *text.split("_"))))

    def _search(self, text: str, sort: _Sort) -> Iterator[Span]:
        if self._policy:
            yield from self._policy.find(text)
        if sort is _Sort.MEASUREMENT:
            return
        text = fold(text)
        if sort is _Sort.TERM:
            yield from (span for span in _run(self._rules, text) if span.kind not in (Kind.CODE, Kind.DATE))
            yield from self._labelled.find(text)
            return
        yield from _run(self._rules, text)
        if sort is _Sort.PATH:
            yield from _run(PATH_RULES, text)
            text = text.replace("_", " ")
        if sort is not _Sort.CODE:
            yield from _run(PROSE_RULES, text)
            yield from self._labelled.find(text)


def _unless_plainly_staff(guess: Span, text: str) -> Span:
    """A patient whom the tagger takes for a doctor must not be kept as one."""
    if guess.kind not in PEOPLE:
        return guess
    return guess._replace(kind=Kind.STAFF if context.says_staff(text, guess.start, guess.end) else Kind.NAME)


def _run(rules: list[Rule], text: str) -> Iterator[Span]:
    return (span for rule in rules for span in rule.find(text))


def _without_measurements(judge: ColumnJudge) -> Sequence[int]:
    """Only the user's own lists and patterns are looked for in those."""
    values, indices = judge.column.values, judge.to_search
    if _sort_of("0", judge.column.field) is not _Sort.MEASUREMENT:
        return indices
    searched = values if len(indices) == len(values) else [values[index] for index in indices]
    return [indices[at] for at in unmatched(_MEASUREMENT.fullmatch, searched, sure=r"^-?\d{1,9}(?:\.\d+)?$")]


def _sort_of(value: str, field: Field) -> _Sort:
    if field.form is Form.PATH:
        return _Sort.PATH
    if field.technical:
        return _Sort.TERM
    if field.form is Form.PROSE or len(value) > 80:
        return _Sort.WORDS
    if _MEASUREMENT.fullmatch(value):
        return _Sort.MEASUREMENT
    return _Sort.CODE if _ONE_CODE.fullmatch(value) else _Sort.WORDS
