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
