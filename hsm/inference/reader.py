"""Features that fit a model, as its Gaussians read them."""

from collections.abc import Iterator

import numpy as np

from hsm.errors import HsmError
from hsm.features.archives import FeatureReader
from hsm.model import Model

_THOROUGH_FRAMES = 100  # the fewest on which a front end can be judged closely
_TRIALS = 5  # so many records are, and the most of those must pass


class ModelReader(FeatureReader):
    def __init__(self, rspecifier: str, model: Model) -> None:
        self._front_end = front_end = model.front_end
        super().__init__(
            rspecifier, front_end.dimension(model.acoustic.dimension), front_end.settings
        )
        self._observe = front_end.observer()
        self._trials: list[HsmError | None] = []

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        yield from ((key, self._observe(features)) for key, features in super().__iter__())
        self._judge(len(self._trials))

    def check_frame_shift(self, given: float | None = None) -> None:
        """That which is `given`, or else stated beside the features, must be the model's."""
        if (shift := given or self.frame_shift()) not in (None, own := self._front_end.frame_shift):
            raise HsmError(
                f"{self.rspecifier}: its frames are {shift} s apart, but the model's were {own} s; "
                "use a model of such features"
            )

    def _check_unlabelled(self, features: np.ndarray, place: str) -> None:
        def fault(thorough: bool) -> HsmError | None:
            if cause := self._front_end.misfit(features, thorough):
                return HsmError(
                    f"{place}: these features {cause}, so they are not the model's; "
                    "make them with hsm-compute-feats"
                )
            return None

        if error := fault(thorough=False):
            raise error
        if len(features) >= _THOROUGH_FRAMES and len(self._trials) < _TRIALS:
            self._trials.append(fault(thorough=True))
            self._judge(_TRIALS)

    def _judge(self, trials: int) -> None:
        if 2 * len(faults := list(filter(None, self._trials))) > trials:
            raise faults[0]
