"""Reading, trimming and writing a corpus's audio."""

import io
from pathlib import Path

import numpy as np
import soundfile

from hsm.io.atomic import atomic_write
from hsm.io.audio import read_audio

RATE = 16_000
_STEP = RATE // 20
_MARGIN_STEPS = 5


def read_recording(path: Path) -> np.ndarray:
    return read_audio(str(path.absolute()), RATE)


def trimmed(samples: np.ndarray) -> slice:
    """The part that is left when the quiet at each end is cut to a quarter of a second."""
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    if not len(steps):
        return slice(0, None)
    decibels = 10 * np.log10(steps.var(axis=1) + 1e-12)
    noise, speech = np.percentile(decibels, [10, 95])
    loud = np.flatnonzero(decibels >= np.clip(noise + 10, speech - 35, speech - 20))
    first, last = max(0, loud[0] - _MARGIN_STEPS), loud[-1] + 1 + _MARGIN_STEPS
    return slice(first * _STEP, last * _STEP)


def write_wav(path: Path, samples: np.ndarray) -> str:
    """Write 16-bit mono at RATE, and return the entry for wav.scp."""
    encoded = io.BytesIO()
    soundfile.write(encoded, np.clip(samples, -1, 1), RATE, "PCM_16", format="WAV")
    with atomic_write(path) as stream:
        stream.write(encoded.getbuffer())
    return str(path.absolute())
