"""Where to cut a recording into utterances.

Only stretches that stay near the background level are dropped. What is silence inside an
utterance is left to the model.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsm.features.framing import SAMPLE_RATE
from hsm.recordings.spans import Span

_STEPS = 50  # levels a second
_STEP = SAMPLE_RATE // _STEPS
_BAND = slice(250 // _STEPS, 4000 // _STEPS)  # above hum and wind, below hiss
_WINDOW = np.hanning(_STEP).astype(np.float32)
_FLOOR = 1e-6  # about the band's power in the rounding noise of 16 bits
_LEAST_RISE = 7.0  # dB above the background
_RISE_SHARE = 0.3  # of the way from the background to the loudest level nearby
_PAUSE = 25  # steps; a shorter one is not cut at
_LONG_PAUSE = 100  # steps; a longer one is always cut at
_FAINT = 15.0  # dB below the loudest level nearby
_LEAST_LOUD = 15  # steps that are not faint, for a stretch to be an utterance of its own
_MARGIN = 15  # steps of a pause that stay with the speech on each side
_LONGEST = 10 * _STEPS
_CLIP = 3 * _STEPS
_CLIP_LEVEL = -5.0  # dB; about 45 under a full-scale tone
_SHORTEST = 2 * _STEPS  # of the parts of a stretch that had no pause


class Speech(NamedTuple):
    duration: float  # of the recording
    spans: list[Span]
    lost: Sequence[Span] = ()  # where the file lacks sound


def find_speech(audio: Iterable[np.ndarray]) -> Speech:
    """`audio` is a stream of blocks at 16 kHz. A short recording with any speech stays whole."""
    levels, duration = _levels(audio)
    if not len(levels):
        return Speech(duration, [])
    active, loud = _activity(levels)
    # A clip cut tightly around a word has no background to stand out from.
    if not active.any() and not (len(levels) <= _CLIP and np.median(levels) > _CLIP_LEVEL):
        return Speech(duration, [])
    if len(levels) <= _LONGEST:
        return Speech(duration, [(0.0, duration)])
    starts, ends = _stretches(active, loud)
    middles = (ends[:-1] + starts[1:]) // 2
    starts = np.maximum(starts - _MARGIN, np.r_[0, middles])
    ends = np.minimum(ends + _MARGIN, np.r_[middles, len(levels)])
    smooth = _around(levels, 7).mean(axis=1)
    spans: list[Span] = []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        cuts = [start]
        while end - cuts[-1] > _LONGEST:
            first, last = cuts[-1] + _SHORTEST, min(cuts[-1] + _LONGEST, end - _SHORTEST)
            cuts.append(first + int(smooth[first:last].argmin()))
        times = [cut / _STEPS for cut in cuts] + [end / _STEPS if end < len(levels) else duration]
        spans += pairwise(times)
    return Speech(duration, spans)


def _levels(audio: Iterable[np.ndarray]) -> tuple[np.ndarray, float]:
    """The decibels of each step, and the duration."""
    powers, pending, samples = [np.zeros(0, np.float32)], np.zeros(0, np.float32), 0
    for block in audio:
        samples += len(block)
        pending = np.concatenate([pending, block], dtype=np.float32)
        whole = len(pending) - len(pending) % _STEP
        spectrum = np.fft.rfft(pending[:whole].reshape(-1, _STEP) * _WINDOW, norm="forward")
        powers.append(np.square(abs(spectrum[:, _BAND])).sum(axis=1) * _STEP**2)
        pending = pending[whole:]
    return 10 * np.log10(np.concatenate(powers) + _FLOOR), samples / SAMPLE_RATE


def _stretches(active: np.ndarray, loud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the stretches between pauses start and end.

    A breath or a knock joins its nearer neighbour: alone, it would be normalised into speech.
    """
    steps, loud_before = np.flatnonzero(active), np.r_[0, np.cumsum(loud)]
    pauses = np.flatnonzero(np.diff(steps) > _PAUSE)
    while True:
        starts, ends = steps[np.r_[0, pauses + 1]], steps[np.r_[pauses, -1]] + 1
        gaps = np.r_[np.inf, starts[1:] - ends[:-1], np.inf]
        weak = np.flatnonzero(loud_before[ends] - loud_before[starts] < _LEAST_LOUD)
        nearer = weak + (gaps[weak + 1] < gaps[weak])
        closed = nearer[gaps[nearer] <= _LONG_PAUSE]
        if not len(closed):
            return starts, ends
        pauses = np.delete(pauses, closed - 1)


def _activity(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which steps stand out from the background, and which are also not faint.

    Speech rises and falls within seconds. Hum, hiss and tones do not, and clicks are brief.
    """
    steady = np.sort(_around(levels, 2), axis=1)[:, 2]
    background = _around(steady, 2 * _STEPS).min(axis=1)
    loudest = _around(steady, 5 * _STEPS).max(axis=1)
    active = steady > background + np.maximum(_LEAST_RISE, _RISE_SHARE * (loudest - background))
    return active, active & (steady > loudest - _FAINT)


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1)
