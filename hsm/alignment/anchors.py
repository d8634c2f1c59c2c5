"""Which utterance of a long passage holds each word, in time and memory that grow with its length.

The phones that the model hears are matched with the transcript's, as two strings are. Either may
have stretches that the other lacks.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from hsm.alignment.passages import GAP, Placed
from hsm.compiled import kernel
from hsm.inference.decode import decode
from hsm.inference.graphs import Arc, build_network
from hsm.model import Model
from hsm.spelling.letters import ANY_SOUND

_SOFTNESS = 0.3  # the power of the densities; frames are far from independent
_DOUBT = 0.15  # the chance that a sound says nothing of its phone
# Costs, in nats
_SLIP = 2.0  # of a sound without a phone, or a phone without a sound
_LEAVING = 8.0  # of each stretch in which the two do not go together
_ABRUPT = 8.0  # more for each of its ends that is not at a pause
_UNSAID = 1.0  # of each phone in such a stretch
_BEHIND, _AHEAD = 512, 1536  # phones within reach of the best match so far
_PAUSE = 20  # frames
_LEAST_GAP = 4  # sounds
_MATCH, _EXTRA, _DROPPED, _RESUMED = range(4)
_HEARD_ALONE, _WRITTEN_ALONE, _LEFT = range(3)


class Anchorer:
    def __init__(self, model: Model, pronunciations: Sequence[Sequence[Sequence[str]]]) -> None:
        self._model, self._pronunciations = model, pronunciations
        runs = model.topology.states_by_unit
        self._numbers = {unit: number for number, unit in enumerate(runs)}
        arcs = [Arc(0, 0, -2.0, states) for unit, states in runs.items() if unit != ANY_SOUND]
        self._loop = build_network(model.acoustic, arcs, min(map(len, runs.values())), _SOFTNESS)

    def place(self, words: list[int], utterances: Iterable[tuple[str, np.ndarray]]) -> Placed:
        """Words that are in none of the utterances are left out."""
        heard = [(key, *self._sounds(features)) for key, features in utterances]
        owners = [key for key, own, _ in heard for _ in own]
        if not owners:
            return {}
        posteriors = np.concatenate([own for _, own, _ in heard])
        after_pause = np.concatenate([*(own for _, _, own in heard), [True]])
        ratios = posteriors / (posteriors.mean(axis=0) + 1e-6)
        scores = np.log(_DOUBT + (1 - _DOUBT) * ratios, dtype=np.float32)
        scores[:, self._numbers[ANY_SOUND]] = 0
        spoken = [self._pronunciations[word][0] for word in words]
        phones = np.array([self._numbers[phone] for own in spoken for phone in own])
        ends = np.cumsum(list(map(len, spoken)))
        between_words = np.isin(np.arange(len(phones) + 1), [0, *ends])
        sound_of = _match(scores, after_pause, phones, between_words)

        placed: Placed = {}
        reached = 0  # the first sound that no word has yet

        def mark_gap(until: int) -> None:
            for key, sounds in groupby(owners[reached:until]):
                if len(list(sounds)) >= _LEAST_GAP:
                    placed.setdefault(key, []).append(GAP)

        for word, sounds in zip(words, np.split(sound_of, ends[:-1]), strict=True):
            if sounds.min() >= 0:
                mark_gap(sounds[0])
                placed.setdefault(owners[sounds[len(sounds) // 2]], []).append(word)
                reached = sounds[-1] + 1
        mark_gap(len(owners))
        return {key: own for key, own in placed.items() if set(own) != {GAP}}

    def _sounds(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each segment but silence: its mean posteriors, and whether it follows a pause."""
        if len(features) < self._loop.shortest:
            return np.zeros((0, len(self._numbers)), np.float32), np.zeros(0, bool)
        units, _, posteriors = decode(self._model, self._loop, features)
        means = np.add.reduceat(posteriors, units.edges[:-1]) / np.diff(units.edges)[:, None]
        (sounds,) = np.nonzero([self._numbers[label] for label in units.labels])
        gaps = units.edges[sounds] - np.r_[-_PAUSE, units.edges[sounds + 1]][:-1]
        return means[sounds].astype(np.float32), gaps >= _PAUSE


@kernel
def _match(
    scores: np.ndarray, after_pause: np.ndarray, phones: np.ndarray, between_words: np.ndarray
) -> np.ndarray:
    """The sound at which each phone is said, or -1.

    After i sounds and j phones, `on` is the best score of a path that is following the transcript,
    and `off` of one that has left it, which it may do between words.
    """
    size, width = len(phones) + 1, min(len(phones) + 1, _BEHIND + _AHEAD)
    on, off = np.full(size, -1e30), np.full(size, -1e30)
    moves, firsts = np.zeros((len(scores) + 1, width), np.uint8), np.zeros(len(scores) + 1, np.intp)
    off[0], first = 0.0, 0
    for i in range(len(scores) + 1):
        firsts[i], diagonal, best, centre = first, -1e30, -1e30, first
        abrupt = 0.0 if after_pause[i] else _ABRUPT
        for j in range(first, first + width):
            own, move = on[j] - _SLIP, _EXTRA
            if i and j > first and diagonal + scores[i - 1, phones[j - 1]] > own:
                own, move = diagonal + scores[i - 1, phones[j - 1]], _MATCH
            if j > first and on[j - 1] - _SLIP > own:
                own, move = on[j - 1] - _SLIP, _DROPPED
            away, way = off[j], _HEARD_ALONE
            if j > first and off[j - 1] - _UNSAID > away:
                away, way = off[j - 1] - _UNSAID, _WRITTEN_ALONE
            if between_words[j] and own - _LEAVING - abrupt > away:
                away, way = own - _LEAVING - abrupt, _LEFT
            if between_words[j] and away - abrupt > own:
                own, move = away - abrupt, _RESUMED
            diagonal = on[j]
            on[j], off[j], moves[i, j - first] = own, away, move + 4 * way
            if max(own, away) + _UNSAID / 3 * j > best:
                best, centre = max(own, away) + _UNSAID / 3 * j, j
        first = max(first, min(centre - _BEHIND, size - width))

    sound_of = np.full(len(phones), -1)
    i, j = len(scores), firsts[-1] + width - 1
    following = j == len(phones)
    while j:
        way, move = divmod(moves[i, j - firsts[i]], 4)
        if not following:
            following = way == _LEFT
            i, j = i - (way == _HEARD_ALONE), j - (way == _WRITTEN_ALONE)
        elif move == _RESUMED:
            following = False
        else:
            if move != _EXTRA:
                j -= 1
                sound_of[j] = max(i - 1, 0)
            i -= move != _DROPPED
    return sound_of
