"""What the kinds with a subspace share. Silence stays outside it, and is conjugate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from hsm.acoustic import Topology
from hsm.update.base import Step
from hsm.update.bayesian import Bayesian
lazy from hsm.stats import Stats
lazy from hsm.update.embeddings import expectations, improved
lazy from hsm.update.subspace import Subspace

_START_VARIANCE = 1e-6  # the closed form holds for tight posteriors, so they start tight
# Of an average frame, for each Gaussian. One that has none could get any precision from the bases.
_ANCHOR = 1e-3


@dataclass(frozen=True, eq=False)
class Factor:
    """Independent Gaussians, in float32. The prior of each is N(0, 1)."""

    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def tight(cls, mean: np.ndarray) -> Self:
        return cls(mean.astype(np.float32), np.full(mean.shape, _START_VARIANCE, np.float32))

    def divergence(self) -> float:
        terms = self.variance + self.mean**2 - 1 - np.log(self.variance)
        return float(terms.sum(dtype=np.float64)) / 2


@dataclass(frozen=True, eq=False)
class Embedded(Bayesian):
    mapping: Literal["natural", "direct"]
    bases: Factor  # (K + 1, P, E + 1) M_k, with m_k as its first column; or see subspace.py
    languages: Factor  # (L, K) alpha; the SHMM has K = 0
    units: Factor  # (U, E) e, language after language

    def options(self) -> dict[str, object]:
        hierarchy = {"hierarchy": "full" if len(self.bases.mean) > 1 else "origin"}
        return (hierarchy if self.languages.mean.size else {}) | {
            "model": "hshmm" if self.languages.mean.shape[1] else "shmm",
            "mapping": self.mapping,
            "unit_dimension": self.units.mean.shape[1],
            "language_dimension": self.languages.mean.shape[1],
        }

    def rows(self, topology: Topology) -> np.ndarray:
        return self._rows(expectations(self._subspace(topology), self._factors()))

    def divergence(self) -> float:
        factors = self.bases, self.languages, self.units
        return super().divergence() + sum(one.divergence() for one in factors)

    def _subspace(self, topology: Topology) -> Subspace:
        raise NotImplementedError

    def _shaped(
        self, topology: Topology, language_units: Sequence[int], state_embeddings: int = 0
    ) -> Subspace:
        return Subspace(
            states=int(topology.unit_states[-1]),
            gaussians=int(topology.state_gaussians[-1]) // max(state_embeddings, 1),
            dimension=len(self.standardiser.centre),
            language_units=tuple(language_units),
            natural=self.mapping == "natural",
            state_embeddings=state_embeddings,
        )

    def _factors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(one.mean, one.variance) for one in (self.bases, self.languages, self.units)]

    def _improved(
        self, topology: Topology, stats: Stats, step: Step, bases: Literal["all", "means", "none"]
    ) -> Self:
        """`bases` says what of those is learned."""
        updated, speech = self._with_conjugate(stats)
        if bases == "all":
            speech = speech._replace(
                occupancy=speech.occupancy + _ANCHOR, second_order=speech.second_order + _ANCHOR
            )
        factors = improved(
            self._subspace(topology), self._factors(), speech, self.acoustic_scale, step, bases
        )
        new_bases, languages, units = (Factor(*one) for one in factors)
        return replace(updated, bases=new_bases, languages=languages, units=units)
