"""One utterance's words and phones in time, and how well they fit it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsm.alignment.passages import GAP, Transcripts
from hsm.compiled import kernel
from hsm.inference.decode import best_path
from hsm.inference.edges import spectral_change
from hsm.inference.emissions import Emissions
from hsm.inference.graphs import Arc, TranscriptCompiler
from hsm.inference.trellis import Trellis
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.model import Model
from hsm.spelling.letters import ANY_SOUND, NOTE

_GAP_COST = 120.0  # nats, for taking a stretch to be left out of the transcript
_PULL = 120.0  # nats for each unit of ln spectral change at a boundary
_REACH = 6  # frames that this may move one
_ONSET = 1  # frames by which speech starts before the steepest rise out of silence
_MISFIT = 12.0  # nats a frame below the best state, at which a confidence is 1/e


class Aligned(NamedTuple):
    """Stretches that the transcript leaves out have no segment."""

    phones: list[Segment]
    words: list[Segment]
    fit: float  # from 0 to 1, as the confidences


class Aligner:
    def __init__(self, model: Model, transcripts: Transcripts) -> None:
        self._model, self._spellings = model, transcripts.spellings
        lexicon = {  # a note may be of something that cannot be heard
            word: [(ANY_SOUND,), ()] if spoken == NOTE else spoken
            for word, spoken in transcripts.lexicon.items()
        }
        runs = model.topology.states_by_unit
        gap = Arc(0, 0, -_GAP_COST, runs[ANY_SOUND], str(GAP))
        self._compiler = TranscriptCompiler(model.acoustic, lexicon, gap=gap)
        self._emissions = Emissions(model.acoustic, np.arange(len(model.topology.state_unit)))

    def align(self, words: Sequence[int], features: np.ndarray) -> Aligned:
        topology, network = self._model.topology, self._compiler.compile(list(map(str, words)))
        nodes, arrived = best_path(Trellis(network, features, best_only=True), len(features))
        visited = nodes[arrived]
        states = network.node_state[visited]
        units = topology.state_unit[states]
        opens = states == topology.first_state[units]  # a phone

        logs = self._emissions.log_likelihoods(features)[:, : len(topology.state_unit)]
        logs, columns = logs - logs.max(axis=1, keepdims=True), self._emissions.column_of_state
        times = np.flatnonzero(np.append(arrived, True))
        if (first := self._model.decoding.first_delta) is not None:
            change = _PULL * spectral_change(np.array(features), first)
            totals = np.cumsum(np.pad(logs, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
            times = _drawn_to_changes(times, columns[states], opens, totals, change)
        misfit = -logs[np.arange(len(logs)), columns[states].repeat(np.diff(times))]

        edges, units = times[np.append(opens, True)], units[opens]
        if first is not None:
            edges[1:-1] -= _ONSET * ((units[:-1] == 0) & (units[1:] > 0))
        lengths = [len(arc.states) for arc in network.arcs]
        arcs = np.repeat(np.arange(len(lengths)), lengths)[visited[opens]]
        names = [network.arcs[arc].word for arc in arcs]

        def segment(start: int, end: int, label: str) -> Segment:
            span = edges[[start, end]]
            sureness = float(np.exp(-misfit[slice(*span)].mean() / _MISFIT))
            begins, ends = (span / FRAMES_PER_SECOND).tolist()
            return Segment(begins, ends, label, sureness)

        phones = [
            segment(index, index + 1, topology.units[unit])
            for index, (unit, name) in enumerate(zip(units, names, strict=True))
            if name != str(GAP)
        ]
        cuts = np.flatnonzero(np.diff(arcs, prepend=-1, append=-1)).tolist()
        spoken = [
            segment(start, end, name if name == SILENCE else self._spellings[int(name)])
            for start, end in zip(cuts, cuts[1:], strict=False)
            if (name := names[start]) != str(GAP)
        ]
        misfit[np.repeat([name == str(GAP) for name in names], np.diff(edges))] = _MISFIT
        counted = (units > 0).repeat(np.diff(edges)) | (misfit > _MISFIT / 2)
        return Aligned(
            phones, spoken, float(np.exp(-misfit[counted].sum() / max(counted.sum(), 1) / _MISFIT))
        )


@kernel
def _drawn_to_changes(
    times: np.ndarray, columns: np.ndarray, opens: np.ndarray, totals: np.ndarray, bonus: np.ndarray
) -> np.ndarray:
    """The best times near these at which to enter the same states, with a bonus for each phone.

    `totals` (T + 1, states) are the running sums of the log-likelihoods.
    """
    count, places = len(times), 2 * _REACH + 1
    best, before = np.full((count, places), -1e30), np.zeros((count, places), np.intp)
    best[0, _REACH] = 0
    for n in range(1, count):
        for here in range(places):
            time = times[n] + here - _REACH
            if not 0 < time < len(totals):
                continue
            gain = totals[time, columns[n - 1]] + (bonus[time] if n < count - 1 and opens[n] else 0)
            for there in range(places):
                start = times[n - 1] + there - _REACH
                if 0 <= start < time:
                    score = best[n - 1, there] + gain - totals[start, columns[n - 1]]
                    if score > best[n, here]:
                        best[n, here], before[n, here] = score, there
    moved, place = times.copy(), _REACH
    for n in range(count - 1, 0, -1):
        moved[n] += place - _REACH
        place = before[n, place]
    return moved
