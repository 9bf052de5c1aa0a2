"""What dictionaries say about a word, kept as hashes beside the tagger's weights."""

import bisect
import functools
import zlib
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).parents[1] / "tagger" / "data"
_MULTIPLIER = 0x9E3779B1
_BUCKET_BITS = 16


class WordClass(IntEnum):
    UNKNOWN = 0
    RARE = 1  # in English: a word that is written both with a capital and without
    COMMON = 2
    PLACE = 3
    PROPER = 4
    MEDICAL = 5


def hash_word(word: str) -> int:
    """Hash a Latin word, or a Chinese one as `hash_runs` does."""
    if word.isascii():
        return zlib.crc32(word.encode())
    total = 0
    for character in word:
        total = (total + ord(character)) * _MULTIPLIER % 2**32
    return total


def hash_runs(code_points: NDArray[np.uint32], length: int) -> NDArray[np.uint32]:
    """Hash the run of this length that starts at each position."""
    count = max(0, len(code_points) - length + 1)
    hashes = np.zeros(count, np.uint32)
    for offset in range(length):
        hashes = (hashes + code_points[offset : offset + count]) * np.uint32(_MULTIPLIER)
    return hashes


class KnownWords:
    def __init__(self, folder: Path) -> None:
        with np.load(folder / "words.npz") as stored:
            self._hashes = np.cumsum(stored["steps"], dtype=np.uint32)
            self._classes, self._clusters = stored["classes"], stored["clusters"]
        self._starts = self._hashes.searchsorted(np.arange(0, 2**32 + 1, 1 << _BUCKET_BITS)).data

    def look_up(self, hashes: NDArray[np.uint32]) -> NDArray[np.int64]:
        """Return the words' classes, and the clusters of their vectors. Zero is unknown."""
        places = self._hashes.searchsorted(hashes) % len(self._hashes)
        return np.array([self._classes[places], self._clusters[places]], np.int64) * (self._hashes[places] == hashes)

    def class_of(self, word: str) -> WordClass:
        hashed, hashes = hash_word(word), self._hashes.data  # for one word, numpy's own search is slow to start
        bucket = hashed >> _BUCKET_BITS
        place = bisect.bisect_left(hashes, hashed, self._starts[bucket], self._starts[bucket + 1]) % len(hashes)
        return WordClass(self._classes.data[place]) if hashes[place] == hashed else WordClass.UNKNOWN


@functools.cache
def known_words() -> KnownWords:
    return KnownWords(DATA)
