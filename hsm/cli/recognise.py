from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, command
from hsm.cli.tally import Tally

_TUNED = "[default: what hsm-tune-search stored in MODEL]"


@command(example="hsm-recognise exp/ml/final.mdl exp/graph scp:exp/data/test/feats.scp hyp.txt")
@click.option("--acoustic-scale", type=click.FloatRange(0.001, 10), help=_TUNED)
@click.option("--beam", type=click.FloatRange(1, 1e6), help=_TUNED)
@click.option("--max-active", type=click.IntRange(50, 10**9), help=_TUNED)
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("graph", metavar="GRAPH-DIR", type=InputFolder)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("text")
def recognise(
    model_file: Path, graph: Path, rspecifier: str, text: str, **given: float | None
) -> None:
    """Write each utterance's likeliest words, in Kaldi's text format."""
    from hsm.features.reader import ModelReader
    from hsm.io.streams import open_output
    from hsm.model import Model
    from hsm.recognition.graph import DecodingGraph
    from hsm.recognition.search import Recogniser
    from hsm.recognition.tuning import Search

    model = Model.load(model_file)
    chosen = {name: value for name, value in given.items() if value}
    settings = Search(**model.settings.get("search", {}) | chosen)
    recogniser = Recogniser(model, DecodingGraph.load(graph, model.topology))
    reader = ModelReader(rspecifier, model)
    tally = Tally(expected=reader.expected())
    with open_output(text) as stream:
        for key, features in reader:
            with tally.utterance(key):
                words = recogniser.search(recogniser.scores(features), settings).words
                stream.write(f"{' '.join([key, *words])}\n".encode())
        tally.close("Recognised")
