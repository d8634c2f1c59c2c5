"""The first blocks of Whisper's encoder (Radford et al. 2023), straight from its weights.

transformers takes seconds to import, and pads every utterance to 30 s.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsm.features.framing import FRAME_LENGTH, FRAME_SHIFT
from hsm.features.slaney import slaney_filters
from hsm.frontends.operations import Operations
from hsm.io.tensors import Tensors
lazy from hsm.frontends.gpu_operations import GpuOperations

_WINDOW = np.hanning(FRAME_LENGTH + 1)[:-1].astype(np.float32)
_RANGE = 8.0  # of the spectrogram, in bels
_LOUD = 0.5  # the level, in bels, to which the loud frames of any input are brought
_LOUD_SHARE = 0.05


class Whisper:
    """Samples to the outputs of some blocks, each normalised. Row j is centred at 20j ms."""

    def __init__(self, weights: Tensors, layers: Sequence[int], device: str) -> None:
        self._layers = layers
        self._on = on = Operations() if device == "cpu" else GpuOperations(device)

        def affine(name: str) -> tuple[np.ndarray, np.ndarray]:
            weight = np.asarray(weights[f"{name}.weight"], np.float32)
            bias = weights.get(f"{name}.bias", np.zeros(len(weight)))
            return weight.reshape(len(weight), -1), np.asarray(bias, np.float32)

        def norm(name: str) -> list[Any]:
            return [on.array(one.ravel()) for one in affine(name)]

        self._positions = on.array(weights["embed_positions.weight"])
        self._plain = [on.array(np.full(self._positions.shape[1], one)) for one in (1, 0)]
        self._filters = slaney_filters(weights["conv1.weight"].shape[1])
        self._convolutions = [on.linear(*affine(name)) for name in ("conv1", "conv2")]
        self._blocks = []
        for block in (f"layers.{index}" for index in range(max(layers))):
            three = (affine(f"{block}.self_attn.{one}_proj") for one in "qkv")
            self._blocks.append(
                (
                    norm(f"{block}.self_attn_layer_norm"),
                    on.linear(*map(np.concatenate, zip(*three, strict=True))),
                    on.linear(*affine(f"{block}.self_attn.out_proj")),
                    norm(f"{block}.final_layer_norm"),
                    on.linear(*affine(f"{block}.fc1")),
                    on.linear(*affine(f"{block}.fc2")),
                )
            )

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(steps, layers x width), of at most 30 s."""
        on = self._on
        hidden = on.array(self.spectrogram(samples))
        for stride, convolution in enumerate(self._convolutions, 1):
            hidden = on.gelu(convolution(on.spliced(hidden, stride)))
        hidden += self._positions[: len(hidden)]
        outputs = [on.normalised(hidden, *self._plain)] if 0 in self._layers else []
        for number, (norm1, ask, answer, norm2, widen, narrow) in enumerate(self._blocks, 1):
            hidden += answer(on.attention(ask(on.normalised(hidden, *norm1))))
            hidden += narrow(on.gelu(widen(on.normalised(hidden, *norm2))))
            if number in self._layers:
                outputs.append(on.normalised(hidden, *self._plain))
        return on.side_by_side(outputs)

    def spectrogram(self, samples: np.ndarray) -> np.ndarray:
        """Whisper's, but at one loudness, so that a recording's gain has no effect."""
        signal = np.pad(np.asarray(samples, np.float32), FRAME_LENGTH // 2)
        spectrum = np.fft.rfft(sliding_window_view(signal, FRAME_LENGTH)[::FRAME_SHIFT] * _WINDOW)
        bels = np.log10((spectrum.real**2 + spectrum.imag**2) @ self._filters + 1e-20)
        bels += _LOUD - np.sort(bels.max(axis=1))[-1 - int(_LOUD_SHARE * len(bels))]
        return np.maximum(bels, bels.max() - _RANGE) / 4 + 1
