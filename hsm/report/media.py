"""Clips as sounds and spectrograms, in data URIs."""

import base64
import io
import struct
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from hsm.errors import Unusable
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import Audio
from hsm.report.inventory import Clip

_WINDOW, _HOP, _FFT_SIZE = 128, 40, 256  # a wide band, as phoneticians read it
_DYNAMIC_RANGE = 55  # dB


def cut_clips(
    clips: Iterable[Clip], sources: Mapping[str, str], channel: int | None
) -> dict[Clip, np.ndarray]:
    """Each recording is read once, and no further than its last clip."""
    by_recording: dict[str, dict[Clip, list[np.ndarray]]] = {}
    for clip in clips:
        by_recording.setdefault(clip.recording, {})[clip] = []
    for recording, parts in by_recording.items():
        position, last = 0, max(clip.end for clip in parts) * SAMPLE_RATE
        with suppress(Unusable):  # damage after the utterances that could be decoded
            for block in Audio(sources[recording], SAMPLE_RATE, channel):
                for clip, pieces in parts.items():
                    start, end = (
                        round(time * SAMPLE_RATE) - position for time in (clip.start, clip.end)
                    )
                    if end > 0 and start < len(block):
                        pieces.append(block[max(start, 0) : end].copy())
                position += len(block)
                if position >= last:
                    break
    return {
        clip: np.concatenate(pieces)
        for parts in by_recording.values()
        for clip, pieces in parts.items()
        if sum(map(len, pieces)) > _WINDOW
    }


def sound_uri(samples: np.ndarray) -> str:
    """FLAC keeps time to the sample. Eleven bits at an even loudness make it small."""
    steps = np.round(samples * (900 / max(float(abs(samples).max()), 1e-4))).astype(np.int16)
    file = io.BytesIO()
    soundfile.write(file, steps * np.int16(32), SAMPLE_RATE, format="FLAC")
    return _uri("audio/flac", file.getvalue())


def spectrogram_uri(samples: np.ndarray) -> str:
    """A grey PNG of 0 to 8 kHz."""
    emphasised = np.pad(samples[1:] - 0.97 * samples[:-1], _WINDOW // 2)
    frames = sliding_window_view(emphasised, _WINDOW)[::_HOP] * np.hanning(_WINDOW)
    levels = 20 * np.log10(abs(np.fft.rfft(frames, _FFT_SIZE)).T[::-1] + 1e-7)
    grey = (255 * np.minimum((levels.max() - levels) / _DYNAMIC_RANGE, 1)).astype(np.uint8)
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", grey.shape[1], len(grey), 8),
        b"IDAT" + zlib.compress(np.pad(grey, ((0, 0), (1, 0))).tobytes()),
        b"IEND",
    )
    body = ((len(one) - 4).to_bytes(4) + one + zlib.crc32(one).to_bytes(4) for one in chunks)
    return _uri("image/png", b"\x89PNG\r\n\x1a\n" + b"".join(body))


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
