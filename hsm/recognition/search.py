"""The likeliest words of an utterance, by beam search."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hsm.acoustic import Acoustic
from hsm.compiled import kernel
from hsm.extras import needing
from hsm.inference.emissions import Emissions
from hsm.model import Search
from hsm.recognition.graph import DecodingGraph, Steps

with needing("asr"):
    import kaldifst  # isort: skip  # first: kaldi_decoder takes its types
    import kaldi_decoder

_BLOCK_FRAMES = 4096
_HOPELESS = -1e30
_WORST_OUTLOOK = -100.0
_PHONE_COST = 1.0  # nats; about what a language model asks for each phone


class Hypothesis(NamedTuple):
    words: list[str]
    log_weight: float  # of its best path, with the acoustic part scaled


class Recogniser:
    def __init__(self, acoustic: Acoustic, graph: DecodingGraph) -> None:
        self._graph, self._words = graph, ["", *graph.lexicon]
        self._emissions = Emissions(acoustic, np.arange(len(acoustic.log_transitions)))
        self._steps = steps = Steps.of(acoustic.topology)
        self._columns = self._emissions.column_of_state[steps.state]
        # Each visit to a state leaves it once, so its first frame pays for that.
        self._transitions = acoustic.log_transitions[steps.state, steps.enters].astype(np.float32)

    def scores(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of log-likelihoods, by the columns of the emissions."""
        for start in range(0, len(features), _BLOCK_FRAMES):
            yield self._emissions.log_likelihoods(features[start : start + _BLOCK_FRAMES])

    def search(self, scores: Iterable[np.ndarray], settings: Search) -> Hypothesis:
        """If no path in the beam ends a sentence, the best of those that do not."""
        options = kaldi_decoder.FasterDecoderOptions(settings.beam, settings.max_active)
        decoder = kaldi_decoder.FasterDecoder(self._graph.fst, options)
        decoder.init_decoding()
        for block in scores:
            weights = _weights_with_look_ahead(
                self._steps, block, self._columns, self._transitions, float(settings.acoustic_scale)
            )
            decoder.advance_decoding(
                kaldi_decoder.DecodableCtc(weights, decoder.num_frames_decoded())
            )
        found, path = decoder.get_best_path()
        if not found:
            return Hypothesis([], -np.inf)
        _, _, labels, cost = kaldifst.get_linear_symbol_sequence(path)
        return Hypothesis([self._words[label] for label in labels], -cost.value1 - cost.value2)


@kernel
def _weights_with_look_ahead(
    steps: Steps, scores: np.ndarray, columns: np.ndarray, transitions: np.ndarray, scale: float
) -> np.ndarray:
    """(T, steps) each step's scaled log weight, plus its change in how well a path can go on.

    That outlook is the best that any phones could do with the frames to come. It is 0 before
    the first frame and after the last, so it adds up to nothing along any path: no path's weight
    changes, but the beam drops those with a poor future long before the frames would show it.
    """
    nodes = steps.state[-1] + 2
    weights = np.empty((len(scores), len(columns)), np.float32)
    after, before = np.zeros((2, nodes), np.float32)
    for t in range(len(scores) - 1, -1, -1):
        before[:] = _HOPELESS
        for i in range(len(columns)):
            weight = scale * (scores[t, columns[i]] + transitions[i])
            weights[t, i] = weight + after[steps.target[i]]
            cost = _PHONE_COST if steps.source[i] == 0 else 0
            before[steps.source[i]] = max(before[steps.source[i]], weights[t, i] - cost)
        best = _HOPELESS
        for outlook in before:
            best = max(best, outlook)
        for node in range(len(before)):
            after[node] = max(before[node] - best, _WORST_OUTLOOK) if t else 0
        for i in range(len(columns)):
            weights[t, i] -= after[steps.source[i]]
    return weights
