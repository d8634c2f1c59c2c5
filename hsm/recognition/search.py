"""The likeliest words of an utterance, by beam search."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hsm.extras import needing
from hsm.inference.emissions import Emissions
from hsm.model import Model
from hsm.recognition.graph import DecodingGraph
from hsm.recognition.tuning import Search

with needing("asr"):
    import kaldifst  # isort: skip  # first: kaldi_decoder takes its types
    import kaldi_decoder

_BLOCK_FRAMES = 4096


class Hypothesis(NamedTuple):
    words: list[str]
    log_weight: float  # of its best path, with the acoustic part scaled


class Recogniser:
    def __init__(self, model: Model, graph: DecodingGraph) -> None:
        self._graph, self._words = graph, ["", *graph.lexicon]
        self._emissions = Emissions(model, np.arange(len(model.log_transitions)))
        # Each visit to a state leaves it once, so its first frame pays for that.
        self._transitions = model.log_transitions[:, ::-1].astype(np.float32).ravel()
        self._columns = self._emissions.column_of_state.repeat(2)

    def scores(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks (T, 2S) of log-likelihoods, a column for each input label of the graph."""
        for start in range(0, len(features), _BLOCK_FRAMES):
            states = self._emissions.log_likelihoods(features[start : start + _BLOCK_FRAMES])
            yield states.take(self._columns, axis=1) + self._transitions

    def search(self, scores: Iterable[np.ndarray], settings: Search) -> Hypothesis:
        """If no path in the beam ends a sentence, the best of those that do not."""
        options = kaldi_decoder.FasterDecoderOptions(settings.beam, settings.max_active)
        decoder = kaldi_decoder.FasterDecoder(self._graph.fst, options)
        decoder.init_decoding()
        for block in scores:
            scaled = block * np.float32(settings.acoustic_scale)
            decoder.advance_decoding(
                kaldi_decoder.DecodableCtc(scaled, decoder.num_frames_decoded())
            )
        found, path = decoder.get_best_path()
        if not found:
            return Hypothesis([], -np.inf)
        _, _, labels, cost = kaldifst.get_linear_symbol_sequence(path)
        return Hypothesis([self._words[label] for label in labels], -cost.value1 - cost.value2)
