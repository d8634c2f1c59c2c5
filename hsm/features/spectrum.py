"""The filter-bank energies of frames, with an FFT that takes one frame in each lane.

A library's FFT alone costs as much as all the rest of an MFCC job.
"""

import numpy as np
from numpy import float32

from hsm.compiled import inline, kernel
from hsm.features.framing import FFT_SIZE, FRAME_LENGTH, FRAME_SHIFT
from hsm.lanes import LANES, gather, load, padded, spread, store

_PREEMPHASIS = float32(0.97)
_HALF = FFT_SIZE // 2
# The Povey window and the scale of 16-bit samples, halved for `_powers`.
_WINDOW = (32768 / 2 * np.hanning(FRAME_LENGTH) ** 0.85).astype(float32)
_ANGLES = -np.pi * np.arange(_HALF) / _HALF
_COS, _SIN = np.cos(_ANGLES).astype(float32), np.sin(_ANGLES).astype(float32)
_BIT_REVERSED = np.array([int(f"{index:08b}"[::-1], 2) for index in range(_HALF)])
_FRAME_STARTS = np.arange(LANES, dtype=np.uint32) * FRAME_SHIFT


def filter_energies(samples: np.ndarray, filters: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(filters, frames) for each whole frame. A filter is 0 outside its span of FFT bins."""
    frames = (len(samples) - FRAME_LENGTH) // FRAME_SHIFT + 1
    signal = np.concatenate([samples, np.zeros(LANES * FRAME_SHIFT, float32)], dtype=float32)
    energies = np.empty((len(filters), padded(frames)), float32)
    _fill_energies(signal, _FRAME_STARTS, filters, spans, energies)
    return energies[:, :frames]


@kernel
def _fill_energies(
    signal: np.ndarray,
    starts: np.ndarray,
    filters: np.ndarray,
    spans: np.ndarray,
    energies: np.ndarray,
) -> None:
    frames, packed = np.empty((FRAME_LENGTH, LANES), float32), np.empty((_HALF, 2, LANES), float32)
    for t in range(0, energies.shape[1], LANES):
        total = spread(0)
        for n in range(FRAME_LENGTH):
            sample = gather(signal, (t * FRAME_SHIFT + n,), starts, 0)
            store(frames, (n, 0), sample)
            total += sample
        offset, before = total * ((1 - _PREEMPHASIS) / FRAME_LENGTH), spread(0)
        # Even samples are the real parts, and odd ones the imaginary, of an FFT of half the size.
        for n in range(FRAME_LENGTH):
            sample = load(frames, (n, 0))
            windowed = (sample - _PREEMPHASIS * before - offset) * _WINDOW[n]
            store(packed, (_BIT_REVERSED[n >> 1], n & 1, 0), windowed)
            before = sample
        for n in range(FRAME_LENGTH, FFT_SIZE):
            store(packed, (_BIT_REVERSED[n >> 1], n & 1, 0), spread(0))
        _transform(packed)
        _powers(packed, frames)
        for index in range(len(filters)):
            total = spread(0)
            for k in range(spans[index, 0], spans[index, 1]):
                total += filters[index, k] * load(frames, (k, 0))
            store(energies, (index, t), total)


@inline
def _transform(values: np.ndarray) -> None:
    """Cooley and Tukey's FFT, in place, of (N, 2, LANES) complex values in bit-reversed order."""
    span = 1
    while span < _HALF:
        for k in range(span):
            cos, sin = _COS[k * (_HALF // span)], _SIN[k * (_HALF // span)]
            for low in range(k, _HALF, 2 * span):
                high = low + span
                real, imaginary = load(values, (high, 0, 0)), load(values, (high, 1, 0))
                turned = (real * cos - imaginary * sin, real * sin + imaginary * cos)
                for part in range(2):
                    kept = load(values, (low, part, 0))
                    store(values, (low, part, 0), kept + turned[part])
                    store(values, (high, part, 0), kept - turned[part])
        span *= 2


@inline
def _powers(packed: np.ndarray, powers: np.ndarray) -> None:
    """Four times the real signal's power spectrum, from the transform of its pairs of samples."""
    for k in range(_HALF // 2 + 1):
        mirror = (_HALF - k) % _HALF
        a, b = load(packed, (k, 0, 0)), load(packed, (k, 1, 0))
        c, d = load(packed, (mirror, 0, 0)), load(packed, (mirror, 1, 0))
        odd = ((b + d) * _COS[k] - (c - a) * _SIN[k], (b + d) * _SIN[k] + (c - a) * _COS[k])
        real, imaginary = a + c + odd[0], b - d + odd[1]
        store(powers, (k, 0), real * real + imaginary * imaginary)
        real, imaginary = a + c - odd[0], b - d - odd[1]
        store(powers, (_HALF - k, 0), real * real + imaginary * imaginary)
