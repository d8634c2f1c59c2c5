"""The Python interface: load a trained model, and decode arrays of samples."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr

from hsm.errors import HsmError
from hsm.features.extract import Stream
from hsm.features.framing import SAMPLE_RATE, frame_count
from hsm.inference.decode import decode
from hsm.inference.graphs import phone_loop
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.io.sound import Downmix
from hsm.model import Model
from hsm.names import named_hints, renamed
from hsm.recordings.pauses import find_speech
from hsm.recordings.spans import outside, union
from hsm.recordings.timeline import join_parts

_MOST_CHANNELS = 32
_BLOCK = 1 << 18


class Decoder:
    """Treats an array as the recipe treats a recording: one speaker, cut at the pauses.

    Samples are (frames,) or (frames, channels): floats from -1 to 1, or signed integers.
    """

    def __init__(
        self, path: str | Path, encoder: str | Path | None = None, device: str = "cpu"
    ) -> None:
        self._machine = device, str(encoder) if encoder else None
        self._model = Model.load(Path(path))
        self._loop = phone_loop(self._model.acoustic)
        self._encode = self._model.front_end.observer()
        labels = [self._model.names.get(unit, unit) for unit in self._model.inventory]
        self.units: tuple[str, ...] = tuple(dict.fromkeys(labels))
        self.hints: dict[str, list[str]] = named_hints(self._model)
        self._columns = np.equal.outer(labels, self.units).astype(np.float32)

    def decode(self, samples: np.ndarray, rate: int) -> list[Segment]:
        """(start, end, label, confidence) in seconds, without gaps."""
        audio = _mono(samples, rate)
        parts = [(start, segments) for start, segments, _ in self._utterances(audio)]
        heard = union((start, start + segments[-1].end) for start, segments in parts)
        return join_parts(parts, outside((0, len(audio) / SAMPLE_RATE), heard))

    def posteriors(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """One row for each 10 ms, and one column for each of `units`."""
        audio = _mono(samples, rate)
        result = np.zeros((frame_count(len(audio)), len(self.units)), np.float32)
        result[:, self.units.index(SILENCE)] = 1
        for start, _, part in self._utterances(audio):
            result[round(start * FRAMES_PER_SECOND) :][: len(part)] = part @ self._columns
        return result

    @cached_property
    def _new_stream(self) -> Callable[[], Stream]:
        return self._model.front_end.extractor(*self._machine)

    def _utterances(self, audio: np.ndarray) -> Iterator[tuple[float, list[Segment], np.ndarray]]:
        spans = find_speech(np.split(audio, range(_BLOCK, len(audio), _BLOCK))).spans
        front_end, frames = self._model.front_end, {}
        for index, (start, end) in enumerate(spans):
            stream = self._new_stream()
            stream.feed(audio[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)])
            frames[f"{index:09}"] = stream.finish()
        heard = [(key, matrix) for key, matrix in frames.items() if len(matrix)]
        normalisers = front_end.normalisers(heard, dict.fromkeys(frames, ""))
        for key, matrix in heard:
            start, features = spans[int(key)][0], front_end.features(matrix, normalisers[key])
            if len(features) >= self._loop.shortest:
                decoded = decode(self._model, self._loop, self._encode(features))
                segments = renamed(decoded.units.segments(), self._model.names)
                yield start, segments, decoded.posteriors


def _mono(samples: np.ndarray, rate: int) -> np.ndarray:
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or not samples.size or samples[0].size > _MOST_CHANNELS:
        raise HsmError(f"samples must be (frames,) or (frames, channels), not {samples.shape}")
    if samples.dtype.kind not in "if" or not np.isfinite(samples).all() or rate <= 0:
        raise HsmError("samples must be finite floats or signed integers, and the rate positive")
    mono = Downmix()(samples.reshape(len(samples), -1).astype(np.float32))
    if samples.dtype.kind == "i":
        mono /= -np.iinfo(samples.dtype).min
    return mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE)
