"""One epoch's examples: every note refilled and roughened, and short texts such as cells and file names."""

import re

from medveil.schemas.kinds import Kind
from medveil.transforms.fields.folding import has_han
from training.corpus import Note, Piece, load_terms
from training.fillers import Filler
from training.rewording import Reworder

_CLAUSE_END = re.compile(r"(?<=[,。;、])")
_CHINESE_TERMS, _ENGLISH_TERMS = load_terms("zh"), load_terms("en")


def make_epoch(notes: list[Note], filler: Filler, reworder: Reworder) -> list[Note]:
    examples = []
    for note in notes:
        note = _roughen(
            [Piece(filler.fill(text, kind), kind) if kind else Piece(reworder.reword(text)) for text, kind in note],
            filler,
        )
        examples += _cut_up(note, filler) if filler.chance(0.15) else [note]
        examples += (_short_text(note, filler) for _ in range(3))
    return [example for example in examples if any(piece.text.strip() for piece in example)]


def _roughen(note: Note, filler: Filler) -> Note:
    if any(has_han(piece.text) for piece in note):
        if filler.chance(0.3):
            note = [piece if piece.kind else Piece(_with_terms(piece.text, filler)) for piece in note]
        if filler.chance(0.08):
            gap = filler.rng.choice(["", " "])
            note = [piece if piece.kind else Piece(re.sub("[,。;、:]", gap, piece.text)) for piece in note]
    elif filler.chance(0.25):
        change = str.lower if filler.chance(0.6) else str.upper
        note = [Piece(change(text), kind) for text, kind in note]
    return note


def _with_terms(text: str, filler: Filler) -> str:
    """Slip herbs, drugs, foods and idioms in between the clauses, as hard negatives."""
    *clauses, last = _CLAUSE_END.split(text)
    terms = filler.rng.choice([filler.lexicons.medical] * 4 + [filler.lexicons.everyday, _CHINESE_TERMS])
    return "".join(clause + (filler.rng.choice(terms) + clause[-1]) * filler.chance(0.2) for clause in clauses) + last


def _cut_up(note: Note, filler: Filler) -> list[Note]:
    """A remark in a table is a sentence with nothing around it."""
    parts: list[Note] = [[]]
    for piece in note:
        first, *others = [piece.text] if piece.kind else re.split(r"[。;\n]|(?<=[a-z]{4})\. ", piece.text)
        parts[-1].append(Piece(first, piece.kind))
        parts += ([Piece(other.lstrip())] for other in others)
    return parts


def _short_text(note: Note, filler: Filler) -> Note:
    rng, lexicons = filler.rng, filler.lexicons
    is_chinese = any(has_han(piece.text) for piece in note)

    def ordinary() -> str:
        if is_chinese:
            clauses = re.findall(r"\w{2,8}", rng.choice([piece.text for piece in note if not piece.kind] or [""]))
            return rng.choice(
                rng.choice([lexicons.medical, lexicons.everyday, _CHINESE_TERMS, clauses or lexicons.medical])
            )
        own = re.findall("[A-Za-z]{2,}", " ".join(piece.text for piece in note if not piece.kind)) or ["note"]
        start = rng.randrange(len(own))
        other = [rng.choice(rng.choice([lexicons.english, _ENGLISH_TERMS, _ENGLISH_TERMS]))]
        words = own[start : start + rng.choice([1, 1, 2, 3])] if filler.chance(0.6) else other
        return rng.choice([str.lower, str.title, str.upper, str])(" ".join(words))

    if filler.chance(0.6):
        return [Piece(ordinary() + rng.choice(["", "", "", " 2", "1", " (1)"]))]
    marked = [piece for piece in note if piece.kind in (Kind.ORG, Kind.ADDRESS) and len(piece.text) > 5]
    if marked and filler.chance(0.2):
        return [rng.choice(marked)]
    if is_chinese:
        name = filler.chinese_name()
    else:
        first, last = filler.latin_name(True), filler.latin_name(False)
        name = rng.choice([str, str, str.upper, str.lower])(rng.choice([f"{first} {last}", f"{last}, {first}"]))
    gap = rng.choice(["", " ", "-"] if is_chinese else [" ", " - "])
    before = rng.choice(["", "", "", f"{rng.randrange(200)}{gap}", ordinary() + (gap or " ")])
    return [Piece(before), Piece(name, Kind.NAME), Piece(rng.choice(["", "", gap + ordinary()]))]
