"""The audio files that a corpus script writes."""

import io
from pathlib import Path

import numpy as np
import soundfile

from hsm.io.atomic import atomic_write

RATE = 16_000


def write_wav(path: Path, samples: np.ndarray) -> str:
    """Write 16-bit mono at RATE, and return the entry for wav.scp."""
    encoded = io.BytesIO()
    soundfile.write(encoded, np.clip(samples, -1, 1), RATE, "PCM_16", format="WAV")
    with atomic_write(path) as stream:
        stream.write(encoded.getbuffer())
    return str(path.absolute())
