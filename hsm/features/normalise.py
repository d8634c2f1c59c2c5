"""The centre and scale of each utterance's cepstra, and Kaldi's CMVN matrices that hold them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

_SPEECH_LEVEL = 0.45  # of the way from an utterance's quiet frames to its loud ones, in C0
_FRAMES_PER_SAMPLE = 8  # neighbouring frames are alike: so many count as one observation
_PRIOR_FRAMES = 500  # what everyone's variance is worth against a speaker's own
_SMALLEST_VARIANCE = 1e-4


class Normaliser(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray

    def to_cmvn(self) -> np.ndarray:
        """The statistics of one frame that has this mean and deviation."""
        return np.array([[*self.centre, 1], [*(self.centre**2 + self.scale**2), 0]], np.float64)

    @classmethod
    def from_cmvn(cls, cmvn: np.ndarray) -> Normaliser:
        centre, square = cmvn[:, :-1].astype(np.float64) / cmvn[0, -1]
        return cls(centre, np.sqrt(np.maximum(square - centre**2, _SMALLEST_VARIANCE)))


def by_utterance(features: Iterable[tuple[str, np.ndarray]]) -> dict[str, Normaliser]:
    """Remove each utterance's mean, and no more."""
    return {key: Normaliser(x.mean(0, np.float64), np.ones(x.shape[1])) for key, x in features}


def by_speaker(
    features: Iterable[tuple[str, np.ndarray]], speakers: Mapping[str, str]
) -> dict[str, Normaliser]:
    """From speech frames alone, so that the share of silence has no effect.

    An utterance's mean is shrunk towards its speaker's, and a speaker's mean and variance towards
    everyone's, so a "speaker" may be one short utterance or many occasions.
    """
    groups: dict[str, dict[str, _Frames]] = {}
    for key, cepstra in features:
        speech = cepstra[is_speech(cepstra[:, 0])].astype(np.float64)
        shares = np.full(len(speech), 1 / len(speech))
        mean = shares @ speech
        summary = _Frames(np.array([len(speech)]), mean, shares @ np.square(speech - mean))
        groups.setdefault(speakers[key], {})[key] = summary
    if not groups:
        return {}
    keys = [sorted(groups[speaker]) for speaker in sorted(groups)]
    utterances = [_stack(groups[speakers[key]][key] for key in own) for own in keys]
    voices = _stack(one.pooled() for one in utterances)

    centres = [
        voice + _trust(one) * (one.mean - voice)
        for one, voice in zip(utterances, _shrunk_means(voices), strict=True)
    ]
    spread = _stack(
        one._replace(mean=one.mean - centre).pooled()
        for one, centre in zip(utterances, centres, strict=True)
    )
    squares = spread.size * (spread.variance + spread.mean**2)
    typical = squares.sum(0) / spread.size.sum()
    variances = (squares + _PRIOR_FRAMES * typical) / (spread.size + _PRIOR_FRAMES)
    return {
        key: Normaliser(centre, np.sqrt(np.maximum(variance, _SMALLEST_VARIANCE)))
        for own, own_centres, variance in zip(keys, centres, variances, strict=True)
        for key, centre in zip(own, own_centres, strict=True)
    }


def is_speech(energy: np.ndarray) -> np.ndarray:
    # np.percentile takes ten times as long on one utterance.
    ordered, last = np.sort(energy), len(energy) - 1
    quiet, loud = np.interp([0.05 * last, 0.95 * last], np.arange(len(energy)), ordered)
    return energy >= min(quiet + _SPEECH_LEVEL * (loud - quiet), ordered[-1])


class _Frames(NamedTuple):
    """Summaries of one set of frames, or of several along a first axis."""

    size: np.ndarray  # (..., 1) how many frames
    mean: np.ndarray  # (..., D)
    variance: np.ndarray  # (..., D)

    def average(self, values: np.ndarray) -> np.ndarray:
        return (self.size * values).sum(0) / self.size.sum()

    def pooled(self) -> _Frames:
        mean = self.average(self.mean)
        return _Frames(
            self.size.sum(0), mean, self.average(self.variance + (self.mean - mean) ** 2)
        )


def _stack(sets: Iterable[_Frames]) -> _Frames:
    return _Frames(*map(np.array, zip(*sets, strict=True)))


def _trust(sets: _Frames) -> np.ndarray:
    """How far each set's own mean counts against their common one, by empirical Bayes.

    Sets differ by their words, which should stay, and by voice and occasion, which should go.
    The spread of their means beyond what words explain says how much is the latter.
    """
    within = np.maximum(sets.average(sets.variance), _SMALLEST_VARIANCE)
    from_words = within * _FRAMES_PER_SAMPLE / sets.size
    beyond = np.maximum(sets.average((sets.mean - sets.average(sets.mean)) ** 2 - from_words), 0)
    return beyond / (beyond + from_words)


def _shrunk_means(sets: _Frames) -> np.ndarray:
    common = sets.average(sets.mean)
    return common + _trust(sets) * (sets.mean - common)
