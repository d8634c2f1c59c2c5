"""Speech as it sounds in the field: in noise, in a room, over a telephone, or whispered."""

import numpy as np
import scipy.signal
from numpy.random import Generator

from hsm.features.framing import SAMPLE_RATE

_DIRECT_SECONDS = 0.003  # before a room's first echo
_ENVELOPE_CEPSTRA = 24  # enough for formants, and too few for any voice's pitch


def coloured_noise(length: int, slope: float, random: Generator) -> np.ndarray:
    """Its power goes as frequency to the minus `slope`, above 50 Hz: 0 is white, and 1 pink."""
    size = scipy.fft.next_fast_len(length, real=True)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 50)
    spectrum = np.fft.rfft(random.standard_normal(size)) * hertz ** (-slope / 2)
    return at_level(np.fft.irfft(spectrum, size)[:length], 1.0)


def at_level(samples: np.ndarray, deviation: float) -> np.ndarray:
    return (samples * (deviation / (samples.std() + 1e-9))).astype(np.float32)


def with_noise(samples: np.ndarray, noise: np.ndarray, decibels: float) -> np.ndarray:
    """So far below the mean power of the samples."""
    return samples + at_level(noise, samples.std() * 10 ** (-decibels / 20))


def in_room(samples: np.ndarray, seconds: float, direct: float, random: Generator) -> np.ndarray:
    """Echoes fall by 60 dB in `seconds`, and the direct sound is `direct` dB above them all."""
    times = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    response = random.standard_normal(len(times)) * 10 ** (-3 * times / seconds)
    response[times < _DIRECT_SECONDS] = 0
    response[0] = np.linalg.norm(response) * 10 ** (direct / 20)
    return at_level(scipy.signal.oaconvolve(samples, response)[: len(samples)], samples.std())


def in_band(samples: np.ndarray, low: float = 300, high: float = 3400) -> np.ndarray:
    """A telephone's by default, with 16 bits' noise in place of what is cut."""
    sections = scipy.signal.butter(6, (low, high), "bandpass", fs=SAMPLE_RATE, output="sos")
    return (np.round(scipy.signal.sosfiltfilt(sections, samples) * 2**15) / 2**15).astype(
        np.float32
    )


def whispered(samples: np.ndarray, random: Generator) -> np.ndarray:
    """Noise through the speech's spectral envelope, without the low band that a voice gives."""
    transform = scipy.signal.ShortTimeFFT.from_window("hann", SAMPLE_RATE, 384, 288)
    cepstra = np.fft.irfft(np.log(abs(transform.stft(samples)) + 1e-6), axis=0)
    cepstra[_ENVELOPE_CEPSTRA : 1 - _ENVELOPE_CEPSTRA] = 0
    envelope = np.exp(np.fft.rfft(cepstra, axis=0).real)
    envelope *= np.minimum(transform.f / 1200, 1)[:, None] ** 2
    breath = transform.stft(random.standard_normal(len(samples)))
    return at_level(transform.istft(envelope * breath, k1=len(samples)), samples.std())
