"""The table of measurements: a row for each segment that is not silence."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from hsm.io.ctm import SILENCE, Segment
from hsm.phonetics.formants import FORMANTS
from hsm.phonetics.measure import FORMANT_PERCENTS, PERCENTS, Measures, measure_all
from hsm.project.project import Project
from hsm.recordings.timeline import moved

HEADER = [
    *("recording", "speaker", "start", "end", "label", "previous", "next", "word"),
    *("duration", "intensity", *(f"f0_{at}" for at in PERCENTS)),
    *(f"f{number}_{at}" for number in range(1, FORMANTS + 1) for at in FORMANT_PERCENTS),
]


def measured_rows(
    project: Project, *, phones: bool, ceiling: int, threads: int
) -> Iterator[list[object]]:
    """Of the aligned `phones`, or else the units; in order of id and time."""
    target = project.aligned if phones else project.found
    assert target
    decoded = project.alignment["phones"] if phones else project.units
    channel = (
        int((project.exp.alignment if phones else project.exp).setting("channel") or 0) or None
    )
    measures = dict(
        measure_all(target.data, decoded, channel=channel, ceiling=ceiling, threads=threads)
    )
    words: dict[str, list[Segment]] = {}
    for key in sorted(decoded, key=target.origins.__getitem__):
        utterance, (name, offset), segments = (
            target.data.utterances[key],
            target.origins[key],
            decoded[key],
        )
        if phones:
            said, shift = project.alignment["words"][key], 0.0
        else:
            if utterance.recording not in words:
                words[utterance.recording] = _words_in(project, utterance.recording)
            said, shift = words[utterance.recording], utterance.start
        numbers = (
            _numbers(measures[key])
            if key in measures
            else [[None] * (len(HEADER) - 9)] * len(segments)
        )
        for index, (one, placed) in enumerate(zip(segments, moved(segments, offset), strict=True)):
            if one.label != SILENCE:
                around = [_neighbour(segments, index, side) for side in (-1, 1)]
                word = _label_at(said, shift + (one.start + one.end) / 2)
                length = round(one.end - one.start, 2)
                yield [name, utterance.speaker, *placed[:3], *around, word, length, *numbers[index]]


def _numbers(measures: Measures) -> list[list[float | None]]:
    formants = measures.formants.transpose(0, 2, 1).reshape(len(measures.pitch), -1)
    table = np.column_stack([measures.intensity, measures.pitch, formants]).round(1)
    return [[None if math.isnan(value) else value for value in row] for row in table.tolist()]


def _neighbour(segments: Sequence[Segment], index: int, side: int) -> str | None:
    if not 0 <= index + side < len(segments):
        return None
    first, second = sorted((segments[index], segments[index + side]))
    return segments[index + side].label if second.start - first.end < 1e-3 else None


def _words_in(project: Project, recording: str) -> list[Segment]:
    if not project.aligned:
        return []
    keys = project.aligned.utterances_of.get(recording, [])
    placed = project.aligned.in_recording(keys, project.alignment["words"])
    return sorted(one for one in placed if one.label != SILENCE)


def _label_at(segments: Sequence[Segment], time: float) -> str | None:
    index = bisect_right(segments, time, key=lambda one: one.start) - 1
    return segments[index].label if index >= 0 and time < segments[index].end else None
