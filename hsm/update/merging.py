"""Merge units that sound alike, so that the speech decides how many there are.

The Dirichlet process alone keeps more units the more speech it sees, since any difference pays
for itself in the end. This test is a ratio, so it does not depend on the amount.
"""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import xlogy

from hsm.acoustic import Topology
from hsm.update.gaussians import Moments
lazy from hsm.stats import Stats

_DIMENSIONS = 12  # the leading features, which say most about a phone and least about its context
_SILENCE_RADIUS = 0.75
_VARIANCE_FLOOR = 1e-3
_FEWEST_FRAMES = 1
_HEALTHY_FRAMES = 50
_SPLIT_DISTANCE = 0.1  # deviations
_FEWEST_UNITS = 10  # unless fewer are asked for


@dataclass(frozen=True)
class Merging:
    at: list[int]  # the iterations whose updates merge
    threshold: float
    wanted_units: int | None = None  # in place of the threshold

    def merged(self, topology: Topology, stats: Stats, moments: Moments, iteration: int) -> Stats:
        """The round that leads to `iteration`. Units that vanish are left with no statistics."""
        if not (wanted := self.wanted_units):
            targets = merge_targets(topology, moments, self.threshold, _FEWEST_UNITS)
            return merged_stats(topology, stats, targets)
        # Units that are dying do not count, unless the speech is so short that all are rare.
        frames = topology.sum_by_unit(moments.occupancy)
        least = min(_HEALTHY_FRAMES, frames[1:].sum() / wanted / 10)
        healthy = (frames >= least)[topology.state_unit[topology.gaussian_state]]
        moments = moments._replace(occupancy=moments.occupancy * healthy)
        live = _live_units(topology, moments)
        # Each round takes its share of the way, so that the units can settle in between.
        rounds_left = sum(one >= iteration for one in self.at)
        fewest = wanted + max(len(live) - wanted, 0) * (rounds_left - 1) // rounds_left
        targets = merge_targets(topology, moments, np.inf, fewest)
        targets[np.setdiff1d(np.arange(len(targets)), live)] = 0  # or they could come back
        return split_stats(topology, merged_stats(topology, stats, targets), wanted)


def merge_targets(
    topology: Topology, moments: Moments, threshold: float, fewest: int
) -> np.ndarray:
    """(U,) the unit that each becomes. Those close to silence become silence.

    Taking a unit as one Gaussian, merge the pair that loses the least log-likelihood for each nat
    of label entropy that it saves, while that ratio is below `threshold`.
    """
    leading = slice(_DIMENSIONS)
    columns = [moments.first_order[:, leading], moments.second_order[:, leading], moments.occupancy]
    sums = topology.sum_by_unit(np.column_stack(columns))
    targets = np.arange(len(sums))
    live = _live_units(topology, moments)
    noises = live[_is_like_silence(sums[0], sums[live])]
    if len(live) - len(noises) >= fewest:
        targets[noises], live = 0, np.setdiff1d(live, noises)
    ratios = np.full((len(sums), len(sums)), np.inf)

    def compare(unit: int) -> None:
        others = live[live != unit]
        ratios[unit, others] = ratios[others, unit] = _loss_ratios(sums[unit], sums[others])

    for unit in live:
        compare(unit)
    while len(live) > max(fewest, 1) and ratios.min() < threshold:
        kept, gone = sorted(divmod(int(ratios.argmin()), len(ratios)))
        sums[kept] += sums[gone]
        targets[targets == gone] = kept
        live = live[live != gone]
        ratios[gone] = ratios[:, gone] = np.inf
        compare(kept)
    return targets


def merged_stats(topology: Topology, stats: Stats, targets: np.ndarray) -> Stats:
    """Each unit's statistics added to its target's, state by state and Gaussian by Gaussian.

    Silence has another shape, so it takes nothing now; it wins those frames in the next E-step.
    """

    def moved(values: np.ndarray, unit_of: np.ndarray) -> np.ndarray:
        first = np.searchsorted(unit_of, np.arange(len(targets)))
        result = np.zeros_like(values)
        kept = np.flatnonzero((targets[unit_of] > 0) | (unit_of == 0))
        np.add.at(result, kept + (first[targets] - first)[unit_of[kept]], values[kept])
        return result

    gaussian_unit = topology.state_unit[topology.gaussian_state]
    return replace(
        stats,
        occupancy=moved(stats.occupancy, gaussian_unit),
        first_order=moved(stats.first_order, gaussian_unit),
        second_order=moved(stats.second_order, gaussian_unit),
        state_visits=moved(stats.state_visits, topology.state_unit),
    )


def split_stats(topology: Topology, stats: Stats, wanted: int) -> Stats:
    """While there are too few units, the commonest gives half its frames to one that has none."""
    counts, first, second, visits = (
        one.copy()
        for one in (
            stats.occupancy[:, None],
            stats.first_order,
            stats.second_order,
            stats.state_visits,
        )
    )
    random, gaussian_unit = np.random.default_rng(0), topology.state_unit[topology.gaussian_state]
    for _ in range(wanted):
        frames = topology.sum_by_unit(counts[:, 0])[1:]
        if np.count_nonzero(frames) >= wanted or frames.all() or frames.max() < 4 * _HEALTHY_FRAMES:
            break
        pair = 1 + frames.argmax(), 1 + frames.argmin()
        (old, new), (old_states, new_states) = (
            [owners == one for one in pair] for owners in (gaussian_unit, topology.state_unit)
        )
        size, total, square = counts[old] / 2, first[old] / 2, second[old] / 2
        variance = _gaussian(np.hstack([total, square, size]).sum(axis=0))[1]
        apart = _SPLIT_DISTANCE * np.sqrt(variance) * random.choice([-1, 1], len(variance))
        for half, shift in (old, apart), (new, -apart):
            counts[half], first[half] = size, total + size * shift
            second[half] = square + 2 * total * shift + size * shift**2
        visits[old_states] = visits[new_states] = visits[old_states] / 2
    return replace(
        stats, occupancy=counts[:, 0], first_order=first, second_order=second, state_visits=visits
    )


def _live_units(topology: Topology, moments: Moments) -> np.ndarray:
    return 1 + np.flatnonzero(topology.sum_by_unit(moments.occupancy)[1:] >= _FEWEST_FRAMES)


def _is_like_silence(silence: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Much nearer to silence than speech is on average: breaths, clicks and fading echoes."""
    if silence[-1] < _FEWEST_FRAMES or not len(units):
        return np.zeros(len(units), bool)
    speech, variance = _gaussian(units.sum(axis=0))
    distances = (np.vstack([_gaussian(units)[0], speech]) - _gaussian(silence)[0]) ** 2 @ (
        1 / variance
    )
    return distances[:-1] < _SILENCE_RADIUS**2 * distances[-1]


def _loss_ratios(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    both = one + others
    entropy = xlogy(both[:, -1], both[:, -1]) - xlogy(one[-1], one[-1])
    entropy -= xlogy(others[:, -1], others[:, -1])
    return (_misfit(both) - _misfit(one) - _misfit(others)) / entropy


def _misfit(sums: np.ndarray) -> np.ndarray:
    """Minus the log-likelihood of frames under their own Gaussian, less its constant."""
    return sums[..., -1] * np.log(_gaussian(sums)[1]).sum(axis=-1) / 2


def _gaussian(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance, from rows of [sum x, sum x^2, count]."""
    mean, square = np.split(sums[..., :-1] / sums[..., -1:], 2, axis=-1)
    return mean, np.maximum(square - mean**2, 0) + _VARIANCE_FLOOR
