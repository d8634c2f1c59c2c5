"""Other voices, rates, microphones and rooms, made from log-mel spectra as batches are drawn."""

import numpy as np
import torch
from torch import Tensor

from hsm.features.mfcc import Mfcc, mel

VOICES = 32  # in a batch, whose size is a multiple of this
_STRETCH = 0.35  # of time; this and the next two are half-ranges of a logarithm
_WARP = 0.2  # of frequency: the length of the vocal tract
_CONTRAST = 0.2  # of the dynamic range
_CHANNEL = 0.36  # the deviation of a smooth filter's gain, in nats of energy
_NOISE_LEVELS = (-6.6, -2.1)  # nats from the mean of speech
_NOISE_COLOUR = 0.9
_NOISE_FLUTTER = 0.36
_CURVES = 8  # cosines in a smooth random curve


class Perturber:
    def __init__(
        self,
        mfcc: Mfcc,
        spectra: Tensor,
        offsets: np.ndarray,
        projection: np.ndarray,
        *,
        strength: float = 1.0,
        noisy_share: float = 0.5,
    ) -> None:
        """`projection` (bins, K) takes a spectrum to the network's inputs for one frame."""
        self._spectra, self._offsets = spectra, torch.tensor(offsets, device=spectra.device)
        self._strength, self._noisy_share = strength, noisy_share
        factors = np.exp(strength * np.linspace(-_WARP, _WARP, VOICES))
        warps = np.array([_warp_matrix(mfcc, factor) for factor in factors])
        self._voices = torch.tensor(warps @ projection).to(spectra)
        cosines = mfcc.cosines[:, :_CURVES]
        curves = cosines / np.sqrt((cosines**2).mean(axis=0)) / (1 + np.arange(_CURVES) / 3)
        self._curves = torch.tensor(curves.T).to(spectra)

    def __call__(self, frames: Tensor) -> Tensor:
        """(B,) rows of the spectra -> (B, offsets x K) inputs, each perturbed in its own way."""
        size, noisy = len(frames), int(self._noisy_share * len(frames))
        stretched = self._offsets * self._factor(_STRETCH, size, 1)
        windows = self._spectra[frames[:, None] + stretched.round().long()]
        noise = self._uniform(*_NOISE_LEVELS, noisy, 1, 1) + _NOISE_COLOUR * self._curve(noisy)
        noise = noise + _NOISE_FLUTTER * torch.randn_like(windows[0])
        windows[:noisy] = torch.logaddexp(windows[:noisy], noise)
        windows *= self._factor(_CONTRAST, size, 1, 1)
        windows += self._strength * _CHANNEL * self._curve(size)
        voices = self._voices[torch.randperm(VOICES)]
        return torch.bmm(windows.view(VOICES, -1, windows.shape[2]), voices).view(size, -1)

    def _factor(self, reach: float, *shape: int) -> Tensor:
        return (self._strength * self._uniform(-reach, reach, *shape)).exp()

    def _uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self._spectra.new_empty(shape).uniform_(low, high)

    def _curve(self, count: int) -> Tensor:
        return self._spectra.new_empty(count, 1, _CURVES).normal_() @ self._curves


def _warp_matrix(mfcc: Mfcc, factor: float) -> np.ndarray:
    """(bins, bins) Each bin takes, by interpolation, the energy at `factor` times its frequency."""
    centres, bins = mfcc.filter_centres[1:-1], np.arange(mfcc.num_mel_bins)
    hertz = np.arange(0, 2 * mfcc.high_freq)
    positions = np.interp(mel(factor * np.interp(centres, mel(hertz), hertz)), centres, bins)
    return np.maximum(1 - abs(bins[:, None] - positions), 0)
