"""Check a tagger's guesses against what the rules know. All text here is folded."""

import bisect
import re
from collections.abc import Iterator

from medveil.schemas.findings import Span
from medveil.schemas.kinds import PEOPLE, WORDS, Kind
from medveil.transforms.dates.spellings import read_date
from medveil.transforms.detect import context
from medveil.transforms.detect.quasi_rules import SCORE_BEFORE
from medveil.transforms.detect.rule import UNIT
from medveil.transforms.dictionary.reach import DOUBTFUL
from medveil.transforms.fields import lexicon, shapes
from medveil.transforms.fields.folding import LATIN, has_han

_SUREST = 0.95  # a label or a checksum outranks the tagger
_WITHOUT_CONTEXT = 0.85  # needed of a finding that has no words around it
_FOR_NUMBERS = 0.7  # needed of dates and codes, where a mistake changes a result
_CORE = re.compile(r"[^\w@(]*+(.*\w(?:(?<=\b[A-Za-z])\.|(?=\)).)?)", re.S)
_NUMBER_AFTER_NAME = re.compile(r"(?<=\w)(?:[\W_]+\d{3}|\d{5})")
_WORD_JOINTS = (
    re.compile(rf"(?<![{LATIN}])(?:[A-Z]['-]|[A-Z][a-z]+-)+[A-Z]\Z"),
    re.compile(rf"(?<=[{LATIN}])(?:(?:-[A-Z][a-zß-ÿ]+)+|\d{{1,4}}(?![\d/:.-]))"),
)
_CODE_JOINTS = re.compile(r"(?:[A-Z\d]-?)+[A-Z\d]\Z"), re.compile(r"(?<=[A-Z\d])(?:-?[A-Z\d])+")
_WORDS_AROUND = re.compile(r"[^\W\d_]")
_IN_ONE_CELL, _IN_ONE_NUMBER = re.compile(r"[^|│┃║\t\\]+"), re.compile(r"[^|│┃║\t\r\n\\?&=;]+")
_FRACTION = re.compile(r"\d\d?/\d\d?")
_SCORE_BEFORE = re.compile(rf"(?i)(?:{SCORE_BEFORE})\Z")
_STRAY_LETTER = re.compile(rf"(?<![{LATIN}])[a-zß-ÿ](?![{LATIN}])")
_MEASUREMENT = re.compile(r"[\d,]+\.\d+|\d{1,3}(?:[-/]\d{1,3}){0,2}|[A-Z]\d\d\.\w{1,3}|(?:19|20)\d\d|[cp]\..*")
_NAMES_AN_ENCODING = re.compile(r"""(?i)(?:charset|encoding) ?= ?["']?\Z""")
_UNIT = re.compile(UNIT)
_DATE_WORDS = re.compile(r"月.|(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))")


def screen(guesses: list[Span], text: str, certain: list[Span]) -> Iterator[Span]:
    """`certain` is what field names and rules found in the same text, in order."""
    ends = [span.end for span in certain]
    pieces = [(whole, piece) for whole in guesses for piece in _pieces_of(whole, text)]
    for guess, piece in pieces:
        core = _CORE.match(text, *piece.span())
        if not core:
            continue
        start, end = core.span(1)
        if guess.kind is not Kind.DATE:
            start, end = _whole_compound(text, start, end, guess.kind in WORDS)
        if guess.kind in PEOPLE and (digits := _NUMBER_AFTER_NAME.search(text, start, end)):
            end = digits.start()
        start += text[start] == "(" and (text[end - 1] == ")" or ")" not in core[1])
        end -= text[end - 1] == ")" and "(" not in text[start:end]
        span = guess._replace(start=start, end=end, confidence=min(guess.confidence, _SUREST))
        first = bisect.bisect_right(ends, start)
        overlapping = [other for other in certain[first : first + 8] if other.start < end]
        span = _clear_of_dates(span, overlapping, text) if span.kind in WORDS else span
        if _adds_to(span, overlapping, text) and _is_plausible(span, text):
            is_doubtful = span.kind not in WORDS or lexicon.is_ordinary(text[start:end])
            yield span._replace(confidence=min(span.confidence, DOUBTFUL - 0.01)) if is_doubtful else span


def _pieces_of(guess: Span, text: str) -> Iterator[re.Match[str]]:
    """No finding runs over a table's cells, nor a number over lines or a URL's parameters."""
    return (_IN_ONE_CELL if guess.kind in WORDS else _IN_ONE_NUMBER).finditer(text, guess.start, guess.end)


