"""Formants by Burg's linear prediction, with the settings of Praat's "To Formant (burg)"."""

import math

import numpy as np
import scipy.fft

from hsm.compiled import kernel
from hsm.features.framing import SAMPLE_RATE

FORMANTS = 3
_POLES = 10
_WINDOW_SECONDS = 0.05  # of a Gaussian, which is as long as a Hamming window of half that
_MARGIN = 50  # Hz at each end of the band, and where the pre-emphasis starts


def formants_at(samples: np.ndarray, times: np.ndarray, ceiling: int) -> np.ndarray:
    """(times, FORMANTS) in Hz, and NaN for one that is not found."""
    rate = 2 * ceiling
    signal = _resampled(samples, rate)
    signal[1:] -= np.exp(-2 * np.pi * _MARGIN / rate) * signal[:-1]
    size = int(_WINDOW_SECONDS * rate)
    places = (np.arange(size) - (size - 1) / 2) / (size + 1)
    window = np.exp(-48 * places**2) - np.exp(-12)
    starts = np.round(times * rate + size / 2).astype(int)
    frames = np.pad(signal, size).take(starts[:, None] + np.arange(size), mode="clip") * window
    companions = np.tile(np.eye(_POLES, k=-1), (len(times), 1, 1))
    companions[:, 0] = _burg(frames)
    hertz = np.angle(np.linalg.eigvals(companions)) * ceiling / np.pi
    hertz[(hertz < _MARGIN) | (hertz > ceiling - _MARGIN)] = np.nan
    return np.sort(hertz, axis=1)[:, :FORMANTS]


def _resampled(samples: np.ndarray, rate: int) -> np.ndarray:
    """With the whole band up to the ceiling. A gentler filter would draw a pole to its slope."""
    period = SAMPLE_RATE // math.gcd(SAMPLE_RATE, rate)
    size = period * scipy.fft.next_fast_len((len(samples) + 1000) // period + 1, real=True)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size), size * rate // SAMPLE_RATE).astype(float)


@kernel
def _burg(frames: np.ndarray) -> np.ndarray:
    """(frames, _POLES) the weights by which each sample is predicted from those before it."""
    weights, size = np.zeros((len(frames), _POLES)), frames.shape[1]
    for index in range(len(frames)):
        forward, backward, own = frames[index].copy(), frames[index].copy(), weights[index]
        for order in range(_POLES):
            ahead, behind = forward[order + 1 :], backward[: size - order - 1]
            cross = power = 0.0
            for t in range(len(ahead)):
                cross += ahead[t] * behind[t]
                power += ahead[t] ** 2 + behind[t] ** 2
            reflection = 2 * cross / power if power > 0 else 0.0
            own[:order] = own[:order] - reflection * own[:order][::-1]
            own[order] = reflection
            for t in range(len(ahead)):
                ahead[t], behind[t] = (
                    ahead[t] - reflection * behind[t],
                    behind[t] - reflection * ahead[t],
                )
    return weights
