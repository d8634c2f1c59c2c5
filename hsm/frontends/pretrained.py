"""A hidden layer of a pretrained wav2vec 2.0, HuBERT or WavLM model, as features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hsm.features.extract import Gathered, Stream
from hsm.frontends.base import FrontEnd
from hsm.io.sidecar import Settings
lazy from hsm.frontends.wav2vec import PretrainedLayer


@dataclass(frozen=True, eq=False)
class Pretrained(FrontEnd):
    name = "pretrained"
    pretrained: str  # a name on the hub, or a folder
    layer: int

    @property
    def settings(self) -> Settings:
        return {"pretrained": self.pretrained, "layer": self.layer}

    def extractor(self, device: str = "cpu", encoder: str | None = None) -> Callable[[], Stream]:
        return partial(Gathered, PretrainedLayer(self.pretrained, self.layer, device))
