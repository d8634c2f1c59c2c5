from pathlib import Path

import click

from hsm.cli.base import InputFolder, command
lazy from hsm.experiment.folder import Experiment
lazy from hsm.project import growth


@command(example="hsm-select-new exp")
@click.argument("exp", type=InputFolder)
def select_new(exp: Path) -> None:
    """After EXP/data/target is imported again, drop the results of what is gone or has changed.

    Prints the data directory of what is left to analyse, if anything is.
    """
    click.echo(growth.select_new(Experiment(exp)) or "")
