"""State likelihoods of frames: one matrix product, then a sum over each state's Gaussians."""

import math
from typing import NamedTuple

import numpy as np

from hsm.inference import kernels
from hsm.model import Model

_LANES = 32  # rows of this many floats need no scalar remainder loop
_OUTLIER_BITS = 100  # of x^2 under the broadest Gaussians; speech has about ten


class Scored(NamedTuple):
    expanded: np.ndarray  # (T, >= 2D + 1) [x, x^2, 1], then zeros
    scores: np.ndarray  # (T, C) log2 of each Gaussian's weighted density
    likelihoods: np.ndarray  # (T, 2, S) of each state, as wide floats
    taken_out: float = 0.0  # log2 of what outlier frames' densities were divided by


class Emissions:
    """The Gaussians of some of a model's states, laid out for `kernels.mix_gaussians`."""

    def __init__(self, model: Model, states: np.ndarray) -> None:
        topology = model.topology
        distinct = np.flatnonzero(np.bincount(states))
        self.states = distinct[np.argsort(-topology.state_gaussians[distinct], kind="stable")]
        self.column_of_state = np.zeros(len(topology.state_gaussians), np.uint32)
        self.column_of_state[self.states] = np.arange(len(self.states))

        sizes = topology.state_gaussians[self.states]
        plane, column = np.nonzero(np.arange(sizes[0])[:, None] < sizes)
        self.gaussians = topology.first_gaussian[self.states[column]] + plane
        self.planes = np.searchsorted(plane, np.arange(sizes[0] + 1))
        self._rows = model.natural_parameters[self.gaussians]
        self._parameters = self._rows.T * np.float32(1 / math.log(2))
        self._broadest = -self._parameters[model.dimension : -1].max(axis=1)

    def score(self, features: np.ndarray) -> Scored:
        frames, dimension = features.shape
        width = 2 * dimension + 1
        expanded = np.zeros((frames, width + -width % _LANES), np.float32)
        expanded[:, :dimension] = features
        expanded[:, dimension : width - 1] = squares = np.square(features)
        expanded[:, width - 1] = 1
        scores = expanded[:, :width] @ self._parameters
        taken_out = 0.0
        if len(outliers := np.flatnonzero(squares @ self._broadest > _OUTLIER_BITS)):
            scores[outliers], taken_out = self._score_outliers(features[outliers])
        likelihoods = np.empty((frames, 2, len(self.states)), np.float32)
        kernels.mix_gaussians(scores, self.planes, likelihoods)
        return Scored(expanded, scores, likelihoods, taken_out)

    def _score_outliers(self, features: np.ndarray) -> tuple[np.ndarray, float]:
        """Less each frame's best, in float64: float32 would lose the differences that matter."""
        x = features.astype(np.float64)
        scores = np.column_stack([x, x**2, np.ones(len(x))]) / math.log(2) @ self._rows.T
        best = scores.max(axis=1, keepdims=True)
        scores -= best
        return scores, float(best.sum())
