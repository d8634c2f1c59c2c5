"""Monophone models of transcribed speech, by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsm.acoustic import Acoustic, Topology
from hsm.errors import HsmError
from hsm.update.base import Moves, Step, Trainable
from hsm.update.gaussians import Standardiser
from hsm.update.mixtures import Mixtures
lazy from hsm.stats import Stats

_LEAST_TRANSITION = 0.01
_FEWEST_VISITS = 5  # a state with fewer keeps its transitions
_GROWTH_POWER = 0.25  # a state's Gaussians go with its frames to this power
_FRAMES_OF_A_GAUSSIAN = 50  # at least


@dataclass(frozen=True, eq=False)
class Monophones(Trainable):
    kind = "monophones"
    standardiser: Standardiser
    mixtures: Mixtures
    learns_durations: bool
    state_frames: np.ndarray | None = None  # (S,) as the last update counted them

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        topology, transitions = acoustic.topology, acoustic.log_transitions
        frames, visits = topology.sum_by_state(stats.occupancy), stats.state_visits
        if self.learns_durations:
            leave = (visits / np.maximum(frames, 1)).clip(_LEAST_TRANSITION, 1 - _LEAST_TRANSITION)
            learned, enough = np.log(np.column_stack([1 - leave, leave])), visits >= _FEWEST_VISITS
            transitions = np.where(enough[:, None], learned, transitions)
        mixtures = self.mixtures.update(topology, self.standardiser.moments(stats))
        moves = Moves(transitions, phone_weights(visits[topology.first_state]))
        return replace(self, mixtures=mixtures, state_frames=frames), moves

    def rows(self, topology: Topology) -> np.ndarray:
        return self.standardiser.rows(self.mixtures.expectations())

    def grown(self, acoustic: Acoustic, wanted: np.ndarray) -> tuple[Acoustic, Self]:
        """With at least `wanted` (S,) Gaussians in each state."""
        old = acoustic.topology
        new = replace(old, state_gaussians=np.maximum(wanted, old.state_gaussians))
        grown = replace(self, mixtures=self.mixtures.split(old, new.state_gaussians))
        return replace(acoustic, topology=new, natural_parameters=grown.rows(new)), grown

    def shares_of(self, total: int, topology: Topology) -> np.ndarray:
        """(S,) So many Gaussians among the states by their frames, as far as those can support."""
        if (frames := self.state_frames) is None:
            raise HsmError("the model has not counted its frames; update it once before splitting")
        counts = topology.state_gaussians.copy()
        for _ in range(total - counts.sum()):
            need = (frames >= _FRAMES_OF_A_GAUSSIAN * (counts + 1)) * frames**_GROWTH_POWER / counts
            counts[need.argmax()] += need.max() > 0
        return counts


def flat_start(
    phones: Sequence[str],
    standardiser: Standardiser,
    *,
    states: int,
    silence_states: int,
    learns_durations: bool = False,
) -> tuple[Acoustic, Monophones]:
    """Every state is one Gaussian with the mean and variance of all frames."""
    topology = Topology.with_silence(phones, (states, 1), (silence_states, 1))
    mixtures = Mixtures.flat(len(topology.state_gaussians), len(standardiser.centre))
    flat = Monophones(standardiser, mixtures, learns_durations)
    moves = Moves(topology.fixed_transitions(), phone_weights(np.zeros(len(topology.units))))
    return flat.acoustic(topology, moves), flat


def phone_weights(counts: np.ndarray) -> np.ndarray:
    """ln of the relative frequencies, with one added to each count."""
    return np.log((counts + 1) / (counts + 1).sum())
