"""Find many words at once."""

import re
from collections.abc import Iterable, Iterator

import ahocorasick_rs

from medveil.transforms.fields.folding import LATIN

# A Latin letter or digit on both sides of a position; an underscore ends a run.
_INSIDE_A_RUN = re.compile(f"(?<=[{LATIN}0-9])[{LATIN}0-9]").match


class WordFinder:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(words)
        self._automaton = ahocorasick_rs.AhoCorasick(
            self._words, store_patterns=False, implementation=ahocorasick_rs.Implementation.ContiguousNFA
        )

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield every match, overlapping ones too, that is not inside a longer run of Latin letters and digits."""
        for index, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            if not (_INSIDE_A_RUN(text, start) or _INSIDE_A_RUN(text, end)):
                yield start, end, self._words[index]
