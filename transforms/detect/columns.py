"""Judge a column as a whole, by its field's name or else by its values."""

import re
from collections import Counter
from collections.abc import Iterator

from medveil.schemas.findings import ColumnFindings, Detector, Span
from medveil.schemas.kinds import IDENTIFIERS, KEYS, NUMBERS, PEOPLE, WORDS, Kind
from medveil.schemas.report import Hint
from medveil.schemas.segments import Column, Form
from medveil.transforms.batches import unmatched
from medveil.transforms.detect.by_values import kind_by_values
from medveil.transforms.detect.date_fields import date_in_field, hides_a_date
from medveil.transforms.fields import lexicon, shapes
from medveil.transforms.fields.folding import HAN, fold, has_han
from medveil.transforms.fields.labels import Label
from medveil.transforms.fields.vocabulary import Vocabulary

SAMPLE = 200
_ALSO_NAMES = ("Na", "Nan", "Blank", "Null")  # in any other letter case they are placeholders
# Spaces, and what people add to keep a spreadsheet from reading text as a number; pandas adds ".0".
_WRAPPED = re.compile(r"""[\s'"=`]*+(.*?)(?:(?<=\d)\.0+)?[\s'"]{0,80}""", re.S)
_NAME_IN_LIST = re.compile(
    rf"[{HAN}] {{1,3}}[{HAN}](?![{HAN}])|[{HAN}·]+|[^\W\d{HAN}](?:[^\d;/&()\[\]|、:\n{HAN}]*[^\W\d{HAN}])?"
)
_ONE_NAME = re.compile(rf"[{HAN}ぁ-ヿ·*]+\d?|[^\d;/&()\[\]|、:\n{HAN}]+")
_NUMBER_IN_LIST = re.compile(r"[+(]?[A-Za-z]{0,4}\d(?:[\dA-Za-z*.()-]|(?<!\d{7}) (?=[\d(]))*(?<![(.-])")
_ONE_NUMBER = re.compile(r"[\dA-Za-z+(][\dA-Za-z*.+() -]{0,21}")
_SCATTERED_DIGITS = re.compile(r"[1-9](?:\D{0,3}\d){6,}")
_KEY_IN_LIST = re.compile(r"[^,;、|\s]+")
_LABELLED = re.compile(r"[^\d:]{2,20}: ?\S")
# Most values under a trusted header look so, and need no closer look.
_PLAIN_CODE = re.compile(r"(?!0+$)[A-Z]{0,4}\d{6,20}X?", re.A)
_SURE_CODE = r"^(?:[A-Z]{1,4}\d|[1-9])\d{5,19}X?$"
_QUASI_VALUE = {
    Kind.AGE: re.compile(
        r"(?i)(?:^[ <>≥≤y]*|(?<=\d)[-~至]|(?<=[男女mf])[/ ,])(\d{1,3}(?:\.\d+)?)"
        r"(?![\d.]| ?(?:个?月|天|日|周(?!岁)|小时|[dwh]|m[oi]|(?<=\b\d)m|(?<=\b[1-3]\d)m))"
    ),
    Kind.POSTAL: re.compile(r"""^[\s'"=]*(\d{4,9}(?:-\d{4})?|[A-Za-z\d]{2,4} ?\d[A-Za-z\d]{2})"""),
    Kind.SEX: re.compile(r"^\s*(\S(?:.{0,20}\S)?)"),
    **dict.fromkeys((Kind.MONTH, Kind.DAY), re.compile(r"^\s*(\d\d?(?:\.0)?|[A-Za-z]{3,9})(?=[月日号]?\s*$)")),
}

# Values from all parts of a split document, each with its kind if it was found to be a person.
Sample = dict[str, Kind | None]


