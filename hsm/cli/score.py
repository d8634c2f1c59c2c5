import json

import click

from hsm.cli.base import command


@command(example="hsm-score data/mboshi/dev/limsi.ctm exp/units.ctm")
@click.argument("reference", metavar="REF")
@click.argument("hypothesis", metavar="HYP")
def score(reference: str, hypothesis: str) -> None:
    """Print NMI, boundary scores (in percent) and the number of units, as JSON."""
    from hsm.io.ctm import read_ctm
    from hsm.scoring import metrics
    from hsm.scoring.frames import pair_frames

    frames = pair_frames(read_ctm(reference), read_ctm(hypothesis))
    click.echo(json.dumps(metrics.score(frames), indent=1))
