"""The units of utterances, on the time lines of their recordings."""

from collections.abc import Iterable, Mapping

from hsm.data.directory import DataDirectory
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.recordings.catalogue import Recording

Part = tuple[float, list[Segment]]  # where an utterance starts, and its segments


def without_overlaps(segments: Iterable[Segment]) -> list[Segment]:
    """In time order. Of two at once, the one that began first keeps the time."""
    kept, reached = [], 0.0
    for one in sorted(segments, key=lambda one: one[:2]):
        if one.end > max(one.start, reached):
            kept.append(one if one.start >= reached else one._replace(start=reached))
            reached = one.end
    return kept


def join_parts(parts: Iterable[Part], duration: float) -> list[Segment]:
    """From 0 to `duration` or the last part's end, on the frame grid. Gaps become silence."""

    def on_grid(seconds: float) -> float:
        return round(seconds * FRAMES_PER_SECOND) / FRAMES_PER_SECOND

    line: list[Segment] = []

    def extend(end: float, label: str, confidence: float | None) -> None:
        start = line[-1].end if line else 0.0
        if end <= start:
            return
        if label == SILENCE and line and line[-1].label == SILENCE:
            before = line.pop()
            if confidence is not None and before.confidence is not None:
                share = (start - before.start) / (end - before.start)
                confidence += share * (before.confidence - confidence)
            start = before.start
        line.append(Segment(start, end, label, confidence))

    for offset, segments in sorted(parts, key=lambda part: part[0]):
        offset = on_grid(offset)
        extend(offset, SILENCE, 1.0)
        for one in segments:
            extend(on_grid(offset + one.end), one.label, one.confidence)
    extend(on_grid(duration), SILENCE, 1.0)
    return line


def recording_timelines(
    data: DataDirectory, recordings: Mapping[str, Recording], units: Mapping[str, list[Segment]]
) -> Iterable[tuple[str, list[Segment]]]:
    parts: dict[str, list[Part]] = {key: [] for key in sorted(recordings)}
    for key, utterance in data.utterances.items():
        if key in units and utterance.recording in parts:
            parts[utterance.recording].append((utterance.start, units[key]))
    for key, listed in parts.items():
        if line := join_parts(listed, recordings[key].duration):
            yield key, line
