"""Turn a document's findings, and the dictionary's matches, into edits."""

import copy
import functools
from collections.abc import Hashable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from medveil.schemas.findings import ColumnFindings, Detector, Span
from medveil.schemas.kinds import FAMILY, IDENTIFIERS, KEYS, PEOPLE, Kind, Language, prefix, redaction
from medveil.schemas.patients import Offsets
from medveil.schemas.report import Hint, Tally
from medveil.schemas.segments import Column, Cover, Edit, Edits, Field, Form
from medveil.schemas.settings import Settings
from medveil.transforms.batches import flat, likeness
from medveil.transforms.dictionary.canonical import canonical, canonical_forms
from medveil.transforms.dictionary.entries import Allowed
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.fields.vocabulary import BIRTH
from medveil.transforms.overlaps import resolve_overlaps
from medveil.transforms.pseudonyms.codes import Codes, date_offset, is_integer
from medveil.transforms.replace.dates import DateReplacer, Habits, date_texts, habits_of
from medveil.transforms.replace.day_orders import NO_ORDERS, DayOrders
from medveil.transforms.replace.masks import mask
from medveil.transforms.replace.quasi import cap_age, shorten_postal_code
from medveil.transforms.replace.uncovered import uncovered

_UIDS = FAMILY[Kind.UID]

_UNTIED = Offsets()
_NO_HABITS = Habits()
_MOST_DATES_ALIKE = 16
_known_habits = functools.lru_cache(maxsize=256)(habits_of)


class _Task(NamedTuple):
    """All that a column's edits follow from."""

    column: Column
    found: ColumnFindings
    language: Language
    habits: Habits
    usual: int  # the offset of its dates, but for the values that have their own
    offsets: Mapping[int, int]

    def key(self) -> Hashable | None:
        column, found, language, habits, usual, offsets = self
        if offsets or (alike := likeness(column)) is None:
            return None
        spans = [(index, *own) for index, own in found.spans.items()] if found.spans else ()
        return alike, found.kind, found.detector, found.confidence, language, habits, usual, *spans


