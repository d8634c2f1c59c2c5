"""An encoder with a bounded context, run over an utterance of any length."""

from collections.abc import Callable

import numpy as np

from hsm.features.framing import FRAME_SHIFT, SAMPLE_RATE

STEP = 2 * FRAME_SHIFT  # samples for each of an encoder's rows
_CORE = 10 * SAMPLE_RATE
_CONTEXT = SAMPLE_RATE  # more on each side, so that no row lies at a window's edge
_LEAST_LEFT = 4 * SAMPLE_RATE  # for the last window


class Windowed:
    """The rows of `encode`, of which the j-th is centred on sample j x STEP.

    The windows depend on the utterance's length alone, not on how it is fed.
    """

    def __init__(self, encode: Callable[[np.ndarray], np.ndarray]) -> None:
        self._encode = encode
        self._pending = np.zeros(0, np.float32)
        self._parts: list[np.ndarray] = []

    def feed(self, samples: np.ndarray) -> None:
        self._pending = np.concatenate([self._pending, samples], dtype=np.float32)
        while len(self._pending) >= (end := self._lead + _CORE) + _LEAST_LEFT:
            rows = self._encode(self._pending[: end + _CONTEXT])
            self._parts.append(rows[self._lead // STEP : end // STEP])
            self._pending = self._pending[end - _CONTEXT :]

    def finish(self) -> np.ndarray:
        return np.concatenate([*self._parts, self._encode(self._pending)[self._lead // STEP :]])

    @property
    def _lead(self) -> int:
        return _CONTEXT if self._parts else 0


def at_frames(rows: np.ndarray, count: int) -> np.ndarray:
    """Interpolated to the centres of frames of 10 ms."""
    places = (np.arange(count, dtype=np.float32) + 0.5) * (FRAME_SHIFT / STEP)
    before = places.astype(np.intp)
    low, high = (rows.take(one, axis=0, mode="clip") for one in (before, before + 1))
    return low + (places % 1)[:, None] * (high - low)


def are_interpolated(frames: np.ndarray, counted: np.ndarray) -> bool:
    """By `at_frames`, whose third differences vanish at every other frame."""
    jerks = np.linalg.norm(np.diff(frames, 3, axis=0), axis=1)
    even, odd = (jerks[first::2][counted[first:-3:2]] for first in (0, 1))
    if min(len(even), len(odd)) < 20:
        return True
    return bool(np.median(even) < 0.6 * np.median(odd) + 0.02 * np.linalg.norm(frames.std(axis=0)))
