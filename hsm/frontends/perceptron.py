"""A small network over spliced frames, run in numpy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.io.tensors import Tensors, checksum, load_tensors, save_tensors
lazy from hsm.frontends.integers import linear_layer

_FRAMES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Frames are projected, spliced, and passed through ReLU layers and a linear one.

    Its tensors are `projection` (inputs, K), `offsets` (W,), and `weight<i>` (inputs, outputs)
    and `bias<i>` for each layer; the first has W x K inputs.
    """

    tensors: Tensors
    rounded: bool = False  # it computes in 8-bit integers, which is quicker and a little noisy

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
        for index, layer in enumerate(self._functions):
            values = layer(np.maximum(values, 0, out=values) if index else values)
        return values

    @cached_property
    def _functions(self) -> list[Callable[[np.ndarray], np.ndarray]]:
        if self.rounded:
            return [linear_layer(weight.T, bias) for weight, bias in self.layers]
        return [partial(_affine, *one) for one in self.layers]

    def followed_by(self, rows: np.ndarray) -> Perceptron:
        """With a linear layer, (outputs, inputs + 1), folded into its last."""
        (weight, bias), last = self.layers[-1], len(self.layers) - 1
        folded = {
            f"weight{last}": weight @ rows[:, :-1].T,
            f"bias{last}": rows @ np.append(bias, np.float32(1)),
        }
        return Perceptron(self.tensors | folded)

    def save(self, path: Path) -> None:
        save_tensors(path, "network", {}, self.tensors)

    @classmethod
    def load(cls, path: Path) -> Perceptron:
        return cls(load_tensors(path, "network").tensors)


def _affine(weight: np.ndarray, bias: np.ndarray, rows: np.ndarray) -> np.ndarray:
    result = rows @ weight
    result += bias
    return result
