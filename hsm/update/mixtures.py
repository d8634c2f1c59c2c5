"""Gaussian mixtures by maximum likelihood: the update, and splitting."""

from dataclasses import dataclass

import numpy as np

from hsm.acoustic import Topology
from hsm.update.gaussians import Expectations, Moments

VARIANCE_FLOOR = 0.01  # of the variance of all frames
_WEIGHT_FLOOR = 1e-4
_MIN_OCCUPANCY = 10.0  # a Gaussian with fewer frames stays where it is
_SPLIT_DISTANCE = 0.2  # standard deviations


@dataclass(frozen=True)
class Mixtures:
    means: np.ndarray  # (C, D)
    variances: np.ndarray  # (C, D)
    weights: np.ndarray  # (C,)

    @classmethod
    def flat(cls, states: int, dimension: int) -> Mixtures:
        return cls(np.zeros((states, dimension)), np.ones((states, dimension)), np.ones(states))

    def update(self, topology: Topology, moments: Moments) -> Mixtures:
        enough = (moments.occupancy >= _MIN_OCCUPANCY)[:, None]
        counts = np.maximum(moments.occupancy, _MIN_OCCUPANCY)[:, None]
        means = moments.first_order / counts
        variances = np.maximum(moments.second_order / counts - means**2, VARIANCE_FLOOR)
        totals = topology.sum_by_state(moments.occupancy)[topology.gaussian_state]
        weights = np.maximum(moments.occupancy, _WEIGHT_FLOOR * (totals + 1))
        return Mixtures(
            np.where(enough, means, self.means),
            np.where(enough, variances, self.variances),
            weights / topology.sum_by_state(weights)[topology.gaussian_state],
        )

    def split(self, topology: Topology, wanted: np.ndarray) -> Mixtures:
        """Halve each state's heaviest Gaussians until it has `wanted` (S,) of them."""
        parts = []
        for first, count, goal in zip(
            topology.first_gaussian, topology.state_gaussians, wanted, strict=True
        ):
            members = list(range(first, first + count))
            means, weights = list(self.means[members]), list(self.weights[members])
            while len(members) < goal:
                heaviest = int(np.argmax(weights))
                # Every state splits along the same directions, so that its j-th Gaussian
                # resembles the j-th of the others: a subspace relies on that.
                direction = np.random.default_rng(len(members)).standard_normal(len(means[0]))
                step = _SPLIT_DISTANCE * direction * np.sqrt(self.variances[members[heaviest]])
                means.append(means[heaviest] + step)
                means[heaviest] = means[heaviest] - step
                weights[heaviest] /= 2
                weights.append(weights[heaviest])
                members.append(members[heaviest])
            parts.append((means, self.variances[members], weights))
        return Mixtures(*map(np.concatenate, zip(*parts, strict=True)))

    def expectations(self) -> Expectations:
        precision = 1 / self.variances
        at_zero = (np.log(precision) - precision * self.means**2).sum(axis=1) / 2
        return Expectations(precision, precision * self.means, at_zero, np.log(self.weights))
