"""The centre and scale of each utterance's cepstra, and Kaldi's CMVN matrices that hold them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

_SPEECH_LEVEL = 0.45  # of the way from an utterance's quiet frames to its loud ones, in C0
_FRAMES_PER_SAMPLE = 8  # neighbouring frames are alike: so many count as one observation
_SMALLEST_VARIANCE = 1e-4


class Normaliser(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray

    def to_cmvn(self) -> np.ndarray:
        """The statistics of one frame that has this mean and deviation."""
        return np.array([[*self.centre, 1], [*(self.centre**2 + self.scale**2), 0]], np.float64)

    @classmethod
    def from_cmvn(cls, cmvn: np.ndarray) -> "Normaliser":
        centre, square = cmvn[:, :-1].astype(np.float64) / cmvn[0, -1]
        return cls(centre, np.sqrt(np.maximum(square - centre**2, _SMALLEST_VARIANCE)))


def by_utterance(features: Iterable[tuple[str, np.ndarray]]) -> dict[str, Normaliser]:
    """Remove each utterance's mean, and no more."""
    return {key: Normaliser(x.mean(0, np.float64), np.ones(x.shape[1])) for key, x in features}


def by_speaker(
    features: Iterable[tuple[str, np.ndarray]], speakers: Mapping[str, str]
) -> dict[str, Normaliser]:
    """From speech frames alone, so that the share of silence has no effect."""
    groups: dict[str, dict[str, tuple[int, np.ndarray, np.ndarray]]] = {}
    for key, cepstra in features:
        speech = cepstra[is_speech(cepstra[:, 0])].astype(np.float64)
        groups.setdefault(speakers[key], {})[key] = len(speech), speech.mean(0), speech.var(0)
    normalisers: dict[str, Normaliser] = {}
    for group in groups.values():
        keys = sorted(group)
        counts, means, variances = map(np.array, zip(*map(group.get, keys), strict=True))
        centres, scale = _pool(counts[:, None], means, variances)
        normalisers.update(zip(keys, (Normaliser(one, scale) for one in centres), strict=True))
    return normalisers


def is_speech(energy: np.ndarray) -> np.ndarray:
    quiet, loud = np.percentile(energy, [5, 95])
    return energy >= min(quiet + _SPEECH_LEVEL * (loud - quiet), energy.max())


def _pool(
    counts: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink each utterance's mean towards its speaker's, by empirical Bayes.

    Utterances differ by their words, which should stay, and by their occasion, which should go.
    The spread of their means beyond what words explain says how much is occasion.
    """
    shares = counts / counts.sum()
    overall, within = (shares * means).sum(0), (shares * variances).sum(0)
    from_words = np.maximum(within, _SMALLEST_VARIANCE) * _FRAMES_PER_SAMPLE / counts
    from_occasion = np.maximum((shares * ((means - overall) ** 2 - from_words)).sum(0), 0)
    centres = overall + from_occasion / (from_occasion + from_words) * (means - overall)
    variance = within + (shares * (means - centres) ** 2).sum(0)
    return centres, np.sqrt(np.maximum(variance, _SMALLEST_VARIANCE))