def _whole_compound(text: str, start: int, end: int, is_words: bool) -> tuple[int, int]:
    """Half of O'Hara-Reyes, or of TR-23-088, must not be left."""
    before, after = _WORD_JOINTS if is_words else _CODE_JOINTS
    earlier, later = before.search(text, max(0, start - 30), start + 1), after.match(text, end)
    return earlier.start() if earlier else start, later.end() if later else end


def _clear_of_dates(span: Span, overlapping: list[Span], text: str) -> Span:
    """Words that took in one end of a date would outrank it, and leave the rest of it standing."""
    start, end = span.start, span.end
    for date in (other for other in overlapping if other.kind is Kind.DATE):
        if date.start < start < date.end < end:
            start = date.end
        elif start < date.start < end < date.end:
            end = date.start
    core = _CORE.match(text, start, end) if (start, end) != (span.start, span.end) else None
    return span._replace(start=core.start(1), end=core.end(1)) if core else span


def _adds_to(span: Span, overlapping: list[Span], text: str) -> bool:
    """A rule's boundaries are exact, so a guess that differs by one character is the same finding."""
    if not overlapping:
        return True
    if span.kind is Kind.DATE or (span.kind not in WORDS and any(other.kind is Kind.DATE for other in overlapping)):
        return False
    uncovered = (
        at for at in range(span.start, span.end) if not any(other.start <= at < other.end for other in overlapping)
    )
    return sum(text[at].isalnum() + text[at].isupper() for at in uncovered) > 1  # an initial is enough


def _is_plausible(span: Span, text: str) -> bool:
    value = text[span.start : span.end]
    is_alone = len(text) < 200 and not _WORDS_AROUND.search(text[: span.start] + text[span.end :])
    if is_alone and (span.confidence < _WITHOUT_CONTEXT or lexicon.is_ordinary(value)):
        return False
    if _NAMES_AN_ENCODING.search(text, max(0, span.start - 12), span.start):
        return False
    if span.kind in PEOPLE:
        return _may_be_a_person(span, text)
    if span.kind is Kind.ORG:
        return len(value) > 1 and not shapes.is_generic_org(value) and not shapes.is_wide_area(value)
    if span.kind is Kind.ADDRESS:
        return len(value) > 1 and not shapes.is_wide_area(value) and not (value.isdigit() and len(value) < 5)
    if span.confidence < _FOR_NUMBERS or (len(value) < 8 and _UNIT.match(text, span.end)):
        return False
    if context.says_product_code(text, span.start) or context.cuts_a_number(text, span.start, span.end):
        return False
    if span.kind is Kind.DATE:
        reading = read_date(value)
        if _FRACTION.fullmatch(value) and _SCORE_BEFORE.search(text, max(0, span.start - 30), span.start):
            return False
        # One that cannot be read will be redacted, so it must be more certain.
        return bool(reading.month) if reading else span.confidence >= _SUREST and bool(_DATE_WORDS.search(value))
    is_code = shapes.digits_in(value) >= 3 or (len(value) > 5 and not value.isalpha() and span.confidence >= _SUREST)
    return is_code and len(value) > 3 and not _MEASUREMENT.fullmatch(value)


def _may_be_a_person(span: Span, text: str) -> bool:
    start, end = span.start, span.end
    value = text[start:end]
    letters = "".join(filter(str.isalpha, _STRAY_LETTER.sub("", value) if has_han(value) else value))
    if not letters or context.says_eponym(text, end) or (shapes.is_placeholder(value) and len(value) > 3):
        return False
    if text[end : end + 1] == "=" or (" " in value and text[end : end + 1] == ":" and lexicon.is_ordinary(letters)):
        return False  # a key, or a label that is spaced out as 年 龄 is
    if has_han(value) and context.starts_a_medical_term(text, start, end):
        return False
    is_one_of_a_name = letters in lexicon.SURNAMES or letters in lexicon.GIVEN_CHARACTERS
    # No list has every surname.
    is_sure = value == letters and has_han(value) and span.confidence > _WITHOUT_CONTEXT
    if is_sure and not lexicon.is_ordinary(text[start : end + 1]):
        return True
    return len(letters) > 1 or is_one_of_a_name or context.says_person(text, start, end)
