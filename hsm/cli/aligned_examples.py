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


def aligned_features(
    model: Model, graph_of: Callable[[str], Network], feats: str
) -> Iterator[tuple[str, Any, Any]]:
    """Each utterance's id, features and states."""
    tally = Tally()
    for key, features in ModelReader(feats, model):
        with tally.utterance(key):
            yield key, features, best_states(graph_of(key), features)
    tally.close("Aligned")


def aligned_examples(
    model: Model, graph_of: Callable[[str], Network], feats: str, cmvn: str, mfcc: str
) -> Examples:
    """`feats` and `mfcc` must list the same utterances in the same order."""
    cepstra = iter(NormalisedReader(cmvn, mfcc))

    def aligned() -> Iterator[tuple[Any, Any]]:
        for key, _, states in aligned_features(model, graph_of, feats):
            raw, normaliser = next((one[1:] for one in cepstra if one[0] == key), (None, None))
            if raw is None or normaliser is None or len(raw) != len(states):
                raise HsmError(f'{mfcc}: does not match {feats} at "{key}"')
            yield raw - normaliser.centre, states

    return Examples.collect(model.topology, aligned())
