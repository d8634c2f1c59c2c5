"""CTM files: `id 1 start duration label [confidence]`, in seconds."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hsm.errors import HsmError
from hsm.io.tables import read_rows

FRAMES_PER_SECOND = 100
SILENCE = "sil"


class Segment(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float | None = None


def read_ctm(name: Path | str) -> dict[str, list[Segment]]:
    """Each id's segments, in time order."""
    segments: dict[str, list[Segment]] = {}
    for row in read_rows(name):
        if row.key.startswith(";;"):
            continue
        fields = row.fields
        if len(fields) not in (4, 5):
            raise HsmError(f"{row.place}: expected `id 1 start duration label [confidence]`")
        start, duration = row.number(fields[1]), row.number(fields[2])
        if start < 0 or duration < 0:
            raise HsmError(f"{row.place}: the start and the duration cannot be negative")
        confidence = row.number(fields[4]) if len(fields) == 5 else None
        segment = Segment(start, start + duration, fields[3], confidence)
        segments.setdefault(row.key, []).append(segment)
    for listed in segments.values():
        listed.sort(key=lambda segment: segment[:2])
    return segments


def format_ctm(key: str, segments: Iterable[Segment]) -> str:
    """Times are rounded to frames first, so that touching segments still touch."""
    lines = []
    for start, end, label, confidence in segments:
        start, end = round(start, 2), round(end, 2)
        tail = "" if confidence is None else f" {confidence:.2f}"
        lines.append(f"{key} 1 {start:.2f} {end - start:.2f} {label}{tail}\n")
    return "".join(lines)
