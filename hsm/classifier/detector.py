"""Train the detector that tells speech from other sounds, on scenes made of both."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from hsm.classifier.perceptron import BATCH, exported, perceptron
from hsm.classifier.sounds import other_sound
from hsm.descent import Descent
from hsm.device import torch_device
from hsm.features import conditions
from hsm.features.windows import STEP
from hsm.frontends.perceptron import Perceptron
from hsm.io.tensors import checksum

_SPEECH, _OTHER, _EITHER = 1, 0, -1
_NEAR_SPEECH = 10  # steps in which a pause may count as either
_PIECE = 30, 200  # steps of speech in a scene
_SOUND = 25, 200  # and of another sound before or after it
_SIZES = (48, 64, 1)
_LEARNING_RATE = 1e-3


class Scenes:
    """Speech in the field, whispers included, among other sounds."""

    def __init__(
        self, encode: Callable[[np.ndarray], np.ndarray], noises: Sequence[np.ndarray], seed: int
    ) -> None:
        self._encode, self._noises, self._seed = encode, noises, seed
        self._random = np.random.default_rng(seed)
        self._rows: list[np.ndarray] = []
        self._truth: list[np.ndarray] = []

    def add(self, samples: np.ndarray, spoken: np.ndarray) -> None:
        """Make one from a piece of an utterance; `spoken` is for each of its steps."""
        length = min(int(self._random.integers(*_PIECE)), len(spoken))
        first = self._random.integers(len(spoken) - length + 1)
        near = np.convolve(spoken, np.ones(2 * _NEAR_SPEECH + 1))[_NEAR_SPEECH:-_NEAR_SPEECH]
        truth = np.select([spoken, near > 0], [_SPEECH, _EITHER], _OTHER)[first:][:length]
        speech = samples[first * STEP :][: length * STEP]
        scene, around = _scene(speech, samples.std(), self._noises, self._random)
        truth = np.pad(truth, around, constant_values=_OTHER)
        if self._random.random() < 0.2 and min(around) == 0 < max(around):  # the sound alone
            part = slice(around[0]) if around[0] else slice(length, None)
            scene, truth = scene.reshape(-1, STEP)[part].ravel(), truth[part]
        self._rows.append(self._encode(scene)[: len(truth)][truth != _EITHER].astype(np.float16))
        self._truth.append(truth[truth != _EITHER])

    def detector(self, epochs: int, device: str, checkpoint: Path) -> Perceptron:
        where, labels = torch_device(device), np.concatenate(self._truth).astype(np.float32)
        rows, truth = (torch.from_numpy(x).to(where) for x in (np.concatenate(self._rows), labels))
        torch.manual_seed(self._seed)
        narrow, body = nn.Linear(rows.shape[1], _SIZES[0], bias=False), perceptron(_SIZES)
        network = nn.Sequential(narrow, body).to(where)

        def loss(batch: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(
                network(rows[batch].float())[:, 0], truth[batch]
            )

        job = checksum({"epochs": epochs, "seed": self._seed}, {"truth": labels})
        Descent(network, loss, len(rows), BATCH, _LEARNING_RATE).run_epochs(
            epochs, max(len(rows), 50 * BATCH), seed=self._seed, checkpoint=checkpoint, job=job
        )
        inputs = {"projection": narrow.weight.detach().cpu().numpy().T, "offsets": np.zeros(1, int)}
        return Perceptron(inputs | exported(body, np.eye(1), np.zeros(1)))


def _scene(
    speech: np.ndarray, level: float, noises: Sequence[np.ndarray], random: Generator
) -> tuple[np.ndarray, tuple[int, int]]:
    """The samples, and the steps that were added at each end."""

    def chance(share: float) -> bool:
        return random.random() < share

    def sound(steps: int) -> np.ndarray:
        gain = level * 10 ** random.uniform(-1.2, 0.5)
        return other_sound(steps * STEP, noises, random) * gain if steps else speech[:0]

    if chance(0.15):
        speech = conditions.whispered(speech, random)
    if chance(0.3):
        speech = conditions.in_room(speech, random.uniform(0.2, 1), random.uniform(-8, 8), random)
    before, after = (int(random.integers(*_SOUND)) * chance(0.4) for _ in range(2))
    scene = np.concatenate([sound(before), speech, sound(after)], dtype=np.float32)
    if chance(0.55):
        scene += other_sound(len(scene), noises, random) * level * 10 ** random.uniform(-1.5, 0.2)
    if chance(0.2):
        band = random.uniform(50, 350), random.uniform(3200, 4000)
        scene = conditions.in_band(conditions.at_level(scene, 0.05), *band)
    return scene, (before, after)
