"""The default front end: a pretrained encoder's middle, projected on what tells phones apart."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from hsm.features.deltas import add_deltas
from hsm.features.mfcc import Mfcc, MfccStream
from hsm.features.windows import Windowed, are_interpolated, at_frames
from hsm.frontends.cepstral import CEPSTRA, Deltas
from hsm.frontends.perceptron import Perceptron
from hsm.frontends.weights import Weights
from hsm.io.sidecar import Settings
from hsm.io.tensors import checksum
lazy from hsm.features.extract import Stream
lazy from hsm.features.normalise import Normaliser

_EVIDENCE_FRAMES = 9  # over which the detector's logits are averaged
_ROUNDING = 0.01  # what compressing an archive may make of 0
_REACH = 25  # frames; whatever is this near to speech stays, voiceless sounds included


@dataclass(frozen=True, eq=False)
class Encoder(Deltas):
    """Its frames are cepstra, the projected rows, and 1 where there is speech nearby.

    Its features are those rows and the cepstra's deltas, which mark edges more sharply. Far
    from any speech they are `silence`, so that music and noise become no units.
    """

    name = "encoder"
    begins_with_energy = False
    weights: Weights
    layers: list[int]
    projection: np.ndarray  # (layers x width, directions), the most telling first
    detector: Perceptron  # from the same rows to a logit that they are speech
    silence: np.ndarray  # (K,) along the directions that become features
    wide: bool = False  # its frames have all the directions

    @cached_property
    def frame_settings(self) -> Settings:
        own = {"directions": self.projection, "silence": self.silence} | self.detector.tensors
        parts = checksum({"layers": self.layers}, own)
        return super().frame_settings | {"encoder": self.weights.checksum, "head": parts}

    def fetch(self, encoder: str | None) -> str:
        return self.weights.fetch(encoder)

    def extractor(self, device: str = "cpu", encoder: str | None = None) -> Callable[[], Stream]:
        rows_of = self.weights.encoder(encoder, self.layers, device)
        directions = self.projection[:, : None if self.wide else len(self.silence)].copy()

        def encode(samples: np.ndarray) -> np.ndarray:
            rows = rows_of(samples)
            return np.hstack([rows @ directions, self.detector(rows)])

        return partial(_Frames, self.mfcc, encode)

    def widened(self) -> Self:
        return replace(self, wide=True)

    def spoken(self, frames: np.ndarray) -> np.ndarray:
        return frames[:, -1] > 0.5

    def normalisers(
        self, frames: Iterable[tuple[str, np.ndarray]], speakers: Mapping[str, str]
    ) -> dict[str, Normaliser]:
        unheard = {}

        def heard() -> Iterable[tuple[str, np.ndarray]]:
            for key, matrix in frames:
                if (speech := self.spoken(matrix)).any():
                    yield key, matrix[speech]
                else:
                    unheard[key] = Normaliser(np.zeros(matrix.shape[1]), np.ones(matrix.shape[1]))

        return super().normalisers(heard(), speakers) | unheard

    def features(self, frames: np.ndarray, normaliser: Normaliser) -> np.ndarray:
        scaled = ((frames - normaliser.centre) / normaliser.scale).astype(np.float32)
        deltas = add_deltas(scaled[:, :CEPSTRA])[:, CEPSTRA : 2 * CEPSTRA]
        features = np.hstack([scaled[:, CEPSTRA:][:, : len(self.silence)], deltas])
        features[~self.spoken(frames)] = np.pad(self.silence, (0, CEPSTRA))
        return features

    def misfit(self, features: np.ndarray, thorough: bool) -> str | None:
        outputs, deltas = np.hsplit(features, [-CEPSTRA])
        speechless = abs(deltas).max(axis=1) < _ROUNDING
        if thorough and not are_interpolated(outputs, ~speechless):
            return "are not an encoder's outputs followed by deltas"
        if speechless.sum() > _REACH and np.median(abs(outputs[speechless] - self.silence)) > 0.1:
            return "are the outputs of another head"
        return None

    def first_delta(self, dimension: int) -> int:
        return dimension - CEPSTRA


class _Frames:
    def __init__(self, mfcc: Mfcc, encode: Callable[[np.ndarray], np.ndarray]) -> None:
        self._streams = MfccStream(mfcc), Windowed(encode)

    def feed(self, samples: np.ndarray) -> None:
        for stream in self._streams:
            stream.feed(samples)

    def finish(self) -> np.ndarray:
        cepstra, rows = (stream.finish() for stream in self._streams)
        outputs = at_frames(rows, len(cepstra))
        if len(outputs):
            outputs[:, -1] = _sums(_sums(outputs[:, -1], _EVIDENCE_FRAMES // 2) > 0, _REACH) > 0
        return np.hstack([cepstra, outputs])


def _sums(values: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]
