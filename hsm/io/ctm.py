"""CTM files: `id 1 start duration label [confidence]`, in seconds."""

from bisect import bisect_left
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from sys import intern
from typing import NamedTuple

from hsm.errors import HsmError
from hsm.io.tables import read_rows

FRAMES_PER_SECOND = 100
USUAL_SHIFT = 1 / FRAMES_PER_SECOND
SILENCE = "sil"


class Segment(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float | None = None

    def joined(self, following: Segment) -> Segment:
        """With the confidence of both, by their lengths."""
        confidence = following.confidence
        if confidence is not None and self.confidence is not None:
            share = (following.start - self.start) / (following.end - self.start)
            confidence += share * (self.confidence - confidence)
        return Segment(self.start, following.end, self.label, confidence)


def within(line: list[Segment], start: float, end: float | None) -> list[Segment]:
    """The part from `start` to `end`, counted from `start`."""
    end = end or float("inf")
    first = max(bisect_left(line, start, key=lambda one: one.start) - 1, 0)
    return [
        one._replace(start=max(one.start, start) - start, end=min(one.end, end) - start)
        for one in line[first : bisect_left(line, end, key=lambda one: one.start)]
        if one.end > start
    ]


def read_ctm(name: Path | str, only: Container[str] | None = None) -> dict[str, list[Segment]]:
    """The segments of each id, or of those in `only`, in time order.

    An id with several channels becomes one id for each, such as `call:A`.
    """
    channels: dict[str, dict[str, list[Segment]]] = {}
    for row in read_rows(name):
        if row.key.startswith(";;") or (only is not None and row.key not in only):
            continue
        fields = row.fields
        if len(fields) not in (4, 5):
            raise HsmError(f"{row.place}: expected `id 1 start duration label [confidence]`")
        start, duration = row.number(fields[1]), row.number(fields[2])
        if start < 0 or duration < 0:
            raise HsmError(f"{row.place}: the start and the duration cannot be negative")
        confidence = row.number(fields[4]) if len(fields) == 5 else None
        segment = Segment(start, start + duration, intern(fields[3]), confidence)
        channels.setdefault(row.key, {}).setdefault(fields[0], []).append(segment)
    segments = {
        key if len(own) == 1 else f"{key}:{channel}": listed
        for key, own in channels.items()
        for channel, listed in own.items()
    }
    for listed in segments.values():
        listed.sort(key=lambda segment: segment[:2])
    return segments


def format_ctm(key: str, segments: Iterable[Segment], shift: float = USUAL_SHIFT) -> str:
    """Times are rounded to frames first, so that touching segments still touch."""
    rate = 1 / shift
    return "".join(
        _line(key, round(start * rate), round(end * rate), label, confidence, shift)
        for start, end, label, confidence in segments
    )


def format_runs(
    key: str, edges: list[int], labels: list[str], confidences: Iterable[float] | None, shift: float
) -> str:
    """Segments that touch, from their edges in frames."""
    sureness: Iterable[float | None] = confidences or repeat(None)
    return "".join(map(_line, repeat(key), edges, edges[1:], labels, sureness, repeat(shift)))


def _line(
    key: str, start: int, end: int, label: str, confidence: float | None, shift: float
) -> str:
    tail = "" if confidence is None else f" {_decimal(round(100 * confidence), 0.01)}"
    return f"{key} 1 {_decimal(start, shift)} {_decimal(end - start, shift)} {label}{tail}\n"


@lru_cache(maxsize=4096)
def _decimal(count: int, unit: float) -> str:
    """With two decimals, or as many of six as it needs."""
    text = f"{count * unit:.6f}"
    return text[:-4] + text[-4:].rstrip("0")
