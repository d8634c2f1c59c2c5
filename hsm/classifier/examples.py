"""The frames that the classifier learns from: log-mel spectra, labelled by forced alignment."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hsm.acoustic import Topology
from hsm.data.pool import split_name
from hsm.errors import HsmError
from hsm.features.mfcc import Mfcc

MARGIN = 32  # frames repeated at each end of an utterance; more than any stretched context
_IGNORED_MARKS = dict.fromkeys(map(ord, "ː\u032a"))  # long and dental: few lexicons agree on them


@dataclass(frozen=True)
class Examples:
    mfcc: Mfcc
    spectra: np.ndarray  # (T, bins) centred log-mel energies of all utterances, with margins
    frames: np.ndarray  # (N,) the rows of `spectra` that are examples
    states: np.ndarray  # (N,) the aligning model's
    classes: np.ndarray  # (N,) silence, or one state of a phone that languages share by symbol
    languages: np.ndarray  # (N,)
    sample_frames: int = 100_000

    @classmethod
    def collect(
        cls, topology: Topology, aligned: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> Examples:
        """From pairs of centred cepstra, as many as mel bins, and the model's state at each."""
        class_of, language_of = classes_and_languages(topology)
        spectra, frames, labels, languages, start = [], [], [], [], MARGIN
        for centred, states in aligned:
            spectra.append(np.pad(centred.astype(np.float32), ((MARGIN, MARGIN), (0, 0)), "edge"))
            frames.append(start + np.arange(len(states)))
            labels.append(states)
            languages.append(np.full(len(states), language_of[states].max()))
            start += len(spectra[-1])
        if not spectra:
            raise HsmError("no utterance could be aligned, so there is nothing to learn from")
        mfcc = Mfcc(spectra[0].shape[1], spectra[0].shape[1])
        log_mel = np.concatenate(spectra) @ np.linalg.inv(mfcc.cosines)
        rows, states, language = map(np.concatenate, (frames, labels, languages))
        return cls(mfcc, log_mel, rows, states, class_of[states], language)

    @property
    def sample(self) -> slice:
        """Enough of the examples to estimate means and covariances."""
        return slice(None, None, 1 + len(self.frames) // self.sample_frames)

    def inputs(self, projection: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """(sample, offsets x K) the network's inputs, unperturbed."""
        rows = self.frames[self.sample, None] + offsets
        return (self.spectra @ projection)[rows].reshape(len(rows), -1)

    def log_class_shares(self) -> np.ndarray:
        """(languages, classes) ln P(class | language)."""
        counts = np.full((self.languages.max() + 1, self.classes.max() + 1), 0.01)
        np.add.at(counts, (self.languages, self.classes), 1)
        return np.log(counts / counts.sum(axis=1, keepdims=True))


def classes_and_languages(topology: Topology) -> tuple[np.ndarray, np.ndarray]:
    """Of each state. Most sources have one voice, so sharing classes is what teaches invariance."""
    classes: dict[tuple[str, int], int] = {}
    languages: dict[str, int] = {}
    of_state = [(0, 0)] * topology.unit_states[0]
    for unit, states in zip(topology.units[1:], topology.unit_states[1:], strict=True):
        language, phone = split_name(unit)
        symbol = unicodedata.normalize("NFD", phone).translate(_IGNORED_MARKS)
        number = languages.setdefault(language, len(languages))
        of_state += [
            (classes.setdefault((symbol, i), len(classes) + 1), number) for i in range(states)
        ]
    class_of, language_of = np.array(of_state).T
    return class_of, language_of
