from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.io.ctm import read_ctm
lazy from hsm.model import Model
lazy from hsm.update.mmi import Mmi, phone_ngram
lazy from hsm.update.monophones import Monophones


@command(example="hsm-init-mmi exp/ml/final.mdl exp/align/phones.ctm exp/mmi/0.mdl")
@setting("mmi_order", "--order")
@setting("mmi_acoustic_scale", "--acoustic-scale")
@click.argument("old", metavar="MONOPHONES", type=InputFile)
@click.argument("ctm", metavar="PHONE-CTM")
@click.argument("new", metavar="MODEL", type=OutputFile)
def init_mmi(order: int, acoustic_scale: float, old: Path, ctm: str, new: Path) -> None:
    """Give a model an n-gram of aligned phones, so that further iterations train it by MMI."""
    model = Model.load(old)
    monophones = model.parameters_as(Monophones, old)
    number = {name: unit for unit, name in enumerate(model.topology.units)}
    try:
        sentences = [[number[one.label] for one in line] for line in read_ctm(ctm).values()]
    except KeyError as label:
        raise HsmError(f"{ctm}: {label} is not a phone of {old}") from None
    if not sentences:
        raise HsmError(f"{ctm}: holds no phones")
    acoustic = replace(
        model.acoustic, denominator=(ngram := phone_ngram(sentences, order, acoustic_scale))
    )
    replace(model, acoustic=acoustic, parameters=Mmi(**vars(monophones)), iteration=0).save(new)
    log.info("A denominator of %d arcs", len(ngram.unit))
