"""The clips of sound in a report."""

import base64
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import soundfile

from hsm.errors import Unusable
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import Audio


class Clip(NamedTuple):
    recording: str
    utterance: str
    start: float  # seconds into the recording
    end: float


def cut_clips(
    clips: Iterable[Clip], sources: Mapping[str, str], channel: int | None
) -> dict[Clip, np.ndarray]:
    """Each recording is read once, and no further than its last clip."""
    by_recording: dict[str, dict[Clip, list[np.ndarray]]] = {}
    for clip in clips:
        by_recording.setdefault(clip.recording, {})[clip] = []
    for recording, parts in by_recording.items():
        position, last = 0, max(clip.end for clip in parts) * SAMPLE_RATE
        with suppress(Unusable, OSError):  # damage after the utterances that could be decoded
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
        if sum(map(len, pieces))
    }


def sound_of(samples: np.ndarray) -> str:
    """In base 64. FLAC keeps time to the sample, and eleven bits at an even loudness are small."""
    steps = np.round(samples * (900 / max(float(abs(samples).max()), 1e-4))).astype(np.int16)
    file = io.BytesIO()
    soundfile.write(file, steps * np.int16(32), SAMPLE_RATE, format="FLAC")
    return base64.b64encode(file.getvalue()).decode()
