"""What decoders give, and several channels as one."""

from typing import NamedTuple

import numpy as np

BLOCK_SAMPLES = 1 << 18
_OPPOSED = -0.5  # a correlation below this means that a channel is wired the other way round
_STRIDE = 5  # so many samples apart are enough to tell


class Sound(NamedTuple):
    samples: np.ndarray  # (samples, channels) from -1 to 1
    rate: int


class Gap(NamedTuple):
    seconds: float
    lost: bool = True  # or else the picture starts before the sound


class Downmix:
    """The mean of a stream's channels, with those in opposite phase turned over first."""

    def __init__(self) -> None:
        self._scatter = np.zeros((0, 0))

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) float32 -> (samples,)"""
        channels = block.shape[1]
        if channels == 1:
            return np.ascontiguousarray(block[:, 0])
        if len(self._scatter) != channels:
            self._scatter = np.zeros((channels, channels))
        sample = np.ascontiguousarray(block[::_STRIDE].T, np.float64)
        sample -= sample.mean(axis=1, keepdims=True)
        self._scatter += sample @ sample.T
        signs = np.zeros(channels, np.float32)
        for channel, row in enumerate(self._scatter):
            spread = np.sqrt(abs(row[channel] * (signs @ self._scatter @ signs)))
            signs[channel] = -1 if row @ signs < _OPPOSED * spread else 1
        return block @ (signs / channels)
