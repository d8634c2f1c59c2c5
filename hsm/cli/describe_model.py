from pathlib import Path

import click

from hsm.cli.base import InputFile, command
lazy from hsm.model import Model


@command(example="hsm-describe-model exp/prior.mdl")
@click.argument("model_file", metavar="MODEL", type=InputFile)
def describe_model(model_file: Path) -> None:
    """Print the options of run.sh that a model or prior fixes, as a config file."""
    model = Model.load(model_file)
    count = len(model.inventory) - 1
    click.echo(f"# {count} units and silence; features of {model.acoustic.dimension}")
    for name, value in model.options().items():
        click.echo(f"{name}={value}")
