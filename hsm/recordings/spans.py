"""Sets of stretches of time."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

type Span = tuple[float, float]


def union(spans: Iterable[Span]) -> list[Span]:
    """In order, and apart."""
    joined: list[Span] = []
    for start, end in sorted((start, end) for start, end in spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif end > start:
            joined.append((start, end))
    return joined


def shared(spans: Iterable[Span]) -> list[Span]:
    """The time that two or more of them cover."""
    overlaps, reached = [], float("-inf")
    for start, end in sorted(spans):
        overlaps.append((start, min(end, reached)))
        reached = max(reached, end)
    return union(one for one in overlaps if one[1] > one[0])


def outside(span: Span, holes: Sequence[Span]) -> Iterator[Span]:
    """The parts of `span` that are in none of `holes`, which are a union."""
    start, end = span
    index = bisect_right(holes, start, key=lambda hole: hole[1])
    while index < len(holes) and holes[index][0] < end:
        if holes[index][0] > start:
            yield start, holes[index][0]
        start, index = holes[index][1], index + 1
    if end > start:
        yield start, end


def length(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)
