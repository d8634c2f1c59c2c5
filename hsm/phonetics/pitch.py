"""Pitch by autocorrelation (Boersma 1993), with the settings of Praat's "To Pitch (raw ac)"."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from hsm.compiled import kernel
from hsm.features.framing import FRAME_SHIFT, SAMPLE_RATE, frame_count

_LOWEST, _HIGHEST = 75, 600  # Hz
_WINDOW = np.hanning(3 * SAMPLE_RATE // _LOWEST).astype(np.float32)
_SHORTEST_LAG, _LONGEST_LAG = SAMPLE_RATE // _HIGHEST, SAMPLE_RATE // _LOWEST + 1
_FFT_SIZE = 864  # the window and the longest lag
_SILENCE, _VOICING = 0.03, 0.45
_OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.01, 0.35, 0.14
_CANDIDATES = 6  # the first is "voiceless"
_FRAMES_AT_ONCE = 512


def pitch_track(samples: np.ndarray) -> np.ndarray:
    """In Hz for each 10 ms frame, and NaN where it is voiceless."""
    count = frame_count(len(samples))
    padded = np.pad(samples - samples.mean(), ((len(_WINDOW) - FRAME_SHIFT) // 2, len(_WINDOW)))
    windows = sliding_window_view(padded, len(_WINDOW))[::FRAME_SHIFT][:count]
    peak, shape = abs(padded).max() + 1e-12, _autocorrelation(_WINDOW)
    hertz, strengths = np.zeros((2, count, _CANDIDATES))
    middle = slice((len(_WINDOW) - _LONGEST_LAG) // 2, (len(_WINDOW) + _LONGEST_LAG) // 2)
    for first in range(0, count, _FRAMES_AT_ONCE):
        block = slice(first, first + _FRAMES_AT_ONCE)
        frames = (windows[block] - windows[block].mean(axis=1, keepdims=True)) * _WINDOW
        loudness = abs(frames[:, middle]).max(axis=1) / peak
        strengths[block, 0] = _VOICING + np.maximum(2 - loudness * (1 + _VOICING) / _SILENCE, 0)
        _find_peaks(_autocorrelation(frames) / shape, hertz[block], strengths[block])
    track = _best_track(hertz, strengths)
    return np.where(track > 0, track, np.nan)


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    spectra = scipy.fft.rfft(frames, _FFT_SIZE)
    lags = scipy.fft.irfft(spectra.real**2 + spectra.imag**2, _FFT_SIZE)[..., : _LONGEST_LAG + 2]
    return lags / (lags[..., :1] + 1e-20)


@kernel
def _find_peaks(correlations: np.ndarray, hertz: np.ndarray, strengths: np.ndarray) -> None:
    """Each frame's strongest, placed between lags by a parabola."""
    for t in range(len(correlations)):
        own = correlations[t]
        strengths[t, 1:] = -10
        for lag in range(_SHORTEST_LAG, _LONGEST_LAG):
            if own[lag] > _VOICING / 2 and own[lag - 1] < own[lag] >= own[lag + 1]:
                slope = (own[lag + 1] - own[lag - 1]) / 2
                shift = slope / (2 * own[lag] - own[lag - 1] - own[lag + 1])
                height, frequency = own[lag] + slope * shift / 2, SAMPLE_RATE / (lag + shift)
                strength = min(height, 1 / height) - _OCTAVE_COST * np.log2(_HIGHEST / frequency)
                weakest = 1 + np.argmin(strengths[t, 1:])
                if strength > strengths[t, weakest] and frequency < _HIGHEST:
                    hertz[t, weakest], strengths[t, weakest] = frequency, strength


@kernel
def _best_track(hertz: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    scores, before = strengths.copy(), np.zeros(hertz.shape, np.intp)
    octaves = np.log2(np.maximum(hertz, 1))
    for t in range(1, len(hertz)):
        for here in range(_CANDIDATES):
            best = -1e30
            for there in range(_CANDIDATES):
                cost = _JUMP_COST * abs(octaves[t, here] - octaves[t - 1, there])
                if (hertz[t, here] > 0) != (hertz[t - 1, there] > 0):
                    cost = _SWITCH_COST
                if scores[t - 1, there] - cost > best:
                    best, before[t, here] = scores[t - 1, there] - cost, there
            scores[t, here] += best
    track, choice = np.zeros(len(hertz)), -1
    for t in range(len(hertz) - 1, -1, -1):
        choice = before[t + 1, choice] if choice >= 0 else int(np.argmax(scores[t]))
        track[t] = hertz[t, choice]
    return track
