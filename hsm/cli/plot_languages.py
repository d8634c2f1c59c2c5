import json
from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command
lazy from hsm.report.languages import clustering, plot, read_parts


@command(example="hsm-plot-languages exp/languages languages.png")
@click.argument("exp", type=InputFolder)
@click.argument("out", metavar="PNG", type=OutputFile)
def plot_languages(exp: Path, out: Path) -> None:
    """Plot the embeddings of local/run_language_embeddings.sh, and print how they cluster."""
    sources, targets = read_parts(exp)
    plot(sources, targets, out)
    click.echo(json.dumps(clustering(sources, targets), indent=1))
