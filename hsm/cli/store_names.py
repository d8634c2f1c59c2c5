from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, command
from hsm.cli.failure import log
lazy from hsm.experiment.folder import Experiment
lazy from hsm.project.naming import apply_names


@command(example="hsm-store-names exp names.txt")
@click.argument("exp", type=InputFolder)
@click.argument("names", type=InputFile)
def store_names(exp: Path, names: Path) -> None:
    """The first part of hsm-name-units: put the names in EXP/final.mdl, and a copy in EXP/names."""
    stored = apply_names(Experiment(exp), names)
    log.info("%d units have %d names", len(stored), len(set(stored.values())))
