"""Search by example: subsequence dynamic time warping, by the cosine between features."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hsm.compiled import kernel
from hsm.io.ctm import FRAMES_PER_SECOND

LONGEST_QUERY = 30  # seconds
_STEP = 2  # frames
_BLOCK = 2048  # steps, whose costs stay in the processor's cache
_WARP = np.float32(0.1)  # the cost of a step that is twice as fast, or stands still
_FAR = np.float32(1e4)
_LEADING = 8  # features; the later ones say less of the phone, and count less


class Hit(NamedTuple):
    utterance: str
    start: float  # seconds into it
    end: float
    score: float  # the mean cosine, less a little for warping


def steps_of(features: np.ndarray) -> np.ndarray:
    """Unit vectors, one for each _STEP frames."""
    whole = len(features) - len(features) % _STEP
    steps = features[:whole:_STEP] + features[1:whole:_STEP]
    steps *= (1 + np.arange(steps.shape[1], dtype=np.float32) / _LEADING) ** -0.5
    return steps / (np.sqrt(np.einsum("td,td->t", steps, steps))[:, None] + np.float32(1e-9))


class Index:
    """All the utterances end to end, with a step between them that no match can cross."""

    def __init__(self, utterances: Iterable[tuple[str, np.ndarray]]) -> None:
        self._keys, parts = [], []
        for key, features in utterances:
            self._keys.append(key)
            parts.append(np.pad(steps_of(features), ((0, 1), (0, 0))))
        self._numbers = {key: number for number, key in enumerate(self._keys)}
        self._firsts = np.cumsum([0, *map(len, parts)])
        self._steps = np.concatenate(parts)
        self._walls = np.zeros(len(self._steps), np.float32)
        self._walls[self._firsts[1:] - 1] = _FAR

    def __contains__(self, utterance: str) -> bool:
        return utterance in self._numbers

    def places(self, utterance: str, start: float, end: float) -> np.ndarray:
        """The steps of a stretch, as far as the utterance has them."""
        first, after = self._firsts[self._numbers[utterance] :][:2]
        edges = (
            (np.array([start, end]) * FRAMES_PER_SECOND / _STEP).round().clip(0, after - 1 - first)
        )
        return first + np.arange(*edges.astype(int))

    def search_places(self, places: np.ndarray, top: int) -> list[Hit]:
        """The query's own place is no hit."""
        return self.search(self._steps[places], top, places)

    def search(self, query: np.ndarray, top: int, own: np.ndarray | None = None) -> list[Hit]:
        """The best first. Hits do not overlap."""
        walls = self._walls.copy()
        if own is not None:
            walls[own] = _FAR
        for first, last, _ in list(self._matches(query, walls, 1)):  # a second voice for the query
            query = 2 * query + self._warped(query, first, last)
        query = query / (np.linalg.norm(query, axis=1, keepdims=True) + 1e-9)
        hits = []
        for first, last, cost in self._matches(query, walls, top):
            number = int(self._firsts.searchsorted(first, "right")) - 1
            start, end = (
                (np.array([first, last + 1]) - self._firsts[number]) * _STEP / FRAMES_PER_SECOND
            )
            hits.append(Hit(self._keys[number], float(start), float(end), 1 - cost / len(query)))
        return hits

    def _matches(
        self, query: np.ndarray, walls: np.ndarray, top: int
    ) -> Iterator[tuple[int, int, float]]:
        costs, starts = np.empty(len(walls), np.float32), np.empty(len(walls), np.int32)
        carried = np.full((len(query), 2), _FAR), np.zeros((len(query), 2), np.int32)
        for first in range(0, len(walls), _BLOCK):
            block = slice(first, first + _BLOCK)
            crossing = np.r_[walls[first - 1], walls[block]]
            _warp(
                query @ self._steps[block].T, crossing, first, *carried, costs[block], starts[block]
            )
        padded = np.pad(costs, 1, constant_values=_FAR)
        (ends,) = ((costs <= padded[:-2]) & (costs < padded[2:]) & (costs < _FAR)).nonzero()
        if len(ends) > 20 * top:
            ends = ends[np.argpartition(costs[ends], 20 * top)[: 20 * top]]
        taken = np.zeros(len(walls), bool)
        for last in ends[np.argsort(costs[ends], kind="stable")].tolist():
            if top and not (span := taken[starts[last] : last + 1]).any():
                span[:], top = True, top - 1
                yield int(starts[last]), last, float(costs[last])

    def _warped(self, query: np.ndarray, first: int, last: int) -> np.ndarray:
        """For each step of the query, the likest of a hit's that is about as far into it."""
        steps = self._steps[first : last + 1]
        apart = np.linspace(0, 1, len(query))[:, None] - np.linspace(0, 1, len(steps))
        return steps[(query @ steps.T - 4 * apart**2).argmax(axis=1)]


@kernel
def _warp(
    cosines: np.ndarray,
    walls: np.ndarray,
    first: int,
    carried_costs: np.ndarray,
    carried_starts: np.ndarray,
    costs: np.ndarray,
    starts: np.ndarray,
) -> None:
    """The cost and start of the best match that ends at each step of a block.

    Each step of the query moves on by 0, 1 or 2 steps, so a row depends only on the row above.
    `walls` begin one step early, and what is carried is each row's end in the block before.
    """
    size = cosines.shape[1]
    above, row = np.empty(size + 2, np.float32), np.empty(size + 2, np.float32)
    origins, own = np.empty(size + 2, np.int32), np.empty(size + 2, np.int32)
    for i in range(len(cosines)):
        row[:2], own[:2], alike = carried_costs[i], carried_starts[i], cosines[i]
        if i == 0:
            for t in range(size):
                row[t + 2], own[t + 2] = np.float32(1) - alike[t] + walls[t + 1], first + t
        else:
            for t in range(size):
                even, still, quick = above[t + 1], above[t + 2] + _WARP, above[t] + _WARP + walls[t]
                one, other, third = origins[t + 1], origins[t + 2], origins[t]
                best, origin = (still, other) if still < even else (even, one)
                best, origin = (quick, third) if quick < best else (best, origin)
                row[t + 2], own[t + 2] = best + np.float32(1) - alike[t] + walls[t + 1], origin
        carried_costs[i], carried_starts[i] = row[size:], own[size:]
        above, row, origins, own = row, above, own, origins
    costs[:], starts[:] = above[2:], origins[2:]
