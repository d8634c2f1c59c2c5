"""What the tools that train the network share: frames labelled by a model's best paths."""

from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Any

from hsm.cli.graph_options import networks_for
from hsm.cli.tally import Tally
from hsm.errors import HsmError
lazy from hsm.classifier.examples import Examples
lazy from hsm.data.pool import split_name
lazy from hsm.data.split import spread_subset
lazy from hsm.features.normalised import NormalisedReader
lazy from hsm.inference.decode import best_states
lazy from hsm.inference.graphs import Network
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.tables import read_table
lazy from hsm.model import Model

_SAMPLE_FRAMES = 2 * 360_000


def aligned_features(
    model: Model, graph_of: Callable[[str], Network], feats: str, only: Container[str] | None = None
) -> Iterator[tuple[str, Any, Any]]:
    """Each utterance's id, features and states."""
    tally = Tally()
    for key, features in ModelReader(feats, model):
        if only is None or key in only:
            with tally.utterance(key):
                yield key, features, best_states(graph_of(key), features)
    tally.close("Aligned")


def aligned_sample(model: Model, folder: Path) -> Iterator[tuple[str, Any, Any]]:
    """The same of two hours of pooled sources, shared equally among their languages."""
    languages: dict[str, dict[str, float]] = {}
    for key, row in read_table(folder / "utt2num_frames").items():
        languages.setdefault(split_name(key)[0], {})[key] = row.number(row.rest)
    share = _SAMPLE_FRAMES / len(languages)
    wanted = {key for own in languages.values() for key in spread_subset(own, share)}
    graph_of = networks_for(model, folder / "text", folder / "lexicon.txt")
    return aligned_features(model, graph_of, f"scp:{folder}/feats.scp", wanted)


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
