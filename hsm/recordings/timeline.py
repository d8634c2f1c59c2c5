"""The units of utterances, on the time lines of their recordings."""

from collections.abc import Iterable, Mapping

from hsm.data.directory import DataDirectory
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.recordings.catalogue import Recording
from hsm.recordings.spans import Span

Part = tuple[float, list[Segment]]  # where an utterance starts, and its segments


def without_overlaps(segments: Iterable[Segment]) -> list[Segment]:
    """In time order. Of two at once, the one that began first keeps the time."""
    kept, reached = [], 0.0
    for one in sorted(segments, key=lambda one: one[:2]):
        if one.end > max(one.start, reached):
            kept.append(one if one.start >= reached else one._replace(start=reached))
            reached = one.end
    return kept


def on_grid(seconds: float) -> float:
    return round(seconds * FRAMES_PER_SECOND) / FRAMES_PER_SECOND


def moved(segments: Iterable[Segment], offset: float) -> list[Segment]:
    offset = on_grid(offset)
    return [
        Segment(on_grid(offset + start), on_grid(offset + end), label, confidence)
        for start, end, label, confidence in segments
    ]


def join_parts(parts: Iterable[Part], pauses: Iterable[Span]) -> list[Segment]:
    """On the frame grid, with the pauses as silence. Time that is in neither has no segment."""

    placed = [Segment(on_grid(start), on_grid(end), SILENCE, 1.0) for start, end in pauses]
    for offset, segments in parts:
        placed += moved(segments, offset)
    line: list[Segment] = []
    for one in without_overlaps(placed):
        if line and one.label == line[-1].label == SILENCE and one.start == line[-1].end:
            one = line.pop().joined(one)
        line.append(one)
    return line


def recording_timelines(
    data: DataDirectory, recordings: Mapping[str, Recording], units: Mapping[str, list[Segment]]
) -> Iterable[tuple[str, list[Segment]]]:
    parts: dict[str, list[Part]] = {key: [] for key in sorted(recordings)}
    for key, utterance in data.utterances.items():
        if key in units and utterance.recording in parts:
            parts[utterance.recording].append((utterance.start, units[key]))
    for key, listed in parts.items():
        if line := join_parts(listed, recordings[key].pauses):
            yield key, line
