"""What the tools that train the network share: frames labelled by a model's best paths."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from hsm.cli.tally import Tally
from hsm.errors import HsmError

if TYPE_CHECKING:
    from hsm.classifier.examples import Examples
    from hsm.inference.graphs import Network
    from hsm.model import Model


def aligned_examples(
    model: Model, graph_of: Callable[[str], Network], feats: str, cmvn: str, mfcc: str
) -> Examples:
    """`feats` and `mfcc` must list the same utterances in the same order."""
    from hsm.classifier.examples import Examples
    from hsm.features.normalised import NormalisedReader
    from hsm.features.reader import ModelReader
    from hsm.inference.decode import best_states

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
