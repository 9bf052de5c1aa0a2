"""Compare the edits that a run really made with the labels."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np

from medveil.schemas.evaluation import TRAP, Evaluation, LabelledNote, Mark, Mistake, Score
from medveil.schemas.kinds import IDENTIFIERS, KEYS, QUASI, Kind, prefix, redaction
from medveil.schemas.records import Reversal

_AROUND = 16
_KIND_BY_SIGN = {
    sign: Kind.CODE if kind in KEYS else kind
    for kind in (IDENTIFIERS | QUASI) - {Kind.MONTH, Kind.DAY}
    for language in ("zh", "en")
    for sign in (redaction(kind, language), *([prefix(kind, language)] if kind in IDENTIFIERS else []))
}
_AGE = re.compile(r"90|九十|ninety|９０")


def edited_places(reversal: Reversal) -> Iterator[Mark]:
    """Yield each edit's place in the original, with the kind that its replacement shows."""
    at = 0
    for gap, pick in zip(
        *(np.frombuffer(array, "<i4").tolist() for array in (reversal.gaps, reversal.picks)), strict=True
    ):
        new = reversal.replacements[pick]
        unsigned = Kind.AGE if _AGE.fullmatch(new) else "masked" if "*" in new else Kind.DATE
        start, at = at + gap, at + gap + len(reversal.originals[pick])
        yield Mark(start, at, _KIND_BY_SIGN.get(new.partition("-")[0], unsigned))


def score_note(note: LabelledNote, edits: list[Mark] | None, scores: Evaluation) -> None:
    """Add a note to the scores. `edits` is None if it was not delivered, and all in it then counts as missed."""
    scores.notes += 1
    scores.undelivered += edits is None
    edited, labelled = np.zeros((2, len(note.text)), bool)
    for start, end, _ in edits or ():
        edited[start:end] = True

    def note_mistake(type: Literal["missed", "false", "trap"], mark: Mark) -> None:
        before, after = note.text[max(0, mark.start - _AROUND) : mark.start], note.text[mark.end : mark.end + _AROUND]
        text = note.text[mark.start : mark.end]
        scores.mistakes.append(
            Mistake(type=type, kind=mark.kind, note=note.name, before=before, text=text, after=after)
        )

    def scores_of(kind: str) -> tuple[Score, Score]:
        return scores.overall, scores.by_kind.setdefault(
            Kind.CODE if kind in KEYS or kind == "other" else kind, Score()
        )

    for mark in note.marks:
        if mark.kind == TRAP:
            scores.traps += 1
            if edited[mark.start : mark.end].any():
                scores.traps_lost += 1
                note_mistake("trap", mark)
            continue
        labelled[mark.start : mark.end] = True
        left = [not edited[at] for at in range(mark.start, mark.end) if note.text[at].isalnum()]
        is_missed = _is_leak(mark.kind, sum(left), len(left))
        for score in scores_of(mark.kind):
            score.labelled += 1
            score.missed += is_missed
        if is_missed:
            note_mistake("missed", mark)
    for edit in edits or ():
        is_false = not labelled[edit.start : edit.end].any()
        if is_false and edit.kind == Kind.AGE:
            continue  # few label ages, and capping one is never wrong
        for score in scores_of(edit.kind):
            score.findings += 1
            score.false += is_false
        if is_false:
            note_mistake("false", edit)


def _is_leak(kind: str, left: int, total: int) -> bool:
    if kind in (Kind.NAME, Kind.STAFF):
        return left > 0
    if kind in (Kind.ADDRESS, Kind.ORG):
        return left * 2 > total
    return left == total if kind == Kind.DATE else left >= min(4, total)