class ColumnJudge:
    """Judges one column. Afterwards `to_search` lists the values that must also be searched as text."""

    def __init__(
        self, column: Column, vocabulary: Vocabulary, hints: Counter[Hint], wider: Sample | None = None
    ) -> None:
        self.column, self.vocabulary, self.hints, self.wider = column, vocabulary, hints, wider
        self.findings, self.is_trusted = ColumnFindings(), False
        self.to_search: range | list[int] = []
        label = Label(Kind.DATE) if column.field.form is Form.DATE else None
        named = vocabulary.of_field(column.field)
        label = named if named and named.kind in (Kind.KEEP, Kind.BLANK) else label or named
        if label is None and column.field.form in (Form.CELL, Form.NUMBER):
            label = self._judge_by_values()
        self.label = label
        if label is None or label.kind is Kind.TEXT:
            self.to_search = range(len(column.values))
        elif label.kind in (Kind.KEEP, Kind.BLANK, Kind.UID):
            self.findings.kind = label.kind
        elif label.kind in IDENTIFIERS:
            self._judge_identifiers(label)
        else:
            self.to_search = [index for index in range(len(column.values)) if not self._judge_quasi(label, index)]

    def _sample(self) -> list[str]:
        values = self.column.values
        sample = (fold(value.strip()) for value in self.wider or values[:: len(values) // SAMPLE + 1])
        # A header of unknown meaning stands among its own values.
        return [value for value in sample if not shapes.is_placeholder(value) and value != self.column.field.name]

    def _judge_by_values(self) -> Label | None:
        kind = kind_by_values(self._sample(), self.column.field)
        if kind in IDENTIFIERS:
            self.findings.confidence = 0.85
            self.hints[Hint.JUDGED_BY_VALUES] += 1
        return Label(kind, weak=True) if kind else None

    def _judge_identifiers(self, label: Label) -> None:
        kind, sample = label.kind, self._sample() if label.weak or label.kind in PEOPLE else []
        if kind in PEOPLE and not label.by_policy and sample and all(map(_is_key_like, sample)):
            kind = Kind.RECORD if kind is Kind.NAME else Kind.CODE  # "doctor" may hold the doctors' numbers
        fitting = sum(shapes.is_typical(kind, value) for value in sample)
        is_own_key = label.needs_person and kind in KEYS  # a person's "id", however short
        self.is_trusted = is_trusted = (
            not label.weak
            or is_own_key
            or (fitting * 2 > len(sample) and kind in PEOPLE | KEYS | {Kind.ORG} and len(sample) > 3)
        )
        self.findings.kind = kind
        self.findings.detector = Detector.POLICY if label.by_policy else Detector.FIELD
        self.to_search = to_search = []
        values, holds_codes = self.column.values, is_trusted and kind in KEYS | NUMBERS
        for index in unmatched(_PLAIN_CODE.fullmatch, values, _SURE_CODE) if holds_codes else range(len(values)):
            value = fold(values[index])
            start, end = (0, len(value)) if value.isalnum() else _unwrap(value)
            core = value[start:end]
            is_vouched_for = core.isalnum() if label.by_policy else kind in PEOPLE and core in _ALSO_NAMES
            if shapes.is_placeholder(core) and not is_vouched_for:
                self.findings.spans[index] = []
            elif is_trusted and "," in core and kind not in WORDS and shapes.IN_THOUSANDS.fullmatch(core):
                self.findings.spans[index] = [self._span(start, end)._replace(stands_for=re.sub(r"\D", "", core))]
            elif label.by_policy or (_is_one(kind, core) if is_trusted else shapes.is_typical(kind, core)):
                if len(core) < len(value):
                    self.findings.spans[index] = [self._span(start, end)]
            else:
                self.findings.spans[index] = spans = [
                    span
                    for span in (self._pieces(value) if is_trusted or kind in PEOPLE else ())
                    if is_trusted or shapes.is_unmistakable_name(value[span.start : span.end])
                ]
                to_search.append(index)
                if is_trusted and not spans and kind not in (Kind.ADDRESS, Kind.ORG):
                    self.hints[Hint.REJECTED_VALUE] += self.column.counts[index]

    def _span(self, start: int, end: int, kind: Kind | None = None) -> Span:
        return Span(start, end, kind or self.findings.kind, self.findings.detector, self.findings.confidence)

    def _pieces(self, value: str) -> Iterator[Span]:
        """Find the identifiers in a cell that holds several, or a remark too."""
        kind = self.findings.kind
        if _LABELLED.match(value):
            return
        if kind in PEOPLE and " " not in value and value.isascii() and shapes.digits_in(value):
            yield self._span(0, len(value), kind if any(map(str.isalpha, value)) else Kind.CODE)
        elif kind in PEOPLE:
            for number, match in enumerate(_NAME_IN_LIST.finditer(value)):
                is_remark = number and value[match.start() - 1] in "([" and not shapes.is_typical_name(match[0])
                if (len(match[0]) > 1 or has_han(match[0])) and not (is_remark or shapes.is_placeholder(match[0])):
                    yield self._span(*match.span())
        elif kind in NUMBERS:
            extents = [match.span() for match in _NUMBER_IN_LIST.finditer(value) if shapes.is_possible(kind, match[0])]
            if not extents and (digits := _SCATTERED_DIGITS.search(value)):
                extents = [digits.span()]
            yield from (self._span(*extent) for extent in extents)
        elif kind in KEYS:
            yield from (self._span(*match.span()) for match in _KEY_IN_LIST.finditer(value))

    def _judge_quasi(self, label: Label, index: int) -> bool:
        """Return whether the value is settled."""
        value = fold(self.column.values[index])
        if label.kind is Kind.DATE:
            spans = list(filter(None, [date_in_field(value, not label.weak)]))
            if not spans and not label.weak and hides_a_date(value):
                self.hints[Hint.UNREAD_DATE] += self.column.counts[index]
                spans = [self._span(0, len(value), Kind.DATE)]
            is_all = bool(spans)
        else:
            is_blank = shapes.is_placeholder(value) and label.kind is not Kind.SEX
            matches = () if is_blank else _QUASI_VALUE[label.kind].finditer(value)
            spans = [self._span(*match.span(1), label.kind) for match in matches]
            is_all = bool(spans) and len(value) < (2 if label.kind is Kind.SEX else 6)
        if spans:
            self.findings.spans[index] = spans
        return is_all


def _unwrap(value: str) -> tuple[int, int]:
    match = _WRAPPED.fullmatch(value)
    return match.span(1) if match else (0, len(value))


def _is_key_like(value: str) -> bool:
    is_one_word = value.isascii() and " " not in value and not re.match("[A-Z][a-z]{2}", value)
    return is_one_word and shapes.digits_in(value) * 4 > len(value)


def _is_one(kind: Kind, value: str) -> bool:
    """Say whether the value is one identifier and nothing else."""
    if kind in KEYS:
        return value.isalnum() or not re.search(r"[,;、|]", value)
    if kind in PEOPLE:
        if " " in value and has_han(value) and (name := value.replace(" ", "")).isalpha():
            return len(name) < 4 or (len(name) == 4 and len(lexicon.surname_of(name)) == 2)
        return bool(_ONE_NAME.fullmatch(value))
    if kind in NUMBERS:
        return shapes.is_possible(kind, value) and (
            (value.isascii() and value.isalnum())
            or bool(_ONE_NUMBER.fullmatch(value) and _NUMBER_IN_LIST.fullmatch(value))
        )
    return shapes.is_typical(kind, value) if kind is Kind.EMAIL else shapes.is_possible(kind, value)
