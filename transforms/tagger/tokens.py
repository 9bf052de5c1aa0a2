"""Turn folded text into the network's input. Training uses the same code.

A token is a Chinese character, a Latin word, a run of digits, a line break or a mark. Each is described by nine rows
of one embedding table, which the network sums.
"""

import json
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medveil.schemas.kinds import Kind
from medveil.transforms.fields.folding import LATIN, has_han
from medveil.transforms.fields.known_words import KnownWords, WordClass, hash_runs, hash_word

# The network's outputs: nothing, then the start and the continuation of each of these.
KINDS = (
    *(Kind.NAME, Kind.STAFF, Kind.ORG, Kind.ADDRESS, Kind.DATE),
    *(Kind.RECORD, Kind.PHONE, Kind.ID, Kind.INSURANCE, Kind.CARD, Kind.CODE),
)
UNKNOWN, UNKNOWN_HAN = 1, 2  # 0 is padding
CLUSTERS = 4096
NUMBER_PIECES = ["0", "#1-9", "#10-12", "#13-31", "#year", "#date", "#0x", *(f"#{length}" for length in range(2, 20))]

_TOKEN = re.compile(rf"[^\S\r\n]*+(?:[{LATIN}]{{1,40}}|\d{{1,40}}|[\r\n]\s*|\S)|\s+")
_CLASSES = len(WordClass)
_SHAPES, _SPACINGS = 8, 3
_FEATURE_SIZES = (_SHAPES * _SPACINGS * _CLASSES, _CLASSES**2, _CLASSES**3, _CLASSES**3)
_MOST_REMEMBERED = 200_000


class Tokens(NamedTuple):
    rows: NDArray[np.int64]  # one line a token
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


class Tokenizer:
    def __init__(self, folder: Path, words: KnownWords) -> None:
        stored = json.loads((folder / "pieces.json").read_text("utf-8"))
        self.pieces = {piece: number for number, piece in enumerate(stored["pieces"])}
        self.tails = {piece: number for number, piece in enumerate(stored["tails"])}
        self._simplified = dict(zip(stored["traditional"], stored["simplified"], strict=True))
        self._words = words
        # Where each of the slots starts in the table, and where the table ends.
        sizes = [len(self.pieces), len(self.tails), len(self.tails), 1 + CLUSTERS, 1 + CLUSTERS, *_FEATURE_SIZES]
        *self.offsets, self.table_size = np.cumsum([0, *sizes]).tolist()
        self._described: dict[str, tuple[int, ...]] = {}

    def tokenize(self, text: str) -> Tokens:
        numbers: dict[str, int] = {}
        picks = [numbers.setdefault(token, len(numbers)) for token in _TOKEN.findall(text)]
        if len(self._described) > _MOST_REMEMBERED:
            self._described = {}
        distinct = [self._described.get(token) or self._describe(token) for token in numbers]
        described = np.array(distinct, np.int64).reshape(-1, 9)[picks]
        code_points, own_lengths, ends = described[:, 6].astype(np.uint32), described[:, 7], np.cumsum(described[:, 8])
        rows = np.column_stack([described[:, :6], np.zeros((len(described), 3), np.int64)])
        self._add_chinese_words(rows, code_points)
        return Tokens(rows + self.offsets, ends - own_lengths, ends)

    def _add_chinese_words(self, rows: NDArray[np.int64], code_points: NDArray[np.uint32]) -> None:
        """Note the words of two, three and four characters that start at, run through or end at each token."""
        for length in (2, 3, 4):
            hashes = hash_runs(code_points, length)
            starts = np.flatnonzero((code_points[: len(hashes)] > 0) & (code_points[length - 1 :] > 0))
            classes, clusters = self._words.look_up(hashes[starts])
            inside = np.zeros(len(rows), np.int64)
            for offset in range(length):
                # The longest word has the last say on the clusters: one slot for its start, one for its rest.
                rows[starts[clusters > 0] + offset, 4 if offset else 3] = clusters[clusters > 0]
                if 0 < offset < length - 1:
                    inside[starts + offset] = np.maximum(inside[starts + offset], classes)
            rows[:, 4 + length] = inside * _CLASSES**2
            rows[starts, 4 + length] += classes
            rows[starts + length - 1, 4 + length] += classes * _CLASSES

    def _describe(self, token: str) -> tuple[int, ...]:
        """Return three pieces, two clusters, the look, the Chinese code point, and the bare and the whole length."""
        bare = token.strip()
        spacing = min(len(token) - len(bare), _SPACINGS - 1) if bare else 0
        pieces, clusters = [self.pieces.get(bare or "\n", UNKNOWN)], [0, 0]
        shape = word_class = code_point = 0
        if has_han(bare):
            simplified = self._simplified.get(bare, bare)
            pieces, shape, code_point = [self.pieces.get(simplified, UNKNOWN_HAN)], 1, ord(simplified)
        elif bare.isdecimal():
            pieces, shape = [self.pieces[_number_piece(bare)]], 2
        elif word := unicodedata.normalize("NFKD", bare.lower()).encode("ascii", "ignore").decode() * bare.isalpha():
            hashes = np.array([hash_word(word), hash_word(word.capitalize())], np.uint32)
            (word_class, _), clusters = self._words.look_up(hashes).tolist()
            pieces, shape = self._split(word), _case_of(bare)
        second, last = pieces[1] if len(pieces) > 2 else 0, pieces[-1] if len(pieces) > 1 else 0
        look = shape + _SHAPES * (spacing + _SPACINGS * word_class)
        description = pieces[0], second, last, *clusters, look, code_point, len(bare), len(token)
        self._described[token] = description
        return description

    def _split(self, word: str) -> list[int]:
        """Take the longest known piece each time, as BERT does."""
        pieces, known = [], self.pieces
        while word:
            end = next((end for end in range(min(len(word), 18), 0, -1) if word[:end] in known), 1)
            pieces.append(known.get(word[:end], UNKNOWN))
            word, known = word[end:], self.tails
        return pieces


def _case_of(word: str) -> int:
    if word.islower():
        return 3
    if word.isupper():
        return 4 if len(word) > 1 else 5
    return 6 if word.istitle() else 7


def _number_piece(digits: str) -> str:
    number = int(digits)
    if len(digits) <= 2 and number < 32:
        return "#0x" if digits[0] == "0" and number else "0" if not number else _small_number_piece(number)
    if len(digits) == 4 and 1900 <= number < 2100:
        return "#year"
    if len(digits) == 8 and re.match(r"(?:19|20)\d\d[01]\d[0-3]", digits):
        return "#date"
    return f"#{min(len(digits), 19)}"


def _small_number_piece(number: int) -> str:
    return "#1-9" if number < 10 else "#10-12" if number < 13 else "#13-31"
