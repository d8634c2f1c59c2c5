from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-init-mmi exp/ml/final.mdl exp/align/phones.ctm exp/mmi/0.mdl")
@click.option("--order", type=click.IntRange(2, 4), default=2, help="Of the phone n-gram.")
@click.option(
    "--acoustic-scale",
    type=click.FloatRange(0.01, 1),
    default=0.2,
    help="The power of the states' likelihoods, against the n-gram.",
)
@click.argument("old", metavar="MONOPHONES", type=InputFile)
@click.argument("ctm", metavar="PHONE-CTM")
@click.argument("new", metavar="MODEL", type=OutputFile)
def init_mmi(order: int, acoustic_scale: float, old: Path, ctm: str, new: Path) -> None:
    """Give a model an n-gram of aligned phones, so that further iterations train it by MMI."""
    import numpy as np

    from hsm.io.ctm import read_ctm
    from hsm.update.mmi import denominator_arcs
    from hsm.update.trainable import load_trainable

    model = load_trainable(old, "monophones")
    number = {name: unit for unit, name in enumerate(model.topology.units)}
    try:
        sentences = [[number[one.label] for one in line] for line in read_ctm(ctm).values()]
    except KeyError as label:
        raise HsmError(f"{ctm}: {label} is not a phone of {old}") from None
    if not sentences:
        raise HsmError(f"{ctm}: holds no phones")
    arcs = denominator_arcs(sentences, order)
    denominator = arcs | {"power": np.array(acoustic_scale)}
    replace(model, denominator=denominator, iteration=0).save(new)
    log.info("A denominator of %d arcs", len(arcs["unit"]))
