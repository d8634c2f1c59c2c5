from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-init-prior exp/monophones/final.mdl exp/prior/0.mdl")
@click.option("--unit-dimension", type=click.IntRange(1, 1000), default=100, help="Of e.")
@click.option(
    "--language-dimension", type=click.IntRange(0, 50), default=6, help="Of alpha; 0 is the SHMM."
)
@click.option(
    "--mapping",
    type=click.Choice(["natural", "direct"]),
    default="direct",
    help="What the subspace holds: the paper's precision x mean and ln variance, "
    "or mean and ln precision.",
)
@click.option("--network", type=InputFile, help="The front end that made the features, to keep.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.argument("monophones_file", metavar="MONOPHONES", type=InputFile)
@click.argument("out", metavar="PRIOR", type=OutputFile)
def init_prior(
    unit_dimension: int,
    language_dimension: int,
    mapping: str,
    network: Path | None,
    seed: int,
    monophones_file: Path,
    out: Path,
) -> None:
    """Start a (hyper-)subspace from the monophones of pooled source languages."""
    from hsm.features.network import Bottleneck
    from hsm.update.initialise import initial_prior
    from hsm.update.trainable import load_trainable

    prior = initial_prior(
        load_trainable(monophones_file, "monophones"),
        unit_dimension=unit_dimension,
        language_dimension=language_dimension,
        mapping=mapping,
        seed=seed,
    )
    bottleneck = Bottleneck.load(network) if network else None
    if prior.features and prior.features.get("network") != (bottleneck and bottleneck.digest):
        raise HsmError(f"{monophones_file}: give --network the one that made its features, if any")
    if bottleneck:
        prior = replace(prior, network=bottleneck.tensors)
    prior.save(out)
    counts = len(prior.topology.units) - 1, len(prior.settings["languages"])
    log.info("%d phones of %d languages", *counts)
