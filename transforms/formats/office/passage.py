"""Text as Office escapes it, and as a reader sees it across runs."""

import bisect
import html
import re
from collections.abc import Sequence

from medveil.schemas.segments import Edit, Field
from medveil.transforms.formats.splicing import ColumnBuilder, Escaping, Piece, Splicer

Pieces = Sequence[Piece | str]


def _unescape(sequence: str) -> str:
    if sequence[0] == "&":
        return html.unescape(sequence)
    code = int(sequence[2:6], 16)
    return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)


def _escape(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f]", lambda match: f"_x{ord(match[0]):04X}_", html.escape(text))


OFFICE_ESCAPING = Escaping(re.compile(r"&#?\w+;|_x[0-9A-Fa-f]{4}_"), _unescape, _escape)


def in_office(piece: Piece, offset: int = 0) -> Piece:
    """Give a piece of plain XML Office's escapes too. CDATA has none."""
    escaping = OFFICE_ESCAPING if piece.escaping.sequence else piece.escaping
    return Piece(piece.start + offset, piece.end + offset, escaping)


def read(raw: str, pieces: Pieces) -> str:
    texts = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
        else:
            text = raw[piece.start : piece.end]
            texts.append(piece.escaping.read(text) if "&" in text or "_" in text or "%" in text else text)
    return "".join(texts)


def locate(raw: str, pieces: Pieces, edits: list[Edit]) -> list[Edit]:
    """Turn the edits of one value into edits of the raw text."""
    splicer = Splicer(raw, ColumnBuilder([]))
    splicer.add(Field(), *pieces)
    return splicer.raw_edits([{0: edits}])


class Passage:
    """The text of some pieces, for when it has a syntax of its own and only stretches of it are values."""

    def __init__(self, raw: str, pieces: Sequence[Piece]) -> None:
        self.text = read(raw, pieces)
        # Each escape, and each stretch between two, with the offset in `text` at which it starts.
        self._starts: list[int] = []
        self._atoms: list[tuple[Piece, bool]] = []
        at = 0
        for start, end, escaping in pieces:
            escapes = escaping.sequence.finditer(raw, start, end) if escaping.sequence else ()
            for match in [*escapes, None]:
                stop = match.start() if match else end
                if stop > start:
                    self._starts.append(at)
                    self._atoms.append((Piece(start, stop, escaping), False))
                    at += stop - start
                if match:
                    self._starts.append(at)
                    self._atoms.append((Piece(match.start(), match.end(), escaping), True))
                    at, start = at + len(escaping.unescape(match[0])), match.end()

    def slice(self, start: int, end: int) -> list[Piece]:
        pieces: list[Piece] = []
        if start >= end:
            return pieces
        for number in range(bisect.bisect_right(self._starts, start) - 1, bisect.bisect_left(self._starts, end)):
            (piece, is_escape), at = self._atoms[number], self._starts[number]
            if not is_escape:
                piece = Piece(piece.start + max(0, start - at), min(piece.end, piece.start + end - at), piece.escaping)
            if pieces and pieces[-1].end == piece.start:
                piece = piece._replace(start=pieces.pop().start)
            pieces.append(piece)
        return pieces


def overwrite(pieces: Sequence[Piece], text: str) -> list[Edit]:
    """Put the text in place of all that the pieces hold."""
    return [
        Edit(start, end, "" if number else escaping.escape(text))
        for number, (start, end, escaping) in enumerate(pieces)
    ]
