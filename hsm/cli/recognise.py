from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFile, InputFolder, command
from hsm.cli.tally import Tally
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.streams import open_output
lazy from hsm.model import Model
lazy from hsm.recognition.graph import DecodingGraph
lazy from hsm.recognition.search import Recogniser

_TUNED = "[default: what hsm-tune-search stored in MODEL]"


@command(example="hsm-recognise exp/ml/final.mdl exp/graph scp:exp/data/test/feats.scp hyp.txt")
@click.option("--acoustic-scale", type=click.FloatRange(0.001, 10), help=_TUNED)
@click.option("--beam", type=click.FloatRange(1, 1e6), help=_TUNED)
@click.option("--max-active", type=click.IntRange(50, 10**9), help=_TUNED)
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("graph", metavar="GRAPH-DIR", type=InputFolder)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("text")
def recognise(model_file: Path, graph: Path, rspecifier: str, text: str, **given: Any) -> None:
    """Write each utterance's likeliest words, in Kaldi's text format."""
    model = Model.load(model_file)
    chosen = {name: value for name, value in given.items() if value}
    settings = replace(model.decoding.search, **chosen)
    recogniser = Recogniser(model.acoustic, DecodingGraph.load(graph, model.topology))
    reader = ModelReader(rspecifier, model)
    tally = Tally(expected=reader.expected())
    with open_output(text) as stream:
        for key, features in reader:
            with tally.utterance(key):
                words = recogniser.search(recogniser.scores(features), settings).words
                stream.write(f"{' '.join([key, *words])}\n".encode())
        tally.close("Recognised")
