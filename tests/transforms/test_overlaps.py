import itertools

from hypothesis import given
from hypothesis import strategies as st

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.transforms.overlaps import resolve_overlaps

TEXT = "abcdefghijklmnopqrst"


def span(start, end, confidence=0.9, kind=Kind.NAME):
    return Span(start, end, kind, Detector.RULE, confidence)


def test_the_longer_wins_and_then_the_more_confident():
    assert resolve_overlaps([span(2, 5, 1.0), span(0, 9, 0.5)], TEXT) == [span(0, 9, 0.5)]
    assert resolve_overlaps([span(0, 4, 0.5), span(0, 4, 0.9, Kind.ORG)], TEXT) == [span(0, 4, 0.9, Kind.ORG)]


def test_what_sticks_out_is_replaced_as_the_value_it_was():
    assert resolve_overlaps([span(0, 6), span(4, 8)], TEXT) == [span(0, 6), span(6, 8)._replace(stands_for="efgh")]


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(1, 6), st.floats(0, 1)), max_size=8))
def test_nothing_is_uncovered_and_nothing_overlaps(drawn):
    spans = [span(start, start + length, confidence) for start, length, confidence in drawn]
    resolved = resolve_overlaps(spans, TEXT)
    assert all(first.end <= second.start for first, second in itertools.pairwise(resolved))
    covered = [{at for one in group for at in range(one.start, one.end)} for group in (spans, resolved)]
    assert covered[0] == covered[1]
