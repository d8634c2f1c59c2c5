"""The learned front end: the bottleneck of a multilingual phone classifier, run in numpy."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.features.deltas import add_deltas, are_deltas, undo_deltas
from hsm.frontends.cepstral import CEPSTRA, Deltas
from hsm.io.sidecar import Settings
from hsm.io.tensors import Tensors, checksum, load_tensors, save_tensors
lazy from hsm.features.normalise import Normaliser

NETWORK_DELTAS = 23  # follow a network's outputs: the first differences, and ten of the second
_FRAMES_AT_ONCE = 1024
_TYPICAL_SPREAD = 15.0  # of a liftered cepstrum over speech
_LEAST_LIKENESS = 0.25  # a correlation; the same network gives 0.5 or more, and another about 0


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Centred cepstra are projected, spliced, and passed through ReLU layers and a linear one.

    Its tensors are `projection` (cepstra, K), `offsets` (W,), and `weight<i>` (inputs, outputs)
    and `bias<i>` for each layer; the first has W x K inputs.
    """

    tensors: Tensors

    @cached_property
    def digest(self) -> str:
        return checksum({}, self.tensors)

    @cached_property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        count = (len(self.tensors) - 2) // 2
        return [(self.tensors[f"weight{i}"], self.tensors[f"bias{i}"]) for i in range(count)]

    def __call__(self, centred: np.ndarray) -> np.ndarray:
        projection = self.tensors["projection"]
        if centred.shape[1] != len(projection):
            raise HsmError(
                f"the network reads all {len(projection)} cepstra of as many mel bins, "
                f"not {centred.shape[1]}"
            )
        projected = centred.astype(np.float32) @ projection
        frames = np.arange(len(centred))
        blocks = np.split(frames, range(_FRAMES_AT_ONCE, len(frames), _FRAMES_AT_ONCE))
        return np.concatenate([self._at(block, projected) for block in blocks])

    def _at(self, frames: np.ndarray, projected: np.ndarray) -> np.ndarray:
        context = frames[:, None] + self.tensors["offsets"]
        values = projected.take(context, axis=0, mode="clip").reshape(len(frames), -1)
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                np.maximum(values, 0, out=values)
            values = values @ weight
            values += bias
        return values

    def save(self, path: Path) -> None:
        save_tensors(path, "network", {}, self.tensors)

    @classmethod
    def load(cls, path: Path) -> Perceptron:
        return cls(load_tensors(path, "network").tensors)


@dataclass(frozen=True, eq=False)
class Bottleneck(Deltas):
    """The network's outputs in place of the cepstra.

    The network tells phones apart across voices but blurs their edges; the deltas mark those.
    """

    name = "network"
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
        if thorough and self._likeness(features[:_FRAMES_AT_ONCE]) < _LEAST_LIKENESS:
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
