"""Maximum mutual information: the phone n-gram that competes, and extended Baum-Welch.

The update is that of Povey 2003, "Discriminative Training for Large Vocabulary Speech
Recognition": a step from the old Gaussians along the numerator's less the denominator's moments.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsm.acoustic import Acoustic, Denominator, Topology
from hsm.errors import HsmError
from hsm.update.base import Moves, Step
from hsm.update.gaussians import Moments
from hsm.update.mixtures import VARIANCE_FLOOR, Mixtures
from hsm.update.monophones import Monophones
lazy from hsm.stats import Stats

_INERTIA = 2.0  # the old Gaussian is worth so many times the denominator's frames
_SMOOTHING_FRAMES = 50.0  # and so many more, which holds rare ones still
_WEIGHT_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Mmi(Monophones):
    """Monophones whose `Acoustic` has a denominator. The transitions stay as they are."""

    kind = "mmi"

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        if not stats.denominator:
            raise HsmError("the statistics lack the denominator's, which MMI needs")
        wanted, found = map(self.standardiser.moments, (stats, stats.denominator))
        means, variances = _gaussians(self.mixtures, wanted, found)
        weights = _weights(
            acoustic.topology, self.mixtures.weights, wanted.occupancy, found.occupancy
        )
        moves = Moves(acoustic.log_transitions, acoustic.log_unit_weights)
        return replace(self, mixtures=Mixtures(means, variances, weights)), moves


def phone_ngram(sentences: Iterable[Sequence[int]], order: int, power: float) -> Denominator:
    """An unsmoothed n-gram of units.

    Each history has a junction before its last unit and one after it.
    """
    counts = Counter[tuple[tuple[int, ...], tuple[int, ...] | None]]()
    for units in sentences:
        histories = [tuple(units[max(end - order + 1, 0) : end]) for end in range(len(units) + 1)]
        counts.update(zip(histories, [*histories[1:], None], strict=True))
    totals = Counter[tuple[int, ...]]()
    for (history, _), count in counts.items():
        totals[history] += count
    after = {history: junction for junction, history in enumerate(sorted(totals))}
    before = {history: len(after) + junction - 1 for history, junction in after.items() if history}
    arcs = [(junction, after[history], history[-1], 0.0) for history, junction in before.items()]
    for (history, following), count in counts.items():
        target = before[following] if following else len(after) + len(before)
        arcs.append((after[history], target, -1, np.log(count / totals[history])))
    sources, targets, labels, log_weights = map(np.array, zip(*sorted(arcs), strict=True))
    return Denominator(sources, targets, labels, log_weights, power)


def _gaussians(old: Mixtures, wanted: Moments, found: Moments) -> tuple[np.ndarray, np.ndarray]:
    count = (wanted.occupancy - found.occupancy)[:, None]
    # About the old means
    first = wanted.first_order - found.first_order - count * old.means
    second = wanted.second_order - found.second_order - old.means * (2 * first + count * old.means)
    # The new variance is positive past the larger root of
    # (second + inertia variance) (count + inertia) = first^2.
    linear = second + count * old.variances
    root = np.sqrt((second - count * old.variances) ** 2 + 4 * old.variances * first**2)
    least = ((root - linear) / (2 * old.variances)).max(axis=1)
    inertia = (np.maximum(_INERTIA * found.occupancy, 2 * least) + _SMOOTHING_FRAMES)[:, None]
    shift = first / (count + inertia)
    variances = (second + inertia * old.variances) / (count + inertia) - shift**2
    return old.means + shift, np.maximum(variances, VARIANCE_FLOOR)


def _weights(
    topology: Topology, old: np.ndarray, wanted: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """Towards the maximum of sum_k wanted_k ln w_k - found_k w_k / old_k, within each state."""
    state = topology.gaussian_state
    slope = found / old
    slack = np.maximum.reduceat(slope, topology.first_gaussian)[state] - slope
    weights = old
    for _ in range(_WEIGHT_ROUNDS):
        weights = wanted + _SMOOTHING_FRAMES * old + slack * weights
        weights = weights / topology.sum_by_state(weights)[state]
    return weights
