"""The interface of every front end.

    samples --extractor--> frames --features, given the speaker's normaliser--> archive
    archive --observer--> the x of the model's Gaussians

The frames of a speaker are needed before any is normalised, so those are two passes.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from hsm.errors import HsmError
from hsm.frontends.perceptron import Perceptron
from hsm.io.ctm import USUAL_SHIFT
from hsm.io.sidecar import Settings
from hsm.io.tensors import Tensors
lazy from hsm.features.extract import Stream
lazy from hsm.features.normalise import Normaliser, by_utterance
lazy from hsm.frontends.vq_encoder import encoding


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """Its fields are saved with the model. Those that read audio give a row for each 10 ms."""

    name: ClassVar[str]
    begins_with_energy: ClassVar[bool] = False  # its first feature tells speech from pauses
    frame_shift: float = field(default=USUAL_SHIFT, kw_only=True)  # seconds
    # Either can follow any front end: a VQ-VAE's encoder, or the body of a hybrid's classifier
    vq_encoder: Tensors = field(default_factory=dict, kw_only=True)
    classifier: Perceptron | None = field(default=None, kw_only=True)

    @property
    def frame_settings(self) -> Settings | None:
        """What is stored beside an archive of its frames."""
        return self.settings

    @property
    def settings(self) -> Settings | None:
        """What is stored beside an archive of its features; a model refuses any other."""
        raise NotImplementedError

    @property
    def options(self) -> dict[str, object]:
        """The settings of the recipe that it fixes."""
        return {}

    def fetch(self, encoder: str | None) -> str:
        """Gets and checks the pretrained weights that it needs, if any; returns their folder."""
        return ""

    def extractor(self, device: str = "cpu", encoder: str | None = None) -> Callable[[], Stream]:
        """Makes a stream for each utterance's frames. Whatever is slow to load is loaded here."""
        raise HsmError("the model's features were made elsewhere; give those to hsm-decode")

    def widened(self) -> Self:
        """With as much in its frames as it knows, to learn from; its features stay the same."""
        return self

    def spoken(self, frames: np.ndarray) -> np.ndarray:
        """(T,) which frames may be speech."""
        return np.ones(len(frames), bool)

    def normalisers(
        self, frames: Iterable[tuple[str, np.ndarray]], speakers: Mapping[str, str]
    ) -> dict[str, Normaliser]:
        return by_utterance(frames)

    def features(self, frames: np.ndarray, normaliser: Normaliser) -> np.ndarray:
        return frames

    def misfit(self, features: np.ndarray, thorough: bool) -> str | None:
        """Why features that came without settings cannot be its own. No speech may cause that."""
        return None

    def observer(self) -> Callable[[np.ndarray], np.ndarray]:
        if self.vq_encoder:
            return encoding(self.vq_encoder)
        return self.classifier or (lambda features: features)

    def dimension(self, observed: int) -> int:
        """Of its features, where the Gaussians have `observed`."""
        if self.classifier:
            return len(self.classifier.tensors["projection"])
        return len(self.vq_encoder["centre"]) if self.vq_encoder else observed

    def first_delta(self, dimension: int) -> int | None:
        """Where the deltas of the 13 cepstra start, if it has them in deviations."""
        return None


@dataclass(frozen=True, eq=False)
class Given(FrontEnd):
    """Features that the model cannot make, and the settings that came with them, if any."""

    name = "given"
    made_with: Settings | None = None

    @property
    def settings(self) -> Settings | None:
        return self.made_with

    @property
    def options(self) -> dict[str, object]:
        return {"front_end": self.name}
