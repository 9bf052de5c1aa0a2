"""The one rule for findings that overlap.

The longer finding wins, and of two equally long the more confident. What sticks out of the loser is still replaced,
as the value that the loser was, so an overlap never uncovers anything.
"""

from collections.abc import Iterator

from medveil.schemas.findings import Span
from medveil.schemas.kinds import IDENTIFIERS


def resolve_overlaps(spans: list[Span], text: str) -> list[Span]:
    """Return spans that do not overlap, in order."""
    if len(spans) < 2:
        return spans
    resolved: list[Span] = []
    cluster: list[Span] = []
    reach = 0
    for span in sorted(spans):
        if cluster and span.start >= reach:
            resolved += _settle(cluster, reach, text)
            cluster = []
        cluster.append(span)
        reach = max(reach, span.end)
    return resolved + _settle(cluster, reach, text)


def _settle(cluster: list[Span], end: int, text: str) -> list[Span]:
    if len(cluster) == 1:
        return cluster
    first = cluster[0].start
    taken = bytearray(end - first)
    winners = []
    for span in sorted(cluster, key=lambda span: (span.start - span.end, -span.confidence)):
        free = list(_free_stretches(taken, span.start - first, span.end - first))
        if free == [(span.start - first, span.end - first)]:
            pieces = [span]
        elif span.kind in IDENTIFIERS:
            whole = span.stands_for or text[span.start : span.end]
            pieces = [
                span._replace(start=first + start, end=first + stop, stands_for=whole)
                for start, stop in free
                if any(map(str.isalnum, text[first + start : first + stop]))
            ]
        else:
            continue  # half a date is no date
        for piece in pieces:
            taken[piece.start - first : piece.end - first] = b"\1" * (piece.end - piece.start)
        winners += pieces
    return sorted(winners)


def _free_stretches(taken: bytearray, start: int, end: int) -> Iterator[tuple[int, int]]:
    while (start := taken.find(0, start, end)) >= 0:
        stop = taken.find(1, start, end)
        stop = end if stop < 0 else stop
        yield start, stop
        start = stop
