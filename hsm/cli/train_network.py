from functools import partial
from pathlib import Path
from typing import Any

import click

from hsm.cli.aligned_examples import aligned_examples, aligned_features
from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.graph_options import networks_for
lazy from hsm.classifier.hybrid import train_hybrid, train_hybrid_on_features
lazy from hsm.classifier.train import train_front_end
lazy from hsm.model import Model, load_network
lazy from hsm.update.monophones import Monophones


@command(
    example="hsm-train-network exp/monophones/final.mdl data/text data/lexicon.txt "
    "scp:data/feats.scp scp:data/cmvn.scp scp:data/mfcc.scp exp/network"
)
@click.option(
    "--hybrid", is_flag=True, help="Write a recogniser that has it in place of Gaussians."
)
@setting("start")
@setting("network_epochs", "--epochs")
@setting("seed")
@setting("device")
@click.argument("model_file", metavar="MONOPHONES", type=InputFile)
@click.argument("text", type=InputFile)
@click.argument("lexicon", type=InputFile)
@click.argument("feats", metavar="FEATS-RSPECIFIER")
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("out", metavar="NETWORK", type=OutputFile)
def train_network(
    hybrid: bool,
    start: str | None,
    epochs: int,
    seed: int,
    device: str,
    model_file: Path,
    text: Path,
    lexicon: Path,
    feats: str,
    cmvn: str,
    mfcc: str,
    out: Path,
) -> None:
    """Train the front end: align FEATS with the monophones, and learn their states from the MFCCs.

    FEATS and MFCC list the same utterances in the same order. Run again, it resumes. A hybrid on
    the encoder's features learns from FEATS alone.
    """
    model = Model.load(model_file)
    model.parameters_as(Monophones, model_file)
    graph_of, checkpoint = (
        networks_for(model, text, lexicon),
        out.with_name(f"{out.name}.checkpoint"),
    )
    training: dict[str, Any] = {
        "epochs": epochs,
        "seed": seed,
        "device": device,
        "checkpoint": checkpoint,
    }
    if hybrid and "encoder" in (model.front_end.settings or {}):
        aligned = [one[1:] for one in aligned_features(model, graph_of, feats)]
        train_hybrid_on_features(model, aligned, **training).save(out)
    else:
        network = load_network(Path(start)) if start else None
        train = partial(train_hybrid, model) if hybrid else train_front_end
        train(aligned_examples(model, graph_of, feats, cmvn, mfcc), start=network, **training).save(
            out
        )
    checkpoint.unlink()
    log.info("Trained for %d epochs", epochs)
