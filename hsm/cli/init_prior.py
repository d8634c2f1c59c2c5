from pathlib import Path
from typing import Literal

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.frontends.base import Given
lazy from hsm.model import Model, load_front_end
lazy from hsm.update.monophones import Monophones
lazy from hsm.update.source_prior import initial_prior


@command(example="hsm-init-prior exp/monophones/final.mdl exp/prior/0.mdl")
@setting("unit_dimension")
@setting("language_dimension")
@setting("hierarchy")
@setting("mapping")
@setting("front_end_of", "--network")
@setting("seed")
@click.argument("monophones_file", metavar="MONOPHONES", type=InputFile)
@click.argument("out", metavar="PRIOR", type=OutputFile)
def init_prior(
    unit_dimension: int,
    language_dimension: int,
    hierarchy: Literal["origin", "full"],
    mapping: Literal["natural", "direct"],
    network: str | None,
    seed: int,
    monophones_file: Path,
    out: Path,
) -> None:
    """Start a (hyper-)subspace from the monophones of pooled source languages."""
    model = Model.load(monophones_file)
    acoustic, prior = initial_prior(
        model.acoustic,
        model.parameters_as(Monophones, monophones_file),
        unit_dimension=unit_dimension,
        language_dimension=language_dimension,
        hierarchy=hierarchy,
        mapping=mapping,
        seed=seed,
    )
    settings = model.front_end.settings
    front_end = load_front_end(Path(network), settings) if network else model.front_end
    lacks_network = isinstance(front_end, Given) and "network" in (settings or {})
    if settings and (front_end.settings != settings or lacks_network):
        raise HsmError(f"{monophones_file}: give --network the one that made its features, if any")
    Model(acoustic, prior, front_end).save(out)
    log.info("%d phones of %d languages", len(model.topology.units) - 1, len(prior.language_phones))
