"""The prior: a subspace, learned with the embeddings of the source languages' phones."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from hsm.acoustic import Acoustic, Topology
from hsm.update.base import Moves, Step
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.embedded import Embedded, Factor
lazy from hsm.data.pool import split_name
lazy from hsm.stats import Stats
lazy from hsm.update.mixtures import Mixtures
lazy from hsm.update.monophones import Monophones, phone_weights
lazy from hsm.update.subspace import Subspace

_LOWEST_WEIGHT = 0.02  # keeps the first logits moderate
_COMMON_PHONE = 0.1  # of the mean weight; rarer phones count for less in the first subspace


@dataclass(frozen=True, eq=False)
class SourcePrior(Embedded):
    kind = "prior"
    language_phones: list[tuple[str, int]]  # each language's name, and how many phones it has

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        weights = phone_weights(stats.state_visits[acoustic.topology.first_state])
        updated = self._improved(acoustic.topology, stats, step, bases="all")
        return updated, Moves(acoustic.log_transitions, weights)

    def _subspace(self, topology: Topology) -> Subspace:
        return self._shaped(topology, [count for _, count in self.language_phones])


def initial_prior(
    acoustic: Acoustic,
    monophones: Monophones,
    *,
    unit_dimension: int,
    language_dimension: int,
    mapping: Literal["natural", "direct"],
    seed: int,
    hierarchy: Literal["origin", "full"] = "full",
) -> tuple[Acoustic, SourcePrior]:
    """Principal components: of the languages' mean phones for alpha, of what remains for e."""
    topology, mixtures = acoustic.topology, monophones.mixtures
    silence = topology.first_gaussian[topology.first_state[1]]
    languages = Counter(split_name(unit)[0] for unit in topology.units[1:])
    language_of = np.repeat(np.arange(len(languages)), list(languages.values()))

    phones = _supervectors(topology, mixtures, silence, mapping == "natural")
    weights = np.exp(acoustic.log_unit_weights[1:, None])
    trust = np.minimum(weights / weights.mean() / _COMMON_PHONE, 1)
    centre = (trust * phones).sum(0) / trust.sum()
    phones = trust * (phones - centre)
    language_means = np.array([phones[language_of == one].mean(0) for one in range(len(languages))])

    random = np.random.default_rng(seed)
    bases = 1e-3 * random.standard_normal((language_dimension + 1, len(centre), unit_dimension + 1))
    bases[0, :, 0] = centre
    alpha = _principal_components(language_means, bases[1:, :, 0])
    units = _principal_components(phones - alpha[language_of] @ bases[1:, :, 0], bases[0, :, 1:].T)

    if hierarchy == "origin":
        bases = np.hstack([bases[0], bases[1:, :, 0].T])[None]

    prior = SourcePrior(
        monophones.standardiser,
        ConjugateMixtures.near(mixtures.means[:silence], mixtures.variances[:silence], topology),
        acoustic_scale=1.0,
        mapping=mapping,
        bases=Factor.tight(bases),
        languages=Factor.tight(alpha),
        units=Factor.tight(units),
        language_phones=list(languages.items()),
    )
    return replace(acoustic, natural_parameters=prior.rows(topology), denominator=None), prior


def _supervectors(topology: Topology, mixtures: Mixtures, first: int, natural: bool) -> np.ndarray:
    """(phones, P) the inverse of f, from the Gaussians after silence's."""
    means, variances = mixtures.means[first:], mixtures.variances[first:]
    weights = mixtures.weights[first:].reshape(-1, topology.state_gaussians[-1])
    logits = np.log(np.maximum(weights, _LOWEST_WEIGHT))
    parts = [means / variances, np.log(variances)] if natural else [means, -np.log(variances)]
    parts.append(logits[:, :-1] - logits[:, -1:])
    count = len(topology.units) - 1
    return np.hstack([part.reshape(count, part.size // count) for part in parts])


def _principal_components(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Add the leading components of `rows` to `directions`; return coordinates of variance 1."""
    left, values, right = np.linalg.svd(rows, full_matrices=False)
    rank = min(len(directions), len(values))
    directions[:rank] += values[:rank, None] * right[:rank] / np.sqrt(len(rows))
    return np.pad(left[:, :rank] * np.sqrt(len(rows)), ((0, 0), (0, len(directions) - rank)))
