"""Gaussian mixtures with conjugate priors: Normal-Gamma Gaussians and Dirichlet weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import digamma, gammaln

from hsm.acoustic import Selection, Topology
from hsm.update.gaussians import Expectations, Moments

# The prior is worth this many frames with the mean and variance of all frames.
_PRIOR_COUNT = 1.0
_START_FRAMES = 100.0  # what a first posterior is worth


@dataclass(frozen=True)
class ConjugateMixtures:
    """q(lambda) = Gamma(shape, rate), q(mu | lambda) = N(mean, 1 / (count lambda))."""

    mean: np.ndarray  # (C, D)
    count: np.ndarray  # (C, 1)
    shape: np.ndarray  # (C, 1)
    rate: np.ndarray  # (C, D)
    concentration: np.ndarray  # (C,) of the Dirichlet over its state's weights
    state: np.ndarray  # (C,) which Gaussians share a Dirichlet

    @classmethod
    def from_moments(cls, moments: Moments, state: np.ndarray, acoustic_scale: float = 1.0) -> Self:
        frames = acoustic_scale * moments.occupancy[:, None]
        count = _PRIOR_COUNT + frames
        mean = acoustic_scale * moments.first_order / count
        scatter = np.maximum(acoustic_scale * moments.second_order - count * mean**2, 0)
        shape, rate = _PRIOR_COUNT + frames / 2, _PRIOR_COUNT + scatter / 2
        return cls(mean, count, shape, rate, _PRIOR_COUNT + moments.occupancy, state)

    @classmethod
    def near(cls, means: np.ndarray, variances: np.ndarray, topology: Topology) -> Self:
        """A first posterior of a model's leading Gaussians."""
        frames = np.full(len(means), _START_FRAMES)
        moments = Moments(frames, _START_FRAMES * means, _START_FRAMES * (variances + means**2))
        return cls.from_moments(moments, topology.gaussian_state[: len(means)])

    def selected(self, kept: Selection) -> Self:
        parts = self.mean, self.count, self.shape, self.rate, self.concentration
        mean, count, shape, rate, concentration = (one[kept.gaussians] for one in parts)
        return type(self)(mean, count, shape, rate, concentration, kept.topology.gaussian_state)

    def expectations(self) -> Expectations:
        precision = self.shape / self.rate
        log_precision = digamma(self.shape) - np.log(self.rate)
        at_zero = (log_precision - precision * self.mean**2 - 1 / self.count).sum(axis=1) / 2
        return Expectations(precision, precision * self.mean, at_zero, self._log_weights())

    def divergence(self) -> float:
        ratio = _PRIOR_COUNT / self.count
        spread = _PRIOR_COUNT * self.shape / self.rate * self.mean**2
        means = (ratio - 1 - np.log(ratio) + spread) / 2
        precisions = gamma_divergence(self.shape, self.rate, _PRIOR_COUNT, _PRIOR_COUNT)
        weights = (
            gammaln(np.bincount(self.state, self.concentration)).sum()
            - gammaln(_PRIOR_COUNT * np.bincount(self.state)).sum()
            - (gammaln(self.concentration) - gammaln(_PRIOR_COUNT)).sum()
            + (self.concentration - _PRIOR_COUNT) @ self._log_weights()
        )
        return float((means + precisions).sum() + weights)

    def _log_weights(self) -> np.ndarray:
        totals = np.bincount(self.state, self.concentration)[self.state]
        return digamma(self.concentration) - digamma(totals)


def gamma_divergence(
    shape: np.ndarray | float, rate: np.ndarray | float, prior_shape: float, prior_rate: float
) -> np.ndarray:
    """KL(Gamma(shape, rate) || Gamma(prior_shape, prior_rate))."""
    return (
        (shape - prior_shape) * digamma(shape)
        - gammaln(shape)
        + gammaln(prior_shape)
        + prior_shape * np.log(rate / prior_rate)
        + shape * (prior_rate - rate) / rate
    )
