"""The plain HMM: a loop of units whose Gaussians are all conjugate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy.special import softmax

from hsm.acoustic import Acoustic, Selection, Topology
from hsm.update.base import Moves, Step
from hsm.update.bayesian import Bayesian, UnitLoop
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.gaussians import Moments, Standardiser
from hsm.update.merging import Merging
lazy from hsm.features.normalise import is_speech
lazy from hsm.stats import Stats
lazy from hsm.update.mixtures import Mixtures

_SPREAD = 0.2  # of the first means, in deviations of speech
_FITTING_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Hmm(Bayesian):
    kind = "hmm"
    loop: UnitLoop

    def update(self, acoustic: Acoustic, stats: Stats, step: Step) -> tuple[Self, Moves]:
        stats = self.loop.merged(acoustic.topology, stats, self.standardiser, step)
        loop, moves = self.loop.update(acoustic, stats)
        return replace(self._with_conjugate(stats)[0], loop=loop), moves

    def selected(self, kept: Selection) -> Self:
        return replace(self, conjugate=self.conjugate.selected(kept), loop=self.loop.selected(kept))

    def rows(self, topology: Topology) -> np.ndarray:
        return self._rows()

    def divergence(self) -> float:
        return super().divergence() + self.loop.divergence()


def initial_hmm(
    frames: np.ndarray,
    topology: Topology,
    loudness: np.ndarray,
    *,
    acoustic_scale: float,
    seed: int,
    learns_durations: bool = False,
    merging: Merging | None = None,
) -> tuple[Acoustic, Hmm]:
    """Gaussians scattered about the mean of the loud frames; silence's, fitted to the rest.

    Silence needs that head start, or the units share the pauses out among themselves.
    """
    standardiser, loud = Standardiser.of_frames(frames), is_speech(loudness)
    standard = (frames - standardiser.centre) / standardiser.scale
    size = (len(topology.gaussian_state), frames.shape[1])
    variances = np.broadcast_to(standard[loud].var(0) + 0.01, size).copy()
    noise = _SPREAD * np.random.default_rng(seed).standard_normal(size)
    means = standard[loud].mean(0) + np.sqrt(variances) * noise
    gaussians = topology.state_gaussians[0]
    pauses = _fitted(standard if loud.all() else standard[~loud], gaussians)
    silence = np.arange(topology.unit_states[0] * gaussians)
    means[silence] = pauses.means[silence % gaussians]
    variances[silence] = pauses.variances[silence % gaussians]
    loop, moves = UnitLoop.start(topology, learns_durations, merging)
    hmm = Hmm(
        standardiser, ConjugateMixtures.near(means, variances, topology), acoustic_scale, loop
    )
    return hmm.acoustic(topology, moves), hmm


def unlike(ends: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """A loudness for any features: how far each frame is from those at the utterances' ends."""
    return frames @ ((frames.mean(axis=0) - ends.mean(axis=0)) / (frames.var(axis=0) + 1e-9))


def _fitted(frames: np.ndarray, gaussians: int) -> Mixtures:
    """One mixture, grown a Gaussian at a time."""
    expanded = np.column_stack([frames, frames**2, np.ones(len(frames))])
    identity = Standardiser(np.zeros(frames.shape[1]), np.ones(frames.shape[1]))
    mixtures = Mixtures.flat(1, frames.shape[1])
    topology = Topology.with_silence([], (1, 1), (1, 1))
    for count in np.repeat(np.arange(1, gaussians + 1), _FITTING_ROUNDS):
        mixtures = mixtures.split(topology, np.array([count]))
        topology = replace(topology, state_gaussians=np.array([count]))
        sums = softmax(identity.rows(mixtures.expectations()) @ expanded.T, axis=0) @ expanded
        mixtures = mixtures.update(topology, Moments(sums[:, -1], *np.hsplit(sums[:, :-1], 2)))
    return mixtures
