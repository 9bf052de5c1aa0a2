"""The user's own lists and patterns."""

from collections.abc import Iterator

import regex

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.schemas.settings import Policy
from medveil.transforms.batches import SEPARATOR
from medveil.transforms.dictionary.words import WordFinder
from medveil.transforms.fields.folding import fold


class PolicyValues:
    def __init__(self, policy: Policy) -> None:
        listed = {**dict.fromkeys(policy.allow_values, Kind.KEEP), **policy.deny_values}
        self._kinds = {fold(value).lower(): kind for value, kind in listed.items()}
        self._words = WordFinder(self._kinds)
        self._patterns = [(regex.compile(pattern), kind) for pattern, kind in policy.patterns.items()]

    def __bool__(self) -> bool:
        return bool(self._kinds or self._patterns)

    def find(self, text: str) -> Iterator[Span]:
        """The text is as written, since that is what the user's patterns were written for."""
        for start, end, word in self._words.find(fold(text).lower()):
            yield Span(start, end, self._kinds[word], Detector.POLICY, 1.0)
        at = 0
        for value in text.split(SEPARATOR) if self._patterns else ():
            for pattern, kind in self._patterns:
                extents = {
                    match.span() for form in {value, fold(value)} for match in pattern.finditer(form) if match[0]
                }
                yield from (Span(at + start, at + end, kind, Detector.POLICY, 1.0) for start, end in extents)
            at += len(value) + len(SEPARATOR)
