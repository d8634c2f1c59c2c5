from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.tables import read_table
lazy from hsm.model import Model, Search
lazy from hsm.recognition.graph import DecodingGraph
lazy from hsm.recognition.search import Recogniser
lazy from hsm.recognition.tuning import tune
lazy from hsm.scoring.words import count_edits


@command(example="hsm-tune-search 8.mdl exp/graph held_out/text scp:held_out/feats.scp final.mdl")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("graph", metavar="GRAPH-DIR", type=InputFolder)
@click.argument("text", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="NEW-MODEL", type=OutputFile)
def tune_search(model_file: Path, graph: Path, text: Path, rspecifier: str, out: Path) -> None:
    """Store in a model the acoustic scale and the beam that suit some held-out speech."""
    model, transcripts = Model.load(model_file), read_table(text)
    recogniser = Recogniser(model.acoustic, DecodingGraph.load(graph, model.topology))
    utterances = []
    for key, features in ModelReader(rspecifier, model):
        if key not in transcripts:
            raise HsmError(f'{text}: has no transcript of "{key}"')
        utterances.append((transcripts[key].fields, list(recogniser.scores(features))))

    def count_errors(settings: Search) -> int:
        pairs = ((words, recogniser.search(scores, settings).words) for words, scores in utterances)
        errors = count_edits(pairs)["total"]
        log.info(
            "progress: scale %g and beam %g give %d errors",
            settings.acoustic_scale,
            settings.beam,
            errors,
        )
        return errors

    best, errors = tune(count_errors)
    replace(model, decoding=replace(model.decoding, search=best)).save(out)
    words = sum(len(words) for words, _ in utterances)
    log.info(
        "Chose scale %g and beam %g: %d errors in %d words",
        best.acoustic_scale,
        best.beam,
        errors,
        words,
    )
