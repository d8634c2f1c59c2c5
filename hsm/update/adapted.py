"""A transcript's phones, each begun at the prior's nearest and moved towards its own frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsm.acoustic import Acoustic, Topology
from hsm.update.base import Moves, Step, Trainable
from hsm.update.gaussians import Standardiser
from hsm.update.mixtures import VARIANCE_FLOOR, Mixtures
from hsm.update.monophones import phone_weights
lazy from hsm.data.pool import split_name
lazy from hsm.spelling.ipa import distances, letters_of
lazy from hsm.spelling.letters import ANY_SOUND
lazy from hsm.stats import Stats

_SURE, _GUESSED = 30.0, 5.0  # frames that a state's start is worth
_NEAR = 0.3  # in the chart's distances: source phones so much further than the nearest count 1/e
_SHARED_VARIANCE = 0.5  # a state's variance is drawn so far towards that of all states
_OF_SPEECH, _OF_SILENCE = 12, 3  # the Gaussians of any sound


@dataclass(frozen=True, eq=False)
class Adapted(Trainable):
    """Maximum a posteriori estimates (Gauvain and Lee 1994)."""

    kind = "adapted"
    start: Mixtures
    worth: np.ndarray  # (C,) in frames
    mixtures: Mixtures

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        start, worth, topology = self.start, self.worth[:, None], acoustic.topology
        counts = stats.occupancy[:, None] + worth
        means = (stats.first_order + worth * start.means) / counts
        squares = (stats.second_order + worth * (start.variances + start.means**2)) / counts
        variances = _evened(squares - means**2, counts[:, 0], topology)
        weights = stats.occupancy + _SURE * start.weights
        weights /= topology.sum_by_state(weights)[topology.gaussian_state]
        visits = stats.state_visits[topology.first_state]
        moves = Moves(acoustic.log_transitions, phone_weights(visits))
        return replace(self, mixtures=Mixtures(means, variances, weights)), moves

    def rows(self, topology: Topology) -> np.ndarray:
        size = self.mixtures.means.shape[1]
        return Standardiser(np.zeros(size), np.ones(size)).rows(self.mixtures.expectations())


def initial_phones(
    prior: Acoustic, sounds: Mapping[str, Sequence[str]]
) -> tuple[Acoustic, Adapted]:
    """`sounds` has the IPA that each phone may stand for: one symbol, several, or none."""
    sources, gaussians = prior.topology, _mixtures_of(prior)
    states, pause = (
        int(sources.unit_states[-1]),
        int(sources.first_gaussian[sources.first_state[1]]),
    )
    sums = np.hstack([gaussians.means, gaussians.variances + gaussians.means**2])
    by_state = sources.sum_by_state(gaussians.weights[:, None] * sums)[sources.first_state[1] :]
    symbols = [split_name(unit)[1] for unit in sources.units[1:]]
    known = np.flatnonzero([bool(letters_of(symbol)) for symbol in symbols])
    moments = by_state.reshape(len(symbols), states, -1)
    shares = np.exp(prior.log_unit_weights[1:])
    trust = np.minimum(3 * shares / shares.mean(), 1)  # a rare phone's Gaussians are unsure

    def of_symbol(symbol: str) -> np.ndarray:
        """(states, 2D) The first states follow its first letter, and the last ones its last."""
        ends = distances(symbol, [symbols[one] for one in known])
        apart = ends @ np.array([np.linspace(1, 0, states), np.linspace(0, 1, states)])
        weights = np.exp(-(((apart - apart.min(axis=0)) / _NEAR) ** 2)) * trust[known, None]
        return np.einsum("ps,psd->sd", weights / weights.sum(axis=0), moments[known])

    average = np.average(moments, axis=0, weights=shares)
    phones = [
        np.mean([*map(of_symbol, own)] if own and len(known) else [average], axis=0)
        for own in sounds.values()
    ]
    broad = np.vstack(
        [
            _clusters(moments.reshape(-1, sums.shape[1]), shares.repeat(states), _OF_SPEECH),
            _clusters(sums[:pause], gaussians.weights[:pause], _OF_SILENCE),
        ]
    )
    means, squares = np.hsplit(np.vstack([sums[:pause], *[broad] * states, *phones]), 2)
    sizes = [len(broad)] * states + [1] * (states * len(sounds))
    topology = Topology(
        (sources.units[0], ANY_SOUND, *sounds),
        np.array([sources.unit_states[0], *[states] * (1 + len(sounds))]),
        np.r_[sources.state_gaussians[: sources.first_state[1]], sizes],
    )
    weights = np.r_[gaussians.weights[:pause], 1 / np.repeat(sizes, sizes)]
    sure = [_SURE if len(own) == 1 else _GUESSED for own in sounds.values()]
    worth = np.r_[np.full(pause, _SURE), np.full(len(broad) * states, 1e6), np.repeat(sure, states)]
    start = Mixtures(means, squares - means**2, weights)
    evened = replace(start, variances=_evened(start.variances, worth, topology))
    adapted = Adapted(start, worth, evened)
    moves = Moves(topology.fixed_transitions(), phone_weights(np.zeros(len(topology.units))))
    return adapted.acoustic(topology, moves), adapted


def _evened(variances: np.ndarray, counts: np.ndarray, topology: Topology) -> np.ndarray:
    """A tight state would give up the frames at its edges to a broad neighbour."""
    result = np.maximum(variances, VARIANCE_FLOOR)
    own = slice(topology.first_gaussian[topology.first_state[2]], None)
    common = np.average(result[own], axis=0, weights=counts[own])
    result[own] += _SHARED_VARIANCE * (common - result[own])
    return result


def _mixtures_of(acoustic: Acoustic) -> Mixtures:
    rows, topology = acoustic.natural_parameters.astype(np.float64), acoustic.topology
    variances = -0.5 / rows[:, acoustic.dimension : -1]
    means = rows[:, : acoustic.dimension] * variances
    logs = rows[:, -1] + (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1) / 2
    weights = np.exp(logs.clip(-30, 0))
    return Mixtures(
        means, variances, weights / topology.sum_by_state(weights)[topology.gaussian_state]
    )


def _clusters(moments: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Rows of [mean, mean square] pooled into a few, by halving the broadest group each time."""
    means, groups = moments[:, : moments.shape[1] // 2], [np.arange(len(moments))]

    def deviations(group: np.ndarray) -> np.ndarray:
        centre = np.average(means[group], axis=0, weights=weights[group])
        return (means[group] - centre) * np.sqrt(weights[group, None])

    while len(groups) < min(count, len(moments)):
        group = groups.pop(int(np.argmax([np.square(deviations(one)).sum() for one in groups])))
        side = np.linalg.svd(deviations(group), full_matrices=False)[0][:, 0] > 0
        groups += [group[side], group[~side]]
    pooled = [np.average(moments[one], axis=0, weights=weights[one]) for one in groups]
    return np.resize(pooled, (count, moments.shape[1]))
