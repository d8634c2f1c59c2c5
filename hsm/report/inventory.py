"""What each unit is like, and which stretches of speech show it."""

import heapq
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hsm.data.directory import DataDirectory
from hsm.io.ctm import SILENCE, Segment

_EXAMPLES = 3
_CONTEXT = 0.35  # seconds on each side
_LONGEST_EXAMPLE = 1.0
_EXCERPTS = 4
_EXCERPT_SECONDS = 2.5
_SECONDS_TO_READ = 3600  # audio is decoded from its start, so early examples are preferred


class Clip(NamedTuple):
    """Never reaches outside its utterance, where a speaker who was left out may be talking."""

    recording: str
    start: float
    end: float
    segments: tuple[Segment, ...]  # those to show, in seconds of the clip


class Unit(NamedTuple):
    name: str
    share: float  # of the time that is not silence
    occurrences: int
    durations: list[float]  # the 10th, 50th and 90th percentiles
    examples: list[Clip]


def inventory(data: DataDirectory, decoded: Mapping[str, list[Segment]]) -> list[Unit]:
    """The commonest unit first."""
    uses: dict[str, list[tuple[str, Segment]]] = {}
    for key, segments in decoded.items():
        for one in segments:
            if one.label != SILENCE:
                uses.setdefault(one.label, []).append((key, one))
    speech = sum(one.end - one.start for listed in uses.values() for _, one in listed)
    reach = max(_SECONDS_TO_READ / len(data.recordings), 120)
    units = []
    for name, listed in uses.items():
        lengths = np.array([one.end - one.start for _, one in listed])
        durations = np.percentile(lengths, [10, 50, 90]).tolist()
        # Typical: sure, and of about the median length. Each utterance offers its best.
        oddness = abs(np.log(lengths / durations[1])).tolist()
        best: dict[str, tuple[float, str, Segment]] = {}
        for odd, (key, one) in zip(oddness, listed, strict=True):
            cost = odd - 2 * (one.confidence or 0) + 2 * (data.utterances[key].start > reach)
            if key not in best or cost < best[key][0]:
                best[key] = cost, key, one
        examples = [
            _clip(data, key, decoded[key], one.start - _CONTEXT, _context_end(one), [one])
            for _, key, one in heapq.nsmallest(_EXAMPLES, best.values())
        ]
        units.append(Unit(name, lengths.sum() / speech, len(listed), durations, examples))
    return sorted(units, key=lambda unit: -unit.share)


def excerpts(data: DataDirectory, decoded: Mapping[str, list[Segment]]) -> list[Clip]:
    """From all through the corpus, preferring utterances that are full of speech and early."""
    clips = []
    for group in np.array_split(sorted(decoded), min(_EXCERPTS, len(decoded))):
        key = max(
            group.tolist(),
            key=lambda key: (min(len(decoded[key]), 25), -data.utterances[key].start),
        )
        segments = decoded[key]
        start = next((one.start for one in segments if one.label != SILENCE), 0) - 0.1
        clips.append(_clip(data, key, segments, start, start + _EXCERPT_SECONDS, segments))
    return clips


def _context_end(segment: Segment) -> float:
    return min(segment.end, segment.start + _LONGEST_EXAMPLE) + _CONTEXT


def _clip(
    data: DataDirectory,
    key: str,
    segments: list[Segment],
    start: float,
    end: float,
    shown: list[Segment],
) -> Clip:
    start, end, utterance = max(start, 0), min(end, segments[-1].end), data.utterances[key]
    inside = tuple(
        one._replace(start=max(one.start - start, 0), end=min(one.end, end) - start)
        for one in shown
        if one.end > start and one.start < end
    )
    return Clip(utterance.recording, utterance.start + start, utterance.start + end, inside)
