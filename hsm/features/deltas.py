"""First and second differences, as Kaldi's add-deltas."""

import numpy as np

_FIRST = np.arange(-2, 3) / 10
_SECOND = np.convolve(_FIRST, _FIRST)


def add_deltas(features: np.ndarray) -> np.ndarray:
    """(T, D) -> (T, 3D)"""
    features = features.astype(np.float32, copy=False)
    return np.hstack([features, _filter(features, _FIRST), _filter(features, _SECOND)])


def _filter(features: np.ndarray, taps: np.ndarray) -> np.ndarray:
    reach, frames = len(taps) // 2, len(features)
    padded = features[np.arange(-reach, frames + reach).clip(0, frames - 1)]
    result = np.zeros_like(features)
    for shift, tap in enumerate(taps.tolist()):
        result += tap * padded[shift : shift + frames]
    return result


def are_deltas(features: np.ndarray, deltas: np.ndarray) -> bool:
    """Away from the ends, and to within what compressing an archive loses."""
    reach = len(_SECOND) // 2
    expected, found = _filter(features, _FIRST)[reach:-reach], deltas[reach:-reach]
    error = np.square(expected - found).sum()
    return bool(error <= 0.2 * np.square(found).sum() + 1e-4 * np.square(features).sum() + 1e-6)


def undo_deltas(deltas: np.ndarray) -> np.ndarray:
    """The features again, but for their slowest and quickest changes."""
    size = 2 * len(deltas)
    response = np.fft.rfft(np.roll(np.pad(_FIRST[::-1], (0, size - len(_FIRST))), -2))
    inverse = response.conj() / (abs(response) ** 2 + 0.003)
    spectrum = np.fft.rfft(deltas, size, axis=0) * inverse[:, None]
    return np.fft.irfft(spectrum, size, axis=0)[: len(deltas)]
