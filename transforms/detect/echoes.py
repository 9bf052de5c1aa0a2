"""Within one text, a person who was found once is found again, also where the batch dictionary would not dare."""

from collections.abc import Iterator

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import PEOPLE, Kind
from medveil.transforms.detect import context
from medveil.transforms.dictionary.name_parts import name_parts
from medveil.transforms.dictionary.words import WordFinder
from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import has_han

_LEAST_CONFIDENCE = 0.6
_ECHO_CONFIDENCE = 0.5  # so low that it yields to any other finding, and spreads no further


def echoes(text: str, spans: list[Span]) -> Iterator[Span]:
    """The text is folded."""
    kinds: dict[str, Kind] = {}
    for span in spans:
        if span.kind in PEOPLE and span.confidence >= _LEAST_CONFIDENCE:
            name = text[span.start : span.end]
            kinds |= {
                word.lower(): span.kind for word in (name, *name_parts(name)) if len(word) > (1 if has_han(word) else 2)
            }
    if not kinds:
        return
    covered = bytearray(len(text))
    for span in spans:
        covered[span.start : span.end] = b"\1" * (span.end - span.start)
    for start, end, word in WordFinder(kinds).find(text.lower()):
        if 1 in covered[start:end] or context.says_eponym(text, end):
            continue
        is_clear = not lexicon.is_ordinary(word) and not (len(word) == 2 and context.straddles_words(text, start, end))
        if is_clear or context.is_capitalized_alone(text, start) or context.says_person(text, start, end):
            yield Span(start, end, kinds[word], Detector.DICTIONARY, _ECHO_CONFIDENCE)
