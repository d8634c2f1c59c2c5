from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command
from hsm.cli.graph_options import graph_options, networks_for
from hsm.cli.tally import Tally, skipped_option
lazy from hsm.inference.estep import Accumulator
lazy from hsm.inference.graphs import denominator_network
lazy from hsm.inference.reader import ModelReader
lazy from hsm.model import Model
lazy from hsm.stats import is_job_label


@command(example="hsm-acc-stats --job 1/8 exp/3.mdl scp:exp/split/1.scp exp/3.1.stats")
@graph_options
@click.option("--job", metavar="N/TOTAL", default="", help="Lets the update notice a missing job.")
@skipped_option
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("stats_file", metavar="STATS", type=OutputFile)
def acc_stats(
    text: Path | None,
    lexicon: Path | None,
    job: str,
    skipped: Path | None,
    model_file: Path,
    rspecifier: str,
    stats_file: Path,
) -> None:
    """One job of the E-step: accumulate statistics by forward-backward."""
    if not is_job_label(job):
        raise click.UsageError("--job takes the form 3/8.")
    model = Model.load(model_file)
    ngram = model.acoustic.denominator
    if ngram and not text:
        raise click.UsageError(f"{model_file} is for MMI, which needs --text and --lexicon.")
    denominator = denominator_network(model.acoustic) if ngram else None
    network_of = networks_for(model, text, lexicon, ngram.power if ngram else 1.0)
    reader = ModelReader(rspecifier, model)
    accumulator, tally = Accumulator(model, denominator), Tally(skipped, reader.expected())
    for key, features in reader:
        with tally.utterance(key):
            accumulator.add(key, features, network_of(key))
    tally.close("Accumulated")
    accumulator.stats(job).save(stats_file)
