"""The features of a data directory, decoding each recording once however many segments it has."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

import numpy as np

from hsm.data.directory import DataDirectory, Utterance
from hsm.errors import Unusable
from hsm.features.framing import SAMPLE_RATE
lazy from hsm.io.audio import Audio

MIN_FRAMES = 5
_MAX_OVERSHOOT = 0.5  # seconds that a segment may end past its recording, as in Kaldi

Outcome = tuple[str, np.ndarray | Unusable | str]


class Stream(Protocol):
    """Turns one utterance's samples, in blocks, into a row for each 10 ms."""

    def feed(self, samples: np.ndarray) -> None: ...
    def finish(self) -> np.ndarray: ...


def extract(
    data: DataDirectory, new_stream: Callable[[], Stream], channel: int | None = None
) -> Iterator[Outcome]:
    """Each utterance's features, or why it has none, recording by recording.

    After those of a recording that lacks sound or has more tracks come its id and that remark.
    """
    by_recording: dict[str, dict[str, Utterance]] = {}
    for key, utterance in data.utterances.items():
        by_recording.setdefault(utterance.recording, {})[key] = utterance
    for recording, utterances in by_recording.items():
        audio = Audio(data.recordings[recording], SAMPLE_RATE, channel)
        unfinished = dict(utterances)
        try:
            for key, features in _cut(audio, utterances, new_stream):
                del unfinished[key]
                if isinstance(features, np.ndarray) and len(features) < MIN_FRAMES:
                    features = Unusable(f"is shorter than {MIN_FRAMES * 10} ms")
                yield key, features
        except Unusable as reason:
            yield from ((key, reason) for key in unfinished)
        if audio.remark:
            yield recording, audio.remark


def _cut(
    audio: Audio,
    utterances: Mapping[str, Utterance],
    new_stream: Callable[[], Stream],
) -> Iterator[Outcome]:
    waiting = deque(sorted(utterances, key=lambda key: utterances[key].start))
    running: dict[str, Stream] = {}
    position = 0
    for block in audio:
        reached = position + len(block)
        while waiting and utterances[waiting[0]].start * SAMPLE_RATE < reached:
            running[waiting.popleft()] = new_stream()
        for key in list(running):
            start, end = utterances[key].start, utterances[key].end
            first = round(start * SAMPLE_RATE)
            last = reached + 1 if end is None else round(end * SAMPLE_RATE)
            running[key].feed(block[max(first - position, 0) : last - position])
            if last <= reached:
                yield key, running.pop(key).finish()
        position = reached
    duration = position / SAMPLE_RATE
    for key in [*running, *waiting]:
        if key in running and (utterances[key].end or 0) <= duration + _MAX_OVERSHOOT:
            yield key, running[key].finish()
        else:
            yield key, Unusable(f"runs past the end of its recording, at {duration:.2f} s")


class Gathered:
    """The stream of a function that needs the whole utterance."""

    def __init__(self, frames_of: Callable[[np.ndarray], np.ndarray]) -> None:
        self._frames_of = frames_of
        self._blocks = [np.zeros(0, np.float32)]

    def feed(self, samples: np.ndarray) -> None:
        self._blocks.append(samples)

    def finish(self) -> np.ndarray:
        return self._frames_of(np.concatenate(self._blocks))
