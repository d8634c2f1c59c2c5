"""The SHMM and the H-SHMM of a target: a loop of units, each an embedding in a prior's subspace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsm.acoustic import Acoustic, Selection, Topology
from hsm.update.base import Moves, Step
from hsm.update.bayesian import UnitLoop
from hsm.update.embedded import Embedded, Factor
from hsm.update.merging import Merging
lazy from hsm.stats import Stats
lazy from hsm.update.source_prior import SourcePrior
lazy from hsm.update.subspace import Subspace

_EMBEDDING_SPREAD = 0.5  # of the first embeddings, in deviations of the source phones'
_SPLITTING_SPREAD = 0.2  # of a state's embeddings, in deviations of their prior


@dataclass(frozen=True, eq=False)
class TargetSubspace(Embedded):
    kind = "subspace"
    loop: UnitLoop
    finetune: bool = False
    state_embeddings: int = 0  # if not 0, each state has so many in place of its unit's one

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        stats = self.loop.merged(acoustic.topology, stats, self.standardiser, step)
        loop, moves = self.loop.update(acoustic, stats)
        # Few target units leave most of the bases so uncertain that the closed form would fail.
        updated = self._improved(
            acoustic.topology, stats, step, bases="means" if self.finetune else "none"
        )
        return replace(updated, loop=loop), moves

    def selected(self, kept: Selection) -> Self:
        rows = kept.units[1:] - 1
        units = Factor(self.units.mean[rows], self.units.variance[rows])
        return replace(self, units=units, loop=self.loop.selected(kept))

    def divergence(self) -> float:
        return super().divergence() + self.loop.divergence()

    def with_state_embeddings(self, acoustic: Acoustic, count: int) -> tuple[Acoustic, Self]:
        """Give each state so many embeddings of its own, near its unit's."""
        old = acoustic.topology
        new = replace(old, state_gaussians=old.state_gaussians * np.where(old.state_unit, count, 1))
        means = self.units.mean.repeat(old.unit_states[-1] * count, axis=0)
        means += _SPLITTING_SPREAD * np.random.default_rng(0).standard_normal(means.shape)
        split = replace(self, units=Factor.tight(means), state_embeddings=count)
        return replace(acoustic, topology=new, natural_parameters=split.rows(new)), split

    def _subspace(self, topology: Topology) -> Subspace:
        return self._shaped(topology, [len(self.units.mean)], self.state_embeddings)


def initial_units(
    sources: Topology,
    prior: SourcePrior,
    names: Sequence[str],
    *,
    acoustic_scale: float,
    seed: int | None,
    learns_durations: bool = False,
    merging: Merging | None = None,
    finetune: bool = False,
) -> tuple[Acoustic, TargetSubspace]:
    """Random embeddings among the source phones', in the sources' average language.

    Without a seed all are the average phone, which is a flat start.
    """
    shape, silence_shape = ((sources.unit_states[i], sources.state_gaussians[i]) for i in (-1, 0))
    topology, phones = Topology.with_silence(names, shape, silence_shape), prior.units.mean
    noise = np.random.default_rng(seed).standard_normal((len(names), phones.shape[1]))
    noise *= seed is not None
    loop, moves = UnitLoop.start(topology, learns_durations, merging)
    target = TargetSubspace(
        prior.standardiser,
        prior.conjugate,
        acoustic_scale,
        prior.mapping,
        prior.bases,
        Factor.tight(prior.languages.mean.mean(0, keepdims=True)),
        Factor.tight(phones.mean(0) + _EMBEDDING_SPREAD * phones.std(0) * noise),
        loop,
        finetune,
    )
    return target.acoustic(topology, moves), target
