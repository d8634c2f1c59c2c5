"""A hidden layer of a pretrained wav2vec 2.0, HuBERT, WavLM or Whisper model, as features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from hsm.features.extract import Gathered, Stream
from hsm.features.framing import frame_count
from hsm.features.windows import Windowed, at_frames
from hsm.frontends.base import FrontEnd
from hsm.io.sidecar import Settings
lazy from hsm.frontends.wav2vec import PretrainedLayer
lazy from hsm.frontends.weights import weights_named


@dataclass(frozen=True, eq=False)
class Pretrained(FrontEnd):
    name = "pretrained"
    pretrained: str  # a name on the hub, or a folder
    layer: int

    @property
    def settings(self) -> Settings:
        return {"pretrained": self.pretrained, "layer": self.layer}

    @property
    def options(self) -> dict[str, object]:
        return {"front_end": f"{self.pretrained}:{self.layer}"}

    def fetch(self, encoder: str | None) -> str:
        weights = weights_named(self.pretrained, self.layer, encoder)
        return str(weights.folder(None if weights.repository else encoder or self.pretrained))

    def extractor(self, device: str = "cpu", encoder: str | None = None) -> Callable[[], Stream]:
        folder = self.fetch(encoder)
        weights = weights_named(folder, self.layer)
        if not weights.is_whisper:
            return partial(Gathered, PretrainedLayer(folder, self.layer, device))
        encode = weights.encoder(folder, [self.layer], device)

        def frames_of(samples: np.ndarray) -> np.ndarray:
            (windows := Windowed(encode)).feed(samples)
            return at_frames(windows.finish(), frame_count(len(samples)))

        return partial(Gathered, frames_of)
