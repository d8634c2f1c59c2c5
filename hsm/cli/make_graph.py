from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFolder, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.lexicon import read_lexicon
lazy from hsm.model import Model
lazy from hsm.recognition.arpa import read_arpa
lazy from hsm.recognition.compose import compose_graph


@command(example="hsm-make-graph exp/ml/final.mdl data/lexicon.txt lm.arpa.gz exp/graph")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("lexicon_file", metavar="LEXICON", type=InputFile)
@click.argument("arpa", type=InputFile)
@click.argument("out", metavar="GRAPH-DIR", type=OutputFolder)
def make_graph(model_file: Path, lexicon_file: Path, arpa: Path, out: Path) -> None:
    """Compose a model's HMMs, a lexicon and a language model, for hsm-recognise."""
    topology = Model.load(model_file).topology
    lexicon, language_model = read_lexicon(lexicon_file, set(topology.units)), read_arpa(arpa)
    try:
        graph = compose_graph(topology, lexicon, language_model)
    except HsmError as error:
        raise HsmError(f"{arpa}: {error}") from None
    graph.save(out)
    words = len(graph.lexicon)
    log.info(
        "%d words and %d states; left out %d words that only the lexicon has, "
        "and %d that only the language model has",
        words,
        graph.fst.num_states,
        len(lexicon) - words,
        sum(len(ngram) == 1 for ngram in language_model) - 2 - words,
    )
