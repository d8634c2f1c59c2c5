"""The interface of every kind of model."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from hsm.acoustic import Acoustic, Selection, Topology
from hsm.settings.table import default_of
lazy from hsm.stats import Stats


@dataclass(frozen=True)
class Step:
    """One update. All but the last field are for the kinds that optimise in torch."""

    steps: int = default_of("steps")
    samples: int = default_of("samples")
    learning_rate: float = default_of("learning_rate")
    seed: int = default_of("seed")
    device: str = default_of("device")
    iteration: int = 0  # of the model that is updated


class Moves(NamedTuple):
    """The parts of `Acoustic` that are not rows."""

    log_transitions: np.ndarray
    log_unit_weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Parameters:
    """What a kind of model keeps beside its `Acoustic`. Its fields are saved with the model."""

    kind: ClassVar[str]

    def options(self) -> dict[str, object]:
        """The settings of the recipe that it fixes."""
        return {"model": self.kind}

    def selected(self, kept: Selection) -> Self:
        """Of a loop of units: for only these, of which silence is the first."""
        return self


@dataclass(frozen=True, eq=False)
class Trainable(Parameters):
    """Parameters that are trained from statistics."""

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        raise NotImplementedError

    def rows(self, topology: Topology) -> np.ndarray:
        """The `natural_parameters` that they imply."""
        raise NotImplementedError

    def divergence(self) -> float:
        """KL(posterior || prior); the ELBO is the log-evidence less this."""
        return 0.0

    def acoustic(self, topology: Topology, moves: Moves) -> Acoustic:
        return Acoustic(topology, self.rows(topology), *moves)
