"""Kaldi's MFCCs, as with `--snip-edges=false --dither=0 --use-energy=false`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsm.errors import HsmError
from hsm.features.framing import FFT_SIZE, FRAME_LENGTH, FRAME_SHIFT, SAMPLE_RATE, frame_count
lazy from hsm.features.spectrum import filter_energies

_MARGIN = (FRAME_LENGTH - FRAME_SHIFT) // 2  # how far frame 0 reaches before the first sample
_LIFTER = 22
_LEAST_ENERGY = np.finfo(np.float32).eps


@dataclass(frozen=True)
class Mfcc:
    num_ceps: int = 13
    num_mel_bins: int = 23
    low_freq: float = 20.0
    high_freq: float = 8000.0

    def __post_init__(self) -> None:
        if not 1 <= self.num_ceps <= self.num_mel_bins <= 100:
            raise HsmError("MFCC settings need 1 <= num-ceps <= num-mel-bins <= 100")
        if not 0 <= self.low_freq < self.high_freq <= SAMPLE_RATE / 2:
            raise HsmError("MFCC settings need 0 <= low-freq < high-freq <= 8000")

    @cached_property
    def filter_centres(self) -> np.ndarray:
        """In mel, with the outer edges of the first and last filter."""
        return np.linspace(mel(self.low_freq), mel(self.high_freq), self.num_mel_bins + 2)

    @cached_property
    def _filters(self) -> tuple[np.ndarray, np.ndarray]:
        """(mel bins, FFT bins) triangles, and (mel bins, 2) the span of each."""
        bins = mel(np.arange(FFT_SIZE // 2 + 1) * SAMPLE_RATE / FFT_SIZE)
        centres = self.filter_centres
        distance = abs(bins - centres[1:-1, None]) / (centres[1] - centres[0])
        spans = np.column_stack([bins.searchsorted(centres[:-2]), bins.searchsorted(centres[2:])])
        return np.maximum(1 - distance, 0).astype(np.float32), spans

    @cached_property
    def cosines(self) -> np.ndarray:
        """(mel bins, cepstra) the orthonormal DCT, liftered."""
        order = np.arange(self.num_ceps)
        angle = np.pi * (np.arange(self.num_mel_bins)[:, None] + 0.5) / self.num_mel_bins
        basis = np.sqrt(np.where(order, 2, 1) / self.num_mel_bins) * np.cos(angle * order)
        return (basis * (1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER))).astype(np.float32)

    def of_windows(self, samples: np.ndarray) -> np.ndarray:
        """One row for each whole window of samples, every FRAME_SHIFT."""
        energies = filter_energies(samples, *self._filters)
        return np.log(np.maximum(energies, _LEAST_ENERGY)).T @ self.cosines

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        stream = MfccStream(self)
        stream.feed(samples)
        return stream.finish()


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


class MfccStream:
    """The MFCCs of an utterance that arrives in blocks."""

    def __init__(self, mfcc: Mfcc) -> None:
        self._mfcc = mfcc
        self._pending = np.zeros(0, np.float32)
        self._parts: list[np.ndarray] = []
        self._samples = 0

    def feed(self, samples: np.ndarray) -> None:
        self._samples += len(samples)
        self._pending = np.concatenate([self._pending, samples], dtype=np.float32)
        if len(self._pending) > 1000 * FRAME_SHIFT:
            # Leave a window's worth, for the reflection at the end.
            self._emit(len(self._pending) // FRAME_SHIFT - 5, reflect_end=0)

    def finish(self) -> np.ndarray:
        if remaining := frame_count(self._samples) - sum(map(len, self._parts)):
            self._emit(remaining, reflect_end=FRAME_LENGTH)
        return np.concatenate(self._parts or [np.zeros((0, self._mfcc.num_ceps), np.float32)])

    def _emit(self, frames: int, reflect_end: int) -> None:
        samples, reflect_start = self._pending, 0 if self._parts else _MARGIN
        # Kaldi reflects at the ends, again and again if the utterance is short.
        outside = np.arange(-reflect_start, 0), len(samples) + np.arange(reflect_end)
        folded = (one % (2 * len(samples)) for one in outside)
        head, tail = (samples[np.minimum(one, 2 * len(samples) - 1 - one)] for one in folded)
        padded = np.concatenate([head, samples, tail])
        covered = (frames - 1) * FRAME_SHIFT + FRAME_LENGTH
        self._parts.append(self._mfcc.of_windows(padded[:covered]))
        self._pending = padded[frames * FRAME_SHIFT :]
