"""CTM files: `id 1 start duration label [confidence]`, in seconds."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable
from functools import cache, lru_cache
from itertools import repeat
from math import isfinite
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import NamedTuple, NoReturn

from hsm.errors import HsmError
from hsm.io.streams import open_input
from hsm.io.tables import Row, lines_of, nfc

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
    with open_input(str(name)) as stream:
        lines = lines_of(stream.read(), name)
    owner, listed = ["", ""], list[Segment]()
    for number, line in enumerate(lines, 1):
        fields = (line if line.isascii() else nfc(line.replace("\ufeff", ""))).split()
        if not fields or (only is not None and fields[0] not in only) or fields[0][:2] == ";;":
            continue
        try:
            start, duration = float(fields[2]), float(fields[3])
            confidence = float(fields[5]) if len(fields) == 6 else None
            sound = len(fields) in (5, 6) and start >= 0 <= duration
            sound = sound and isfinite(start + duration + (confidence or 0))
        except IndexError, ValueError:
            sound = False
        if not sound:
            _refuse(Row(f"{name}:{number}", fields[0], " ".join(fields[1:])))
        if fields[:2] != owner:
            owner, listed = fields[:2], channels.setdefault(fields[0], {}).setdefault(fields[1], [])
        listed.append(Segment(start, start + duration, intern(fields[4]), confidence))
    segments = {
        key if len(own) == 1 else f"{key}:{channel}": listed
        for key, own in channels.items()
        for channel, listed in own.items()
    }
    for listed in segments.values():
        listed.sort(key=itemgetter(0, 1))
    return segments


def _refuse(row: Row) -> NoReturn:
    if len(fields := row.fields) not in (4, 5):
        raise HsmError(f"{row.place}: expected `id 1 start duration label [confidence]`")
    for field in (*fields[1:3], *fields[4:]):
        row.number(field)
    raise HsmError(f"{row.place}: the start and the duration cannot be negative")


def format_ctm(key: str, segments: Iterable[Segment], shift: float = USUAL_SHIFT) -> str:
    """Times are rounded to frames first, so that touching segments still touch."""
    rate = 1 / shift
    return _lines(
        key,
        [(round(a * rate), round(b * rate), label, sure) for a, b, label, sure in segments],
        shift,
    )


def format_runs(
    key: str, edges: list[int], labels: list[str], confidences: Iterable[float] | None, shift: float
) -> str:
    """Segments that touch, from their edges in frames."""
    sureness: Iterable[float | None] = confidences or repeat(None)
    return _lines(key, zip(edges, edges[1:], labels, sureness, strict=False), shift)


def _lines(key: str, rows: Iterable[tuple[int, int, str, float | None]], shift: float) -> str:
    time, share = _decimals(shift), _decimals(0.01)
    return "".join(
        [
            f"{key} 1 {time(start)} {time(end - start)} {label}"
            + ("\n" if confidence is None else f" {share(round(100 * confidence))}\n")
            for start, end, label, confidence in rows
        ]
    )


@cache
def _decimals(unit: float) -> Callable[[int], str]:
    """Writes a multiple of `unit` with two decimals, or as many of six as it needs."""

    @lru_cache(maxsize=4096)
    def written(count: int) -> str:
        text = f"{count * unit:.6f}"
        return text[:-4] + text[-4:].rstrip("0")

    return written
