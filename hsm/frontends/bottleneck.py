"""The learned front end: the bottleneck of a multilingual phone classifier, run in numpy."""

from dataclasses import dataclass

import numpy as np

from hsm.features.deltas import add_deltas, are_deltas, undo_deltas
from hsm.frontends.cepstral import CEPSTRA, Deltas
from hsm.frontends.perceptron import Perceptron
from hsm.io.sidecar import Settings
lazy from hsm.features.normalise import Normaliser

NETWORK_DELTAS = 23  # follow a network's outputs: the first differences, and ten of the second
_FRAMES_JUDGED = 1024
_TYPICAL_SPREAD = 15.0  # of a liftered cepstrum over speech
_LEAST_LIKENESS = 0.25  # a correlation; the same network gives 0.5 or more, and another about 0


@dataclass(frozen=True, eq=False)
class Bottleneck(Deltas):
    """The network's outputs in place of the cepstra.

    The network tells phones apart across voices but blurs their edges; the deltas mark those.
    """

    name = "network"
    begins_with_energy = False
    network: Perceptron

    @property
    def settings(self) -> Settings:
        return super().settings | {"network": self.network.digest}

    def features(self, frames: np.ndarray, normaliser: Normaliser) -> np.ndarray:
        deltas = super().features(frames, normaliser)[:, CEPSTRA:][:, :NETWORK_DELTAS]
        return np.hstack([self.network(frames - normaliser.centre), deltas])

    def misfit(self, features: np.ndarray, thorough: bool) -> str | None:
        first, second = np.hsplit(features[:, -NETWORK_DELTAS:], [CEPSTRA])
        if not are_deltas(first[:, : second.shape[1]], second):
            return "are not a network's outputs followed by deltas"
        if thorough and self._likeness(features[:_FRAMES_JUDGED]) < _LEAST_LIKENESS:
            return "are the outputs of another network"
        return None

    def first_delta(self, dimension: int) -> int | None:
        return dimension - NETWORK_DELTAS if self.normalise == "speaker" else None

    def _likeness(self, features: np.ndarray) -> float:
        """How well the outputs change as ours do on the cepstra that the deltas imply."""
        outputs, deltas = np.hsplit(features, [-NETWORK_DELTAS])
        cepstra = np.zeros((len(features), len(self.network.tensors["projection"])))
        cepstra[:, :CEPSTRA] = undo_deltas(deltas[:, :CEPSTRA])
        cepstra *= _TYPICAL_SPREAD if self.normalise == "speaker" else 1
        size = outputs.shape[1]
        ours, theirs = (
            add_deltas(one)[:, size : 2 * size] for one in (self.network(cepstra), outputs)
        )
        norms = np.linalg.norm(ours) * np.linalg.norm(theirs)
        return float((ours * theirs).sum() / norms) if norms > 1e-3 * len(features) else 1.0
