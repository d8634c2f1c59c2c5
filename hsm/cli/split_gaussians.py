from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log


@command(example="hsm-split-gaussians --gaussians 4 exp/2/final.mdl exp/4/0.mdl")
@click.option("--gaussians", type=click.IntRange(1, 256), default=4, help="In each state.")
@click.option("--silence-gaussians", type=click.IntRange(1, 256), default=10)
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
    from hsm.update import monophones
    from hsm.update.trainable import load_trainable

    model = load_trainable(old, "monophones")
    if total:
        model = monophones.split_to_total(model, total)
    else:
        model = monophones.split_gaussians(model, gaussians, silence_gaussians)
    model.save(new)
    log.info("%d Gaussians", len(model.natural_parameters))
