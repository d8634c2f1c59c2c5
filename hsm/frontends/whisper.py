"""The first blocks of Whisper's encoder (Radford et al. 2023), straight from its weights.

transformers takes seconds to import, and pads every utterance to 30 s.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hsm.device import torch_device
from hsm.features.framing import FRAME_LENGTH, FRAME_SHIFT, SAMPLE_RATE
from hsm.frontends.linear import linear_layers
from hsm.io.tensors import Tensors

_HEAD_SIZE = 64  # in Whisper of every size
_RANGE = 8.0  # of the spectrogram, in bels
_LOUD = 0.5  # the level, in bels, to which the loud frames of any input are brought
_LOUD_SHARE = 0.05


class Whisper:
    """Samples to the outputs of some blocks, each normalised. Row j is centred at 20j ms."""

    def __init__(self, weights: Tensors, layers: Sequence[int], device: str) -> None:
        self._layers, self._device = layers, torch_device(device)
        own = {
            name: torch.from_numpy(one).float().to(self._device) for name, one in weights.items()
        }
        linear = linear_layers(self._device)

        def affine(name: str) -> tuple[Tensor, Tensor]:
            weight = own[f"{name}.weight"]
            return weight, own.get(f"{name}.bias", weight.new_zeros(len(weight)))

        self._positions = own["embed_positions.weight"]
        self._filters = torch.from_numpy(slaney_filters(own["conv1.weight"].shape[1])).to(
            self._device
        )
        self._window = torch.hann_window(FRAME_LENGTH, device=self._device)
        self._convolutions = [
            linear(weight.flatten(1), bias) for weight, bias in map(affine, ("conv1", "conv2"))
        ]
        self._blocks = []
        for block in (f"layers.{index}" for index in range(max(layers))):
            three = (affine(f"{block}.self_attn.{one}_proj") for one in "qkv")
            weight, bias = zip(*three, strict=True)
            self._blocks.append(
                (
                    affine(f"{block}.self_attn_layer_norm"),
                    linear(torch.cat(weight), torch.cat(bias)),
                    linear(*affine(f"{block}.self_attn.out_proj")),
                    affine(f"{block}.final_layer_norm"),
                    linear(*affine(f"{block}.fc1")),
                    linear(*affine(f"{block}.fc2")),
                )
            )

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(steps, layers x width), of at most 30 s."""
        hidden = self.spectrogram(samples)
        for stride, convolution in enumerate(self._convolutions, 1):
            spliced = functional.pad(hidden, (0, 0, 1, 1)).unfold(0, 3, stride)
            hidden = functional.gelu(convolution(spliced.flatten(1)))
        hidden += self._positions[: len(hidden)]
        steps, width = hidden.shape
        outputs = [functional.layer_norm(hidden, (width,))] if 0 in self._layers else []
        for number, (norm1, ask, answer, norm2, widen, narrow) in enumerate(self._blocks, 1):
            heads = ask(functional.layer_norm(hidden, (width,), *norm1))
            heads = heads.view(1, steps, 3, -1, _HEAD_SIZE).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(*heads)
            hidden += answer(attended[0].transpose(0, 1).flatten(1))
            wide = widen(functional.layer_norm(hidden, (width,), *norm2))
            hidden += narrow(functional.gelu(wide))
            if number in self._layers:
                outputs.append(functional.layer_norm(hidden, (width,)))
        return torch.cat(outputs, dim=1).cpu().numpy()

    def spectrogram(self, samples: np.ndarray) -> Tensor:
        """Whisper's, but at one loudness, so that a recording's gain has no effect."""
        signal = torch.tensor(samples, dtype=torch.float32, device=self._device)
        window = self._window
        frames = functional.pad(signal, (FRAME_LENGTH // 2,) * 2).unfold(
            0, len(window), FRAME_SHIFT
        )
        spectrum = torch.fft.rfft(frames * window)
        powers = spectrum.real.square() + spectrum.imag.square()
        bels = (powers @ self._filters + 1e-20).log10()
        peaks = bels.amax(dim=1)
        bels += _LOUD - peaks.topk(1 + int(_LOUD_SHARE * len(peaks))).values[-1]
        return bels.clamp(min=bels.max() - _RANGE) / 4 + 1


@cache
def slaney_filters(count: int, lowest_hertz: float = 0.0) -> np.ndarray:
    """(FFT bins, count) triangles of equal area on Slaney's mel scale: linear to 1 kHz, at 15."""
    step = np.log(6.4) / 27
    mels = np.linspace(lowest_hertz * 15 / 1000, 15 + np.log(SAMPLE_RATE / 2000) / step, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(FRAME_LENGTH, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[one : one + 3], [0, 1, 0]) for one in range(count)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