class Editor:
    def __init__(
        self, settings: Settings, matcher: Matcher, codes: Codes, key: bytes, language: Language, first_run: date
    ) -> None:
        self.matcher = matcher
        self.day_orders: Mapping[str, DayOrders] = {}  # of the documents that are split, by source id
        self._codes, self._language, self._quasi = codes, language, settings.quasi
        self._only_listed_codes = settings.policy.codes == "random"
        self._strategies = settings.identifiers.strategies() | {Kind.UID: "pseudonym"}
        self._allowed = Allowed(settings).by_kind
        self._first_run, self._is_per_patient = first_run, settings.quasi.dates == "shift-per-patient"
        self._dates = {0: self._date_replacer("year" if self._is_per_patient else self._quasi.dates, date_offset(key))}
        self._replaced: set[tuple[Kind, str]] | None = None
        self._done: dict[Hashable, tuple[dict[int, list[Edit]], Tally]] | None = None

    def for_pack(self, replaced: set[tuple[Kind, str]] | None) -> "Editor":
        """Threads share this one. Its twin edits a recurring column once, and adds to the set what it replaces."""
        twin = copy.copy(self)
        twin._replaced, twin._done = replaced, {}
        return twin

    def _date_replacer(self, mode: str, offset: timedelta) -> DateReplacer:
        return DateReplacer(self._quasi.model_copy(update={"dates": mode}), offset, self._first_run)

    def _dates_for(self, days: int) -> DateReplacer:
        if self._is_per_patient and days not in self._dates:
            self._dates[days] = self._date_replacer("shift", timedelta(days))
        return self._dates[days if self._is_per_patient else 0]

    def edit(
        self,
        columns: list[Column],
        findings: list[ColumnFindings],
        holds_chinese: bool,
        tally: Tally,
        offsets: Offsets = _UNTIED,
        orders: DayOrders = NO_ORDERS,
    ) -> Edits:
        pairs = list(zip(columns, findings, strict=True))
        if claims := self.matcher.claims:
            pairs = [(column, claims.without_spared(column, found)) for column, found in pairs]
        dates = [tuple(date_texts(column, found)) if found.spans else () for column, found in pairs]
        document_habits = Habits(orders.of_file).or_else(_habits_of(tuple(flat(dates))))
        edits = []
        for number, ((column, found), texts) in enumerate(zip(pairs, dates, strict=True)):
            language = self._language if holds_chinese and not column.field.ascii_only else "en"
            habits = _NO_HABITS
            if texts:
                habits = Habits(orders.of_column(column.field)).or_else(_habits_of(texts)).or_else(document_habits)
            task = _Task(column, found, language, habits, offsets.usual, offsets.others.get(number, {}))
            edits.append(self._edit_once(task, tally))
        return edits

    def _edit_once(self, task: _Task, tally: Tally) -> dict[int, list[Edit]]:
        if self._done is None or (key := task.key()) is None:
            return self._edit_column(task, tally)
        if (done := self._done.get(key)) is None:
            own = Tally()
            done = self._done[key] = self._edit_column(task, own), own
        tally.add(done[1])
        return {index: edits.copy() for index, edits in done[0].items()}

    def _edit_column(self, task: _Task, tally: Tally) -> dict[int, list[Edit]]:
        return self._edit_whole_values(task.column, task.found, task.language, tally) | self._edit_spans(task, tally)

    def _edit_whole_values(
        self, column: Column, found: ColumnFindings, language: Language, tally: Tally
    ) -> dict[int, list[Edit]]:
        if found.kind in (Kind.TEXT, Kind.KEEP):
            return {}
        indices, values = found.whole_values(column.values)
        if found.kind is Kind.BLANK:
            texts = [""] * len(values)
        else:
            texts = self._identifiers(found.kind, values, values, column.field, True, language)
        edits = {
            index: [tuple.__new__(Edit, (0, len(value), new))]  # twice as quick as `Edit`'s own way
            for index, value, new in zip(indices, values, texts, strict=True)
            if new != value
        }
        if column.field.on_page:
            edits = {index: [_cover(edit, found)] for index, (edit,) in edits.items()}
        is_mark = column.field.on_page and found.kind is Kind.BLANK  # a barcode, a signature or the like
        kind = column.field.name if is_mark and column.field.kind else found.kind
        tally.count(kind, found.detector, found.confidence, sum(map(column.counts.__getitem__, edits)))
        return edits

    def _edit_spans(self, task: _Task, tally: Tally) -> dict[int, list[Edit]]:
        column, found = task.column, task.found
        indices = searched_indices(column, found)
        texts = column.values if found.kind is Kind.TEXT else [column.values[index] for index in indices]
        matches = self.matcher.find(texts, column.field) if texts else {}
        spans_of = found.spans | {
            indices[number]: resolve_overlaps(
                [*found.spans.get(indices[number], ()), *spans], column.values[indices[number]]
            )
            for number, spans in matches.items()
        }
        edits = self._edits_of(spans_of, task, tally)
        for index, spans in uncovered(column, found, edits, self.matcher).items():
            more = self._edits_of({index: resolve_overlaps(spans, column.values[index])}, task, tally)
            edits[index] = sorted(edits[index] + more.get(index, []))
        return edits

    def _edits_of(self, spans_of: dict[int, list[Span]], task: _Task, tally: Tally) -> dict[int, list[Edit]]:
        column, _, language, habits, usual, offsets = task
        edits: dict[int, list[Edit]] = {}
        for index, spans in spans_of.items():
            value, days = column.values[index], offsets.get(index, usual)
            dates = self._dates_for(days)
            for span in spans:
                new = self._replacement(span, value, column.field, language, habits, dates)
                if new != value[span.start : span.end]:
                    edit = Edit(span.start, span.end, new)
                    edits.setdefault(index, []).append(_cover(edit, span) if column.field.on_page else edit)
                    tally.count(span.kind, span.detector, span.confidence, column.counts[index])
                    if span.kind is Kind.DATE and dates.is_guess(value[span.start : span.end], habits):
                        tally.hints[Hint.AMBIGUOUS_DATE] += column.counts[index]
                    if self._is_per_patient and not days and span.kind is Kind.DATE and not column.field.on_page:
                        tally.hints[Hint.UNTIED_DATE] += column.counts[index]
        return edits

    def _replacement(
        self, span: Span, value: str, field: Field, language: Language, habits: Habits, dates: DateReplacer
    ) -> str:
        kind, text = span.kind, value[span.start : span.end]
        if kind in IDENTIFIERS:
            if kind in PEOPLE and span.detector in (Detector.TAGGER, Detector.MODEL):
                # One person, one prefix, even where the tagger takes a patient for a doctor.
                kind = self.matcher.people.get(canonical(kind, span.stands_for or text), (kind,))[0]
            is_whole = _fills_field(span, value, field)
            return self._identifiers(kind, [text], [span.stands_for or text], field, is_whole, language)[0]
        new: str | None = text
        if kind is Kind.DATE:
            is_birth = bool(BIRTH.search(field.name + value[max(0, span.start - 16) : span.start]))
            new = dates.replace(text, field.form, habits, is_birth)
        elif kind in (Kind.MONTH, Kind.DAY):
            new = text if self._quasi.dates in ("keep", kind) else ""
        elif kind is Kind.AGE and self._quasi.ages != "keep":
            new = None if self._quasi.ages == "redact" else cap_age(text, self._quasi.ages == "band")
        elif kind is Kind.POSTAL and self._quasi.postal != "keep":
            new = (
                None
                if self._quasi.postal == "redact"
                else shorten_postal_code(
                    text, "0" if _fills_field(span, value, field) or field.form is Form.PATH else "*"
                )
            )
        elif kind is Kind.SEX and self._quasi.sex == "redact":
            new = None
        elif kind is Kind.BLANK:
            new = ""
        return new if new is not None else "" if field.form is Form.DATE else redaction(kind, language)

    def _identifiers(
        self, kind: Kind, texts: list[str], spellings: list[str], field: Field, is_whole: bool, language: Language
    ) -> list[str]:
        """Each text stands for the value that is spelt beside it."""
        values = canonical_forms(kind, spellings)
        allowed, is_kept = self._allowed[kind], self._strategies[kind] == "keep"
        replacements = list(texts) if is_kept else self._stand_ins(kind, texts, values, field, is_whole, language)
        uids = self.matcher.uids if kind in KEYS and self.matcher.uids else ()
        if not (uids or allowed or self._replaced is not None):
            return replacements
        for index, (text, spelling, value) in enumerate(zip(texts, spellings, values, strict=True)):
            if text in uids:  # a table's key that an image has as its UID
                (replacements[index],) = self._identifiers(Kind.UID, [text], [spelling], field, is_whole, language)
            elif is_kept or value in allowed:
                replacements[index] = text
            elif self._replaced is not None:
                self._replaced.add((kind, spelling))
        return replacements

    def _stand_ins(
        self, kind: Kind, texts: list[str], values: list[str], field: Field, is_whole: bool, language: Language
    ) -> list[str]:
        strategy, family = self._strategies[kind], FAMILY[kind]
        if strategy == "mask":
            return [mask(kind, text, "x" if field.form is Form.PATH else "*") for text in texts]  # Windows forbids *
        if strategy == "redact":
            return [redaction(kind, language)] * len(texts)
        codes = self._codes.listed(family, values) if self._only_listed_codes else self._codes.of(family, values)
        start = "" if family == _UIDS else f"{prefix(kind, language)}-"
        may_be_bare = is_whole and (kind in KEYS or field.form is Form.NUMBER)
        return [
            redaction(kind, language) if code is None else code if may_be_bare and is_integer(value) else start + code
            for code, value in zip(codes, values, strict=True)
        ]


def searched_indices(column: Column, found: ColumnFindings) -> list[int]:
    """Return the values that are not one whole finding, and so may hold more."""
    return list(range(len(column.values)) if found.kind is Kind.TEXT else found.spans)


def _habits_of(texts: tuple[str, ...]) -> Habits:
    return habits_of(texts) if len(texts) > _MOST_DATES_ALIKE else _known_habits(texts)


def _cover(edit: Edit, found: Span | ColumnFindings) -> Cover:
    cover = Cover(*edit)
    cover.finding = found.kind, found.detector, found.confidence
    return cover


def _fills_field(span: Span, value: str, field: Field) -> bool:
    before, after = value[max(0, span.start - 80) : span.start], value[span.end : span.end + 80]
    if field.form is Form.PATH:
        return before.endswith("=") and not after  # a partition, as in PID=7712045
    return field.form is not Form.PROSE and not before.strip(" \t'\"=`") and not after.strip(" \t'\".0")
