"""A path's boundaries, moved to where people put them: where the spectrum changes."""

import numpy as np

from hsm.compiled import kernel
from hsm.frontends.cepstral import CEPSTRA
from hsm.model import Decoding

_FALLING = -0.1  # in deviations of the energy of speech, for each frame
_DECAYS = 1, 4  # the most frames that a sound keeps: before another unit, and before silence
_DECAYS_BEFORE_SHARPENING = 0, 2
_REACH = 3  # frames that an edge may move
_STIFFNESS = 0.08  # in ln change, for each squared frame of that


def placed_edges(
    edges: np.ndarray, silent: np.ndarray, features: np.ndarray, decoding: Decoding
) -> np.ndarray:
    """`edges` are in frames, with both ends; `silent` is for the segments between them."""
    first, columns = decoding.first_delta, range(features.shape[1])
    if decoding.energy_slope in columns:
        longest = _DECAYS if first is None else _DECAYS_BEFORE_SHARPENING
        edges = with_decays(edges, silent, features[:, decoding.energy_slope].copy(), longest)
    if first is not None and first in columns[: 1 - CEPSTRA]:
        edges = sharpened(edges, spectral_change(np.array(features), first))
    return edges


@kernel
def spectral_change(features: np.ndarray, first: int) -> np.ndarray:
    """(T + 1,) its logarithm at each edge between frames, from the deltas that start at `first`."""
    change = np.full(len(features) + 1, 1e-3)
    for t in range(len(features)):
        square = 0.0
        for k in range(CEPSTRA):  # the spectrum's outline counts most
            square += features[t, first + k] ** 2 / (k + 1)
        change[t : t + 2] += np.sqrt(square) / 2
    return np.log(change)


@kernel
def sharpened(edges: np.ndarray, change: np.ndarray) -> np.ndarray:
    """From first to last, each inner edge takes its best place between its neighbours."""
    moved = edges.copy()
    for index in range(1, len(edges) - 1):
        own, best = edges[index], -1e30
        last = min(own + _REACH, edges[index + 1] - 1)
        for place in range(max(own - _REACH, moved[index - 1] + 1), last + 1):
            score = change[place] - _STIFFNESS * (place - own) ** 2
            if score > best:
                moved[index] = place
                best = score
    return moved


@kernel
def with_decays(
    edges: np.ndarray, silent: np.ndarray, energy_slope: np.ndarray, most: tuple[int, int]
) -> np.ndarray:
    """Let each sound keep the first frames of the next while the energy is still falling.

    A unit's first state learns the end of whatever came before, so the path leaves sounds early.
    """
    moved = edges.copy()
    for index in range(1, len(edges) - 1):
        start = edges[index]
        last = start + min(most[1] if silent[index] else most[0], (edges[index + 1] - start) // 2)
        while moved[index] < last and energy_slope[moved[index]] < _FALLING:
            moved[index] += 1
    return moved
