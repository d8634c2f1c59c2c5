"""What each unit is like, and which stretches of speech show it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hsm.io.ctm import SILENCE
from hsm.phonetics.measure import measure_all
from hsm.project.project import Project
from hsm.settings.table import default_of

type Json = dict[str, Any]

_SECONDS_TO_READ = 3600  # audio is decoded from its start, so early examples are preferred
_SECONDS_TO_MEASURE = 360
_MOST_MEASURED = 60  # tokens of a unit on a chart


class Inventory:
    """Every token of a project's units, as columns. Times count from the recording's start."""

    def __init__(self, project: Project) -> None:
        self._data, segments = project.target.data, project.segments
        self._keys = list(segments)
        spoken = [
            (number, *one)
            for number, own in enumerate(segments.values())
            for one in own
            if one.label != SILENCE
        ]
        utterances, starts, ends, labels, confidences = (
            zip(*spoken, strict=True) if spoken else [()] * 5
        )
        self._utterance, self._sureness = np.array(utterances, int), np.array(confidences, float)
        offsets = np.array([self._data.utterances[key].start for key in self._keys])[
            self._utterance
        ]
        self._start, self._end = offsets + starts, offsets + ends
        names = {name: number for number, name in enumerate(dict.fromkeys(labels))}
        numbers = np.fromiter(map(names.__getitem__, labels), int)
        self._tokens = {name: np.flatnonzero(numbers == number) for name, number in names.items()}
        self._late = offsets > max(_SECONDS_TO_READ / len(self._data.recordings), 120)
        self.seconds = float((self._end - self._start).sum())

    def units(self) -> list[Json]:
        """The commonest first."""
        found = []
        for name, tokens in self._tokens.items():
            lengths = self._end[tokens] - self._start[tokens]
            durations = (1000 * np.percentile(lengths, [10, 50, 90])).round().tolist()
            share = round(float(lengths.sum()) / self.seconds, 5)
            found.append(
                {"name": name, "share": share, "count": len(tokens), "durations": durations}
            )
        return sorted(found, key=lambda unit: -unit["share"])

    def tokens(self, name: str, part: slice, *, typical: bool = True) -> list[Json]:
        """In order of time, or the typical first: sure, of the usual length, and far apart."""
        tokens = self._tokens.get(name, np.zeros(0, int))
        if typical and len(tokens):
            logs = np.log(self._end[tokens] - self._start[tokens])
            costs = abs(logs - np.median(logs)) - 2 * np.nan_to_num(self._sureness[tokens])
            tokens = tokens[np.argsort(costs + 2 * self._late[tokens], kind="stable")]
            is_first = np.zeros(len(tokens), bool)
            is_first[np.unique(self._utterance[tokens], return_index=True)[1]] = True
            tokens = np.r_[tokens[is_first], tokens[~is_first]]
        return [self._token(one) for one in tokens[part].tolist()]

    def _token(self, index: int) -> Json:
        key = self._keys[self._utterance[index]]
        start, end = (round(float(one[index]), 2) for one in (self._start, self._end))
        utterance = self._data.utterances[key]
        place = {"recording": utterance.recording, "start": start, "end": end}
        return place | {"utterance": key, "speaker": utterance.speaker}


def sample_measures(project: Project) -> dict[str, list[Json]]:
    """By unit, before any names: some tokens' pitch contours, and F1 and F2 in their middle."""
    data = project.target.data
    segments = project.unnamed_units if project.found else project.segments
    # From the starts of recordings, and among those, from all through the corpus.
    ranks = dict(zip(segments, np.random.default_rng(0).random(len(segments)), strict=True))
    chosen, seconds = {}, 0.0
    for key in sorted(segments, key=lambda key: (data.utterances[key].start // 30, ranks[key])):
        if seconds < _SECONDS_TO_MEASURE:
            chosen[key], seconds = segments[key], seconds + segments[key][-1].end
    measured = dict(
        measure_all(data, chosen, channel=project.channel, ceiling=default_of("ceiling"))
    )
    found: dict[str, list[Json]] = {}
    for key in filter(measured.__contains__, chosen):
        utterance, (_, pitch, formants) = data.utterances[key], measured[key]
        for one, contour, middle in zip(chosen[key], pitch, formants[:, 1, :2], strict=True):
            if (
                one.label != SILENCE
                and len(own := found.setdefault(one.label, [])) < _MOST_MEASURED
            ):
                start, end = (round(utterance.start + time, 2) for time in one[:2])
                place = {"recording": utterance.recording, "start": start, "end": end}
                own.append(place | {"pitch": _whole(contour), "formants": _whole(middle)})
    return found


def under_names(
    measures: Mapping[str, list[Json]], names: Mapping[str, str]
) -> dict[str, list[Json]]:
    named: dict[str, list[Json]] = {}
    for unit, own in measures.items():
        named.setdefault(names.get(unit, unit), []).extend(own)
    return named


def _whole(values: Iterable[float]) -> list[int | None]:
    return [None if np.isnan(one) else round(one) for one in values]
