"""Swap ordinary words for similar ones, so that a word is no identifier merely because the text never had it."""

import functools
import random
import re
from collections import Counter, defaultdict

import jieba

from medveil.transforms.fields.folding import has_han
from medveil.transforms.fields.known_words import WordClass
from training.corpus import load_terms

_SHARE = 0.12
_LATIN_WORDS = re.compile(r"([A-Za-z]+)")
_PROPER = (WordClass.PROPER, WordClass.PLACE)


@functools.cache
def _words(text: str) -> list[str]:
    return jieba.lcut(text, HMM=False) if has_han(text) else _LATIN_WORDS.split(text)


class Reworder:
    def __init__(self, classes: dict[str, WordClass], clusters: dict[str, int], rng: random.Random) -> None:
        self._clusters, self._rng = clusters, rng
        self._terms = {language: load_terms(language) for language in ("zh", "en")}
        self._is_term = {term.lower() for terms in self._terms.values() for term in terms if len(term) > 2}
        sizes = Counter(clusters.values())
        proper = Counter(number for word, number in clusters.items() if classes.get(word.lower()) in _PROPER)
        self._members: dict[int, list[str]] = defaultdict(list)
        for word, number in clusters.items():
            known = classes.get(word.lower())
            # Of the words that no dictionary has, only English ones in a cluster without names are safe.
            if proper[number] * 25 < sizes[number] and known not in _PROPER and (known or word.isascii()):
                self._members[number].append(word)

        # A dictionary's tag alone is too noisy: it takes 白蛋白 for a person.
        people = Counter(number for word, number in clusters.items() if classes.get(word) is WordClass.PROPER)
        listed = Counter(number for word, number in clusters.items() if word in classes)
        self.listed_names = [
            word
            for word, number in clusters.items()
            if has_han(word) and classes.get(word) is WordClass.PROPER and people[number] > 0.7 * listed[number] > 5
        ]

    def reword(self, text: str) -> str:
        has_acronyms = not text.isupper()
        return "".join(self._swap(word, has_acronyms) for word in _words(text))

    def _swap(self, old: str, has_acronyms: bool) -> str:
        draw = self._rng.random()
        if draw < 0.5 and old.lower() in self._is_term:
            new = self._rng.choice(self._terms["en" if old.isascii() else "zh"])
        elif draw < 0.2 and has_acronyms and 2 < len(old) < 6 and old.isupper():
            new = "".join(self._rng.choices("AABCCDDEFGHIILMMNOPPRRSSTTUV", k=len(old)))
        elif draw < _SHARE and len(old) > (2 if old.isascii() else 1):
            number = self._clusters.get(old.lower() if old.islower() else old.capitalize(), 0)
            new = self._rng.choice(self._members.get(number) or [old])
        else:
            return old
        return new.upper() if old.isupper() else new.lower() if old.islower() else new[0].upper() + new[1:]
