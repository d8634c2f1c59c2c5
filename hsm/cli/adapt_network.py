from pathlib import Path

import click

from hsm.cli.aligned_examples import aligned_examples
from hsm.cli.base import InputFile, OutputFile, command, device_option, seed_option
from hsm.cli.graph_options import networks_for
from hsm.errors import HsmError


@command(example="hsm-adapt-network exp/10.mdl scp:feats.scp scp:cmvn.scp scp:mfcc.scp exp/new.mdl")
@click.option("--draws", type=click.IntRange(min=1), default=150_000, help="Frames to learn from.")
@seed_option
@device_option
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
    from hsm.classifier.adapt import adapt_front_end
    from hsm.model import Model

    model = Model.load(old)
    if not model.network:
        raise HsmError(f"{old}: holds no network to adapt")
    examples = aligned_examples(model, networks_for(model, None, None), feats, cmvn, mfcc)
    adapt_front_end(model, examples, draws=draws, seed=seed, device=device).save(new)
