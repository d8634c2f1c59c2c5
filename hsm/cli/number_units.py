from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.acoustic import unit_names
lazy from hsm.inference.reader import ModelReader
lazy from hsm.model import Model
lazy from hsm.numbering import numbered


@command(example="hsm-number-units exp/units/final.mdl scp:feats.scp exp/final.mdl")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="NEW-MODEL", type=OutputFile)
def number_units(model_file: Path, rspecifier: str, out: Path) -> None:
    """Keep the units that these features use, and name them u1 to uN, the commonest first."""
    model = Model.load(model_file)
    if set(model.inventory[1:]) - set(unit_names(len(model.topology.units))):
        raise HsmError(f"{model_file}: its units are phones, which keep their names")
    model = numbered(model, (one for _, one in ModelReader(rspecifier, model)))
    model.save(out)
    log.info("%d units and silence", len(model.inventory) - 1)
