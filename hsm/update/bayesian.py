"""What the Bayesian kinds share: conjugate Gaussians, and on a target the loop of units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsm.acoustic import RETIRED, Acoustic, Selection, Topology
from hsm.update import transitions
from hsm.update.base import Moves, Step, Trainable
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.dirichlet_process import Sticks
from hsm.update.gaussians import Expectations, Moments, Standardiser
from hsm.update.merging import Merging
lazy from hsm.stats import Stats

_RETIRING_COUNT = 1e-4  # a unit expected less often than this is not worth evaluating again
_START_COUNT = 100.0


@dataclass(frozen=True, eq=False)
class Bayesian(Trainable):
    standardiser: Standardiser
    conjugate: ConjugateMixtures  # the leading Gaussians: silence's, or in an HMM all
    acoustic_scale: float

    def divergence(self) -> float:
        return self.conjugate.divergence()

    def _with_conjugate(self, stats: Stats) -> tuple[Self, Moments]:
        """Updated, and the moments of the other Gaussians."""
        moments, state = self.standardiser.moments(stats), self.conjugate.state
        own = moments.select(slice(len(state)))
        conjugate = ConjugateMixtures.from_moments(own, state, self.acoustic_scale)
        return replace(self, conjugate=conjugate), moments.select(slice(len(state), None))

    def _rows(self, *others: Expectations) -> np.ndarray:
        parts = zip(self.conjugate.expectations(), *others, strict=True)
        return self.standardiser.rows(
            Expectations(*map(np.concatenate, parts)), self.acoustic_scale
        )


@dataclass(frozen=True, eq=False)
class UnitLoop:
    """How often each discovered unit occurs, how long its states last, and when units merge."""

    sticks: Sticks
    durations: np.ndarray | None = None  # (S, 2) Beta posteriors, if they are learned
    merging: Merging | None = None

    @classmethod
    def start(
        cls, topology: Topology, learns_durations: bool, merging: Merging | None
    ) -> tuple[Self, Moves]:
        sticks = Sticks.from_counts(np.full(len(topology.units), _START_COUNT))
        loop = cls(
            sticks, transitions.prior_counts(topology) if learns_durations else None, merging
        )
        return loop, Moves(loop._transitions(topology.fixed_transitions()), sticks.log_weights())

    def merged(
        self, topology: Topology, stats: Stats, standardiser: Standardiser, step: Step
    ) -> Stats:
        if self.merging and step.iteration + 1 in self.merging.at:
            moments = standardiser.moments(stats)
            return self.merging.merged(topology, stats, moments, step.iteration + 1)
        return stats

    def update(self, acoustic: Acoustic, stats: Stats) -> tuple[Self, Moves]:
        counts = stats.state_visits[acoustic.topology.first_state]
        loop = replace(self, sticks=Sticks.from_counts(counts, self.sticks.concentration()))
        if self.durations is not None:
            loop = replace(loop, durations=transitions.posterior_counts(acoustic.topology, stats))
        weights = np.where(counts < _RETIRING_COUNT, RETIRED, loop.sticks.log_weights())
        return loop, Moves(loop._transitions(acoustic.log_transitions), weights)

    def selected(self, kept: Selection) -> Self:
        sticks = Sticks.from_counts(self.sticks.counts()[kept.units], self.sticks.concentration())
        durations = None if self.durations is None else self.durations[kept.states]
        return replace(self, sticks=sticks, durations=durations)

    def divergence(self) -> float:
        durations = 0 if self.durations is None else transitions.divergence(self.durations)
        return self.sticks.divergence() + durations

    def _transitions(self, fixed: np.ndarray) -> np.ndarray:
        return fixed if self.durations is None else transitions.log_probabilities(self.durations)
