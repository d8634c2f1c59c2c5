"""Reference alignments, from timed labels to a CTM file without gaps."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.atomic import write_text
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment, format_ctm, within
from hsm.io.tables import nfc, read_rows

ORIGINS = "origins.txt"  # `id start seconds old-id`: which part of which prompt each utterance is


def read_timed_labels(path: Path, columns: str, ticks_a_second: int = 1) -> list[Segment]:
    """One label a line. `columns` gives the order of `start`, `end` and `label`."""
    segments = []
    for row in read_rows(path):
        if len(row.fields) != 2:
            raise HsmError(f"{row.place}: expected `{columns}`")
        named = dict(zip(columns.split(), [row.key, *row.fields], strict=True))
        start, end = (row.number(named[time]) / ticks_a_second for time in ("start", "end"))
        segments.append(Segment(start, end, named["label"]))
    return segments


def tile(segments: Iterable[Segment], seconds: float | None = None) -> list[Segment]:
    """Whole frames from 0 to `seconds` (default: the last label's end).

    Gaps become silence, and neighbours with one label are joined, as scoring sees them.
    """
    listed = list(segments)
    length = max((one.end for one in listed), default=0) if seconds is None else seconds
    labels = [SILENCE] * round(length * FRAMES_PER_SECOND)
    for start, end, label, _ in listed:
        first, last = (max(0, round(time * FRAMES_PER_SECOND)) for time in (start, end))
        labels[first:last] = [label] * len(labels[first:last])
    starts = [
        frame for frame, label in enumerate(labels) if not frame or label != labels[frame - 1]
    ]
    return [
        Segment(first / FRAMES_PER_SECOND, last / FRAMES_PER_SECOND, labels[first])
        for first, last in zip(starts, [*starts[1:], len(labels)], strict=False)
    ]


def write_reference(path: Path, alignments: Mapping[str, list[Segment]]) -> None:
    """`alignments` are by the prompts' ids. Call it after writing the data directory of `path`.

    They then get the ids of its utterances, are trimmed as those were, and lose what was dropped.
    """
    if (origins := path.parent / ORIGINS).exists():
        given, renamed = {nfc(key): line for key, line in alignments.items()}, {}
        rows = [(row.key, *nfc(row.rest).split(None, 2)) for row in read_rows(origins)]
        uses = Counter(old for *_, old in rows)
        for key, start, seconds, old in rows:
            if key not in given and old in given and uses[old] > 1:
                raise HsmError(
                    f'{path}: several speakers have a prompt "{old}"; use ids such as "{key}"'
                )
            if line := given.get(key, given.get(old)):
                renamed[key] = within(line, float(start), float(start) + float(seconds))
        if not renamed:
            raise HsmError(f"{path}: the reference has none of the prompts' ids")
        alignments = renamed
    write_text(path, "".join(format_ctm(key, alignments[key]) for key in sorted(alignments)))
