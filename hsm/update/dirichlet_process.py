"""The weights of the units: a Dirichlet process, truncated, by stick-breaking."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import betaln, digamma

from hsm.update.conjugate import gamma_divergence

_ROUNDS = 20


@dataclass(frozen=True)
class Sticks:
    """Unit order[i] takes the share v_i ~ Beta(taken_i, left_i) of what those before it left.

    The prior is v_i ~ Beta(1, gamma), with the concentration gamma ~ Gamma(1, 1).
    """

    order: np.ndarray  # (U,)
    taken: np.ndarray  # (U,)
    left: np.ndarray  # (U,)

    @classmethod
    def from_counts(cls, counts: np.ndarray, concentration: float = 1.0) -> Sticks:
        """Coordinate ascent from `concentration`. The commonest units go first, which is best."""
        order = np.argsort(-counts, kind="stable")
        later = np.append(np.cumsum(counts[order][:0:-1])[::-1], 0)
        for _ in range(_ROUNDS):
            sticks = cls(order, 1 + counts[order], concentration + later)
            concentration = sticks.concentration()
        return sticks

    def counts(self) -> np.ndarray:
        """(U,) how often the last E-step expected each unit."""
        return (self.taken - 1)[np.argsort(self.order)]

    def concentration(self) -> float:
        """E[gamma]."""
        shape, rate = self._concentration_posterior()
        return shape / rate

    def log_weights(self) -> np.ndarray:
        """(U,) E[ln weight]."""
        log_taken, log_left = self._log_shares()
        weights = np.empty(len(self.order))
        weights[self.order] = log_taken + np.cumsum(log_left) - log_left
        return weights

    def divergence(self) -> float:
        log_taken, log_left = self._log_shares()
        shape, rate = self._concentration_posterior()
        log_posterior = (self.taken - 1) * log_taken + (self.left - 1) * log_left
        log_posterior -= betaln(self.taken, self.left)
        log_prior = digamma(shape) - np.log(rate) + (shape / rate - 1) * log_left
        return float((log_posterior - log_prior).sum() + gamma_divergence(shape, rate, 1, 1))

    def _log_shares(self) -> tuple[np.ndarray, np.ndarray]:
        whole = digamma(self.taken + self.left)
        return digamma(self.taken) - whole, digamma(self.left) - whole

    def _concentration_posterior(self) -> tuple[float, float]:
        return 1 + len(self.order), 1 - float(self._log_shares()[1].sum())
