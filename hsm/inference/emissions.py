"""State likelihoods of frames: one matrix product, then a sum over each state's Gaussians."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hsm.acoustic import Acoustic
from hsm.inference import kernels
from hsm.lanes import LANES, padded

_OUTLIER_BITS = 100  # of x^2 under the broadest Gaussians; speech has about ten


class Scored(NamedTuple):
    expanded: np.ndarray  # (T, >= 2D + 1) [x, x^2, 1], then zeros
    scores: np.ndarray  # (T, C) log2 of each Gaussian's weighted density
    likelihoods: np.ndarray  # (T, 2, S) of each state, as wide floats
    emitted: np.ndarray  # the same to the power that paths are weighed by
    taken_out: float = 0.0  # log2 of what outlier frames' densities were divided by


class Emissions:
    """The Gaussians of some of a model's states, laid out for `kernels.mix_gaussians`."""

    def __init__(self, acoustic: Acoustic, states: np.ndarray, power: float = 1.0) -> None:
        self._acoustic, self._power, whole = acoustic, power, _layout_of(acoustic)
        wanted = np.zeros(len(whole.states), bool)
        wanted[states] = True
        self.states = whole.states[wanted[whole.states]]
        self.column_of_state = np.zeros(len(wanted), np.uint32)
        self.column_of_state[self.states] = np.arange(len(self.states))
        (kept,) = wanted[whole.gaussian_state].nonzero()
        self.gaussians = whole.gaussians[kept]
        self.planes = kept.searchsorted(
            whole.planes[: acoustic.topology.state_gaussians[self.states[0]] + 1]
        )
        self._parameters, self._broadest = whole.rows.take(kept, axis=0).T, whole.broadest

    def score(self, features: np.ndarray) -> Scored:
        frames, (width, columns) = len(features), self._parameters.shape
        expanded = np.empty((frames, padded(width)), np.float32)
        farthest = kernels.expand(
            np.array(features, np.float32, order="C"), self._broadest, expanded
        )
        scores = np.empty(frames * columns + LANES, np.float32)[:-LANES].reshape(frames, columns)
        np.matmul(expanded[:, :width], self._parameters, out=scores)
        taken_out = 0.0
        if farthest > _OUTLIER_BITS:
            outliers = np.flatnonzero(expanded @ self._broadest > _OUTLIER_BITS)
            scores[outliers], taken_out = self._score_outliers(features[outliers])
        likelihoods = np.empty((frames, 2, padded(len(self.states))), np.float32)
        kernels.mix_gaussians(scores, self.planes, likelihoods)
        emitted = likelihoods
        if self._power != 1:
            emitted = np.empty_like(likelihoods)
            kernels.mix_gaussians(_log2(likelihoods) * self._power, self.planes[:2], emitted)
        return Scored(expanded, scores, likelihoods, emitted, taken_out * self._power)

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """(T, >= S) by column. An outlier frame's are all less the same amount."""
        return _log2(self.score(features).likelihoods) * np.float32(math.log(2))

    def _score_outliers(self, features: np.ndarray) -> tuple[np.ndarray, float]:
        """Less each frame's best, in float64: float32 would lose the differences that matter."""
        x = features.astype(np.float64)
        rows = self._acoustic.natural_parameters[self.gaussians]
        scores = np.column_stack([x, x**2, np.ones(len(x))]) / math.log(2) @ rows.T
        best = scores.max(axis=1, keepdims=True)
        scores -= best
        return scores, float(best.sum())


class _Layout(NamedTuple):
    """Of all a model's Gaussians: every state's first, then every second, and so on."""

    states: np.ndarray  # those with the most Gaussians first
    gaussians: np.ndarray
    gaussian_state: np.ndarray
    planes: np.ndarray  # where each round of them starts
    rows: np.ndarray  # for log2
    broadest: np.ndarray  # the least weight on each x^2, placed as in `Scored.expanded`


@lru_cache(maxsize=4)
def _layout_of(acoustic: Acoustic) -> _Layout:
    topology, dimension = acoustic.topology, acoustic.dimension
    states = np.argsort(-topology.state_gaussians, kind="stable")
    sizes = topology.state_gaussians[states]
    plane, column = np.nonzero(np.arange(sizes[0])[:, None] < sizes)
    gaussians = topology.first_gaussian[states[column]] + plane
    rows = acoustic.natural_parameters[gaussians] * np.float32(1 / math.log(2))
    broadest = np.zeros(padded(rows.shape[1]), np.float32)
    broadest[dimension : 2 * dimension] = -rows[:, dimension:-1].max(axis=0)
    planes = plane.searchsorted(np.arange(sizes[0] + 1))
    return _Layout(states, gaussians, states[column], planes, rows, broadest)


def _log2(wide: np.ndarray) -> np.ndarray:
    return np.log2(wide[:, 0]) + wide[:, 1]
