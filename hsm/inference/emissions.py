"""State likelihoods of frames: one matrix product, then a sum over each state's Gaussians."""

import math
from typing import NamedTuple

import numpy as np

from hsm.inference import kernels
from hsm.model import Model

_LANES = 32  # rows of this many floats need no scalar remainder loop


class Scored(NamedTuple):
    expanded: np.ndarray  # (T, >= 2D + 1) [x, x^2, 1], then zeros
    scores: np.ndarray  # (T, C) log2 of each Gaussian's weighted density
    likelihoods: np.ndarray  # (T, 2, S) of each state, as wide floats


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
        self._parameters = model.natural_parameters[self.gaussians].T * np.float32(1 / math.log(2))

    def score(self, features: np.ndarray) -> Scored:
        frames, dimension = features.shape
        width = 2 * dimension + 1
        expanded = np.zeros((frames, width + -width % _LANES), np.float32)
        expanded[:, :dimension] = features
        expanded[:, dimension : width - 1] = np.square(features)
        expanded[:, width - 1] = 1
        scores = expanded[:, :width] @ self._parameters
        likelihoods = np.empty((frames, 2, len(self.states)), np.float32)
        kernels.mix_gaussians(scores, self.planes, likelihoods)
        return Scored(expanded, scores, likelihoods)
