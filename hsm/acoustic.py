"""All that the E-step and the decoders read of a model, whatever its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsm.errors import HsmError
from hsm.io.ctm import SILENCE

SELF_LOOP = 0.75  # where durations are not learned
LOWEST_LOG_TRANSITION = -15.0
RETIRED = -1e5  # the log weight of a unit that the loop leaves out


def unit_names(count: int) -> list[str]:
    return [f"u{number}" for number in range(1, count + 1)]


@dataclass(frozen=True, eq=False)
class Topology:
    """Left-to-right units. States are numbered unit by unit, and Gaussians state by state."""

    units: tuple[str, ...]
    unit_states: np.ndarray  # (U,) how many states each unit has
    state_gaussians: np.ndarray  # (S,) how many Gaussians each state has

    @classmethod
    def with_silence(
        cls, names: Sequence[str], shape: tuple[int, int], silence_shape: tuple[int, int]
    ) -> Topology:
        """Silence, then the named units. A shape is (states, Gaussians in each)."""
        states, gaussians = np.array([silence_shape, *[shape] * len(names)], np.int64).T
        return cls((SILENCE, *names), states.copy(), np.repeat(gaussians, states))

    @cached_property
    def first_state(self) -> np.ndarray:
        return np.cumsum(self.unit_states) - self.unit_states

    @cached_property
    def first_gaussian(self) -> np.ndarray:
        return np.cumsum(self.state_gaussians) - self.state_gaussians

    @cached_property
    def state_unit(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.units)), self.unit_states)

    @cached_property
    def gaussian_state(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.state_gaussians)), self.state_gaussians)

    @cached_property
    def states_by_unit(self) -> dict[str, list[int]]:
        """In the order of the units."""
        spans = zip(self.units, self.first_state.tolist(), self.unit_states.tolist(), strict=True)
        return {name: list(range(first, first + count)) for name, first, count in spans}

    def fixed_transitions(self) -> np.ndarray:
        return np.log(np.tile([SELF_LOOP, 1 - SELF_LOOP], (len(self.state_gaussians), 1)))

    def sum_by_state(self, per_gaussian: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_gaussian, self.first_gaussian)

    def sum_by_unit(self, per_gaussian: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_gaussian, self.first_gaussian[self.first_state])

    def select(self, units: Sequence[int]) -> Selection:
        states = np.concatenate([np.flatnonzero(self.state_unit == one) for one in units])
        gaussians = np.concatenate([np.flatnonzero(self.gaussian_state == one) for one in states])
        names = tuple(self.units[one] for one in units)
        topology = Topology(names, self.unit_states[list(units)], self.state_gaussians[states])
        return Selection(topology, np.array(units), states, gaussians)


class Selection(NamedTuple):
    """Some of a model's units, in a new order, with the numbers that their parts had."""

    topology: Topology
    units: np.ndarray
    states: np.ndarray
    gaussians: np.ndarray


@dataclass(frozen=True, eq=False)
class Denominator:
    """For MMI, the arcs of a phone n-gram, as the columns of `graphs.Arc`."""

    source: np.ndarray
    target: np.ndarray
    unit: np.ndarray  # -1 takes no time
    log_weight: np.ndarray
    power: float  # of the states' likelihoods, against the n-gram


@dataclass(frozen=True, eq=False)
class Acoustic:
    topology: Topology
    # (C, 2D + 1) float32: a row dotted with [x, x^2, 1] is E[ln weight + ln N(x)] of a Gaussian
    natural_parameters: np.ndarray
    log_transitions: np.ndarray  # (S, 2) E[ln P(stay)], E[ln P(leave)]
    log_unit_weights: np.ndarray  # (U,) E[ln P(unit)] in the phone loop
    denominator: Denominator | None = None

    @property
    def dimension(self) -> int:
        return self.natural_parameters.shape[1] // 2

    def selected(self, kept: Selection) -> Acoustic:
        rows, transitions = (
            self.natural_parameters[kept.gaussians],
            self.log_transitions[kept.states],
        )
        return Acoustic(kept.topology, rows, transitions, self.log_unit_weights[kept.units])

    def check(self, place: str) -> None:
        """The kernels index without bounds checks, so every size must agree."""
        topology, rows = self.topology, self.natural_parameters
        counts = (topology.unit_states, topology.state_gaussians)
        if not (
            all(unit.split() == [unit] for unit in topology.units)
            and rows.dtype == np.float32
            and {self.log_transitions.dtype.char, self.log_unit_weights.dtype.char} <= {"f", "d"}
        ):
            raise HsmError(f"{place} has parts of the wrong type")
        if not (
            all(one.ndim == 1 and one.dtype == np.int64 and one.size for one in counts)
            and rows.ndim == 2
            and all(one.min() >= 1 and one.max() <= len(rows) for one in counts)
            and len(set(topology.units)) == len(topology.units) == len(topology.unit_states)
            and self.log_unit_weights.shape == topology.unit_states.shape
            and topology.unit_states.sum() == len(topology.state_gaussians)
            and self.log_transitions.shape == (len(topology.state_gaussians), 2)
            and topology.state_gaussians.sum() == len(rows)
            and rows.shape[1] % 2 == 1
            and rows.shape[1] > 1
        ):
            raise HsmError(f"{place} has sizes that disagree")
        if not (
            (abs(rows) < 1e15).all()
            and (abs(self.log_transitions) <= -LOWEST_LOG_TRANSITION).all()
            and (abs(self.log_unit_weights) < 1e6).all()
            and self.log_unit_weights.max() > RETIRED
        ):
            raise HsmError(f"{place} holds NaN or values out of range")
