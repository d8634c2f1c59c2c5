from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.aligned_examples import aligned_examples
from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.graph_options import networks_for
from hsm.errors import HsmError
lazy from hsm.classifier.adapt import adapted
lazy from hsm.frontends.bottleneck import Bottleneck
lazy from hsm.model import Model


@command(example="hsm-adapt-network exp/10.mdl scp:feats.scp scp:cmvn.scp scp:mfcc.scp exp/new.mdl")
@click.option("--draws", type=click.IntRange(min=1), default=150_000, help="Frames to learn from.")
@setting("seed")
@setting("device")
@click.argument("old", metavar="MODEL", type=InputFile)
@click.argument("feats", metavar="FEATS-RSPECIFIER")
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("new", metavar="NEW-MODEL", type=OutputFile)
def adapt_network(
    draws: int, seed: int, device: str, old: Path, feats: str, cmvn: str, mfcc: str, new: Path
) -> None:
    """Fit a model's front end to its own units. Then make the features again with NEW-MODEL.

    FEATS and MFCC list the same utterances in the same order; an hour of them is enough.
    """
    model = Model.load(old)
    if not isinstance(front_end := model.front_end, Bottleneck):
        raise HsmError(f"{old}: holds no network to adapt")
    examples = aligned_examples(model, networks_for(model, None, None), feats, cmvn, mfcc)
    own_seed = seed * 1000 + model.iteration
    network = adapted(front_end.network, examples, draws=draws, seed=own_seed, device=device)
    replace(model, front_end=replace(front_end, network=network)).save(new)
