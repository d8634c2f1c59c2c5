"""MFCCs, as they are or normalised and with their deltas."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from hsm.features.deltas import add_deltas, are_deltas
from hsm.features.mfcc import Mfcc, MfccStream
from hsm.frontends.base import FrontEnd
from hsm.io.sidecar import Settings
lazy from hsm.features.extract import Stream
lazy from hsm.features.normalise import Normaliser, by_speaker, by_utterance

CEPSTRA = 13
_UNSCALED = 4.0  # a deviation over an utterance: normalised cepstra have about 1, raw ones 10


@dataclass(frozen=True, eq=False)
class Cepstra(FrontEnd):
    name = "cepstra"
    begins_with_energy: ClassVar[bool] = True
    mfcc: Mfcc

    @property
    def frame_settings(self) -> Settings:
        return asdict(self.mfcc)

    @property
    def settings(self) -> Settings:
        return self.frame_settings

    def extractor(self, device: str = "cpu", encoder: str | None = None) -> Callable[[], Stream]:
        return partial(MfccStream, self.mfcc)


@dataclass(frozen=True, eq=False)
class Deltas(Cepstra):
    name = "deltas"
    normalise: Literal["speaker", "utterance"]

    @property
    def settings(self) -> Settings:
        return self.frame_settings | {"normalise": self.normalise, "front_end": self.name}

    @property
    def options(self) -> dict[str, object]:
        bins = self.mfcc.num_mel_bins
        return {"mel_bins": bins, "normalise": self.normalise, "front_end": self.name}

    def normalisers(
        self, frames: Iterable[tuple[str, np.ndarray]], speakers: Mapping[str, str]
    ) -> dict[str, Normaliser]:
        if self.normalise == "speaker":
            return by_speaker(frames, speakers)
        return by_utterance(frames)

    def features(self, frames: np.ndarray, normaliser: Normaliser) -> np.ndarray:
        return add_deltas(((frames - normaliser.centre) / normaliser.scale)[:, :CEPSTRA])

    def misfit(self, features: np.ndarray, thorough: bool) -> str | None:
        cepstra, first, _ = np.array_split(features, 3, axis=1)
        if not are_deltas(cepstra, first):
            return "are not cepstra followed by their deltas"
        spread = np.median(cepstra.std(axis=0)) if thorough else None
        if spread and (spread > _UNSCALED if self.normalise == "speaker" else 0.5 < spread < 1.5):
            return f"are not normalised by {self.normalise}"
        return None

    def first_delta(self, dimension: int) -> int | None:
        return dimension // 3 if self.normalise == "speaker" else None
