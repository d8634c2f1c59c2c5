from dataclasses import replace
from pathlib import Path

import click
lazy import numpy as np

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
lazy from hsm.model import Model
lazy from hsm.update.monophones import Monophones


@command(example="hsm-split-gaussians --gaussians 4 exp/2/final.mdl exp/4/0.mdl")
@setting("gaussians")
@setting("silence_gaussians")
@click.option(
    "--total",
    type=click.IntRange(1, 100_000),
    help="Instead, share so many among the states by their frames.",
)
@click.argument("old", metavar="MONOPHONES", type=InputFile)
@click.argument("new", metavar="MODEL", type=OutputFile)
def split_gaussians(
    gaussians: int, silence_gaussians: int, total: int | None, old: Path, new: Path
) -> None:
    """Grow the mixtures of a monophone model by splitting their heaviest Gaussians."""
    model = Model.load(old)
    monophones = model.parameters_as(Monophones, old)
    if total:
        wanted = monophones.shares_of(total, model.topology)
    else:
        wanted = np.where(model.topology.state_unit == 0, silence_gaussians, gaussians)
    acoustic, grown = monophones.grown(model.acoustic, wanted)
    replace(model, acoustic=acoustic, parameters=grown).save(new)
    log.info("%d Gaussians", len(acoustic.natural_parameters))
