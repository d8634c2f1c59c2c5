"""Kaldi's MFCCs, as with `--snip-edges=false --dither=0 --use-energy=false`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsm.errors import HsmError

SAMPLE_RATE = 16_000
FRAME_SHIFT = 160
_FRAME_LENGTH = 400
_MARGIN = (_FRAME_LENGTH - FRAME_SHIFT) // 2  # how far frame 0 reaches before the first sample
_FFT_SIZE = 512
_PREEMPHASIS = 0.97
_LIFTER = 22
_FRAMES_AT_ONCE = 256  # what fits in cache
# The Povey window, and the scale of 16-bit samples.
_WINDOW = (32768 * np.hanning(_FRAME_LENGTH) ** 0.85).astype(np.float32)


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
    def filters(self) -> np.ndarray:
        """(FFT bins, mel bins) triangles."""
        bins = mel(np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE))[:, None]
        centres = self.filter_centres
        distance = abs(bins - centres[1:-1]) / (centres[1] - centres[0])
        return np.maximum(1 - distance, 0).astype(np.float32)

    @cached_property
    def cosines(self) -> np.ndarray:
        """(mel bins, cepstra) the orthonormal DCT, liftered."""
        order = np.arange(self.num_ceps)
        angle = np.pi * (np.arange(self.num_mel_bins)[:, None] + 0.5) / self.num_mel_bins
        basis = np.sqrt(np.where(order, 2, 1) / self.num_mel_bins) * np.cos(angle * order)
        return (basis * (1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER))).astype(np.float32)

    def of_windows(self, samples: np.ndarray) -> np.ndarray:
        """One row for each whole window of samples, every FRAME_SHIFT."""
        # The window is 0 at a frame's first sample, so frames can share one pre-emphasis.
        emphasised = samples.copy()
        emphasised[1:] -= np.float32(_PREEMPHASIS) * samples[:-1]
        raw = sliding_window_view(samples, _FRAME_LENGTH)[::FRAME_SHIFT]
        windows = sliding_window_view(emphasised, _FRAME_LENGTH)[::FRAME_SHIFT]
        offsets = np.einsum("ij->i", raw)[:, None] * np.float32((1 - _PREEMPHASIS) / _FRAME_LENGTH)
        energies = np.empty((len(windows), self.num_mel_bins), np.float32)
        padded = np.zeros((min(len(windows), _FRAMES_AT_ONCE), _FFT_SIZE), np.float32)
        for start in range(0, len(windows), _FRAMES_AT_ONCE):
            part = slice(start, start + _FRAMES_AT_ONCE)
            frames = padded[: len(windows[part])]
            np.multiply(windows[part] - offsets[part], _WINDOW, out=frames[:, :_FRAME_LENGTH])
            # An explicit norm keeps numpy in float32; without one it transforms in float64.
            spectrum = np.fft.rfft(frames, norm="forward").view(np.float32)
            np.square(spectrum, out=spectrum)
            energies[part] = (spectrum[:, ::2] + spectrum[:, 1::2]) @ self.filters
        energies *= _FFT_SIZE**2
        return np.log(np.maximum(energies, np.finfo(np.float32).eps)) @ self.cosines

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        stream = MfccStream(self)
        stream.feed(samples)
        return stream.finish()


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


def frame_count(samples: int) -> int:
    return (samples + FRAME_SHIFT // 2) // FRAME_SHIFT


class MfccStream:
    """The MFCCs of an utterance that arrives in blocks. Frame i is centred on 10i + 5 ms."""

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
            self._emit(remaining, reflect_end=_FRAME_LENGTH)
        return np.concatenate(self._parts or [np.zeros((0, self._mfcc.num_ceps), np.float32)])

    def _emit(self, frames: int, reflect_end: int) -> None:
        padded = np.pad(self._pending, (0 if self._parts else _MARGIN, reflect_end), "symmetric")
        covered = (frames - 1) * FRAME_SHIFT + _FRAME_LENGTH
        self._parts.append(self._mfcc.of_windows(padded[:covered]))
        self._pending = padded[frames * FRAME_SHIFT :]
