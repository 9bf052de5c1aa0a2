"""The training text: invented notes in which {n:…} and its like mark the identifiers."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from medveil.schemas.kinds import Kind
from medveil.transforms.fields.folding import fold

TEXT = Path(__file__).parent / "text"
_MARK = re.compile(r"\{([nsoadrpimbex]):([^{}]+)\}")
_KINDS = {
    "n": Kind.NAME,
    "s": Kind.STAFF,
    "o": Kind.ORG,
    "a": Kind.ADDRESS,
    "d": Kind.DATE,
    "r": Kind.RECORD,
    "p": Kind.PHONE,
    "i": Kind.ID,
    "m": Kind.INSURANCE,
    "b": Kind.CARD,
    "e": Kind.CODE,
    "x": Kind.CODE,
}


class Piece(NamedTuple):
    text: str
    kind: Kind | None = None


Note = list[Piece]


def parse(marked: str) -> Note:
    note, at = [], 0
    for mark in _MARK.finditer(marked):
        note += (Piece(fold(marked[at : mark.start()])), Piece(fold(mark[2]), _KINDS[mark[1]]))
        at = mark.end()
    return [piece for piece in (*note, Piece(fold(marked[at:]))) if piece.text]


def load_terms(language: str) -> list[str]:
    """Return drugs, eponyms and their like, which serve as hard negatives."""
    lines = (TEXT.parent / "terms" / f"{language}.txt").read_text("utf-8").splitlines()
    return [term.replace("_", " ") for line in lines if not line.startswith("#") for term in line.split()]


def load_notes(folder: Path = TEXT) -> list[Note]:
    """Return the notes in a fixed random order. One with a broken mark is left out."""
    texts = [path.read_text("utf-8") for path in sorted(folder.glob("*.txt"))]
    notes = [parse(marked.strip()) for text in texts for marked in re.split(r"(?m)^===\s*$", text) if marked.strip()]
    notes = [note for note in notes if not any("{" in piece.text or "}" in piece.text for piece in note)]
    random.Random(0).shuffle(notes)
    return notes
