"""The mel filters of librosa, which Whisper and ResDAVEnet were trained on."""

from functools import cache

import numpy as np

from hsm.features.framing import FRAME_LENGTH, SAMPLE_RATE


@cache
def slaney_filters(count: int, lowest_hertz: float = 0.0) -> np.ndarray:
    """(FFT bins, count) triangles of equal area on Slaney's mel scale: linear to 1 kHz, at 15."""
    step = np.log(6.4) / 27
    mels = np.linspace(lowest_hertz * 15 / 1000, 15 + np.log(SAMPLE_RATE / 2000) / step, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(FRAME_LENGTH, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[one : one + 3], [0, 1, 0]) for one in range(count)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
