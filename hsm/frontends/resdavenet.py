"""ResDAVEnet-VQ's audio encoder (Harwath et al. 2020), from its authors' checkpoint."""

from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hsm.errors import HsmError
from hsm.features.framing import FRAME_LENGTH, FRAME_SHIFT, SAMPLE_RATE
from hsm.features.slaney import slaney_filters

_PRE_EMPHASIS = 0.97
_LOWEST_HERTZ = 20.0
_RANGE = 80.0  # decibels


class ResDavenet:
    """From an utterance's samples to the (frames, 1) codes of one of its five layers.

    The sizes, and which layers are quantised, follow from the weights.
    """

    def __init__(
        self, checkpoint: dict[str, Any], layer: int | None, place: Path, device: torch.device
    ) -> None:
        self._weights = {
            name.removeprefix("module."): one.float().to(device) for name, one in checkpoint.items()
        }
        quantised = [one for one in range(1, 6) if self._codebook(one) is not None]
        if layer not in quantised:
            raise HsmError(f"{place}: give --layer, one of those that it quantises: {quantised}")
        self._layer, self._device = layer, device
        self.frame_shift = 2 ** (layer - 1) * FRAME_SHIFT / SAMPLE_RATE
        bins = self._weights["conv1.weight"].shape[2]
        self._filters = torch.from_numpy(slaney_filters(bins, _LOWEST_HERTZ)).to(device)

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        hidden = self._unit(self._spectrogram(samples)[None, None], "conv1", "bn1").relu()
        for layer in range(1, self._layer + 1):
            names = (f"layer{layer - 1}.{block}" for block in count())
            for name in takewhile(lambda one: f"{one}.conv1.weight" in self._weights, names):
                hidden = self._block(hidden, name)
            if (codebook := self._codebook(layer)) is not None:
                codes = torch.cdist(hidden[0, :, 0].T, codebook).argmin(dim=1)
                hidden = codebook[codes].T[None, :, None]
        return codes[:, None].cpu().numpy()

    def _spectrogram(self, samples: np.ndarray) -> Tensor:
        """(bins, frames) in decibels under its peak."""
        centred = np.pad(samples - samples.mean(), (0, max(FRAME_LENGTH - len(samples), 0)))
        centred[1:] -= _PRE_EMPHASIS * centred[:-1]
        signal = torch.tensor(centred, dtype=torch.float32, device=self._device)
        window = torch.hamming_window(FRAME_LENGTH, periodic=False, device=self._device)
        spectrum = torch.stft(signal, FRAME_LENGTH, FRAME_SHIFT, window=window, return_complex=True)
        decibels = 10 * (self._filters.T @ spectrum.abs().square()).clamp(min=1e-10).log10()
        return (decibels - decibels.max()).clamp(min=-_RANGE)

    def _block(self, hidden: Tensor, name: str) -> Tensor:
        """A layer's first block halves the rate."""
        stride, skipped = 2 if name.endswith(".0") else 1, hidden
        if stride > 1:
            skipped = self._unit(hidden, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        hidden = self._unit(hidden, f"{name}.conv1", f"{name}.bn1", stride).relu()
        return (self._unit(hidden, f"{name}.conv2", f"{name}.bn2") + skipped).relu()

    def _unit(self, hidden: Tensor, convolution: str, norm: str, stride: int = 1) -> Tensor:
        kernel = self._weights[f"{convolution}.weight"]
        hidden = functional.conv2d(hidden, kernel, None, stride, (0, kernel.shape[3] // 2))
        parts = "running_mean", "running_var", "weight", "bias"
        mean, variance, gain, bias = (self._weights[f"{norm}.{part}"] for part in parts)
        return functional.batch_norm(hidden, mean, variance, gain, bias)

    def _codebook(self, layer: int) -> Tensor | None:
        return self._weights.get(f"quant{layer}._embedding.weight")
