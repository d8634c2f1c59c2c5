"""What the tools that train the network share: frames labelled by a model's best paths."""

from collections.abc import Callable, Iterator
from typing import Any

from hsm.cli.tally import Tally
from hsm.errors import HsmError
lazy from hsm.classifier.examples import Examples
lazy from hsm.features.normalised import NormalisedReader
lazy from hsm.inference.decode import best_states
lazy from hsm.inference.graphs import Network
lazy from hsm.inference.reader import ModelReader
lazy from hsm.model import Model


def aligned_examples(
    model: Model, graph_of: Callable[[str], Network], feats: str, cmvn: str, mfcc: str
) -> Examples:
    """`feats` and `mfcc` must list the same utterances in the same order."""
    tally = Tally()

    def aligned() -> Iterator[tuple[Any, Any]]:
        cepstra = iter(NormalisedReader(cmvn, mfcc))
        for key, features in ModelReader(feats, model):
            other, raw, normaliser = next(cepstra, ("", features[:0], None))
            if normaliser is None or (other, len(raw)) != (key, len(features)):
                raise HsmError(f'{mfcc}: does not match {feats} at "{key}"')
            with tally.utterance(key):
                yield raw - normaliser.centre, best_states(graph_of(key), features)

    examples = Examples.collect(model.topology, aligned())
    tally.close("Aligned")
    return examples
