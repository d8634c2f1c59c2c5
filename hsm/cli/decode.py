from pathlib import Path

import click

from hsm.cli.base import InputFile, command
from hsm.cli.graph_options import graph_options, networks_for
from hsm.cli.tally import Tally, skipped_option


@command(example="hsm-decode exp/final.mdl scp:exp/data/target/feats.scp units.ctm")
@graph_options
@skipped_option
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("ctm")
def decode(
    text: Path | None,
    lexicon: Path | None,
    skipped: Path | None,
    model_file: Path,
    rspecifier: str,
    ctm: str,
) -> None:
    """Write each utterance's best sequence of units, or with --text its forced alignment."""
    from hsm.features.reader import FeatureReader
    from hsm.inference.decode import best_path, unit_segments
    from hsm.io.ctm import format_ctm
    from hsm.io.streams import open_output
    from hsm.model import Model

    model = Model.load(model_file)
    network_of, tally = networks_for(model, text, lexicon), Tally(skipped)
    with open_output(ctm) as stream:
        for key, features in FeatureReader(rspecifier, model.dimension, model.features):
            with tally.utterance(key):
                network = network_of(key)
                segments = unit_segments(model, network, best_path(network, features))
                stream.write(format_ctm(key, segments).encode())
        tally.close("Decoded")
