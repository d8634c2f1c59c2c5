from functools import partial
from pathlib import Path

import click

from hsm.cli.aligned_examples import aligned_examples
from hsm.cli.base import InputFile, OutputFile, command, device_option, log, seed_option
from hsm.cli.graph_options import networks_for


@command(
    example="hsm-train-network exp/monophones/final.mdl data/text data/lexicon.txt "
    "scp:data/feats.scp scp:data/cmvn.scp scp:data/mfcc.scp exp/network"
)
@click.option(
    "--hybrid", is_flag=True, help="Write a recogniser that has it in place of Gaussians."
)
@click.option(
    "--start", type=InputFile, help="Begin from this network's, or prior's, hidden layers."
)
@click.option("--epochs", type=click.IntRange(min=1), default=5)
@seed_option
@device_option
@click.argument("model_file", metavar="MONOPHONES", type=InputFile)
@click.argument("text", type=InputFile)
@click.argument("lexicon", type=InputFile)
@click.argument("feats", metavar="FEATS-RSPECIFIER")
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("out", metavar="NETWORK", type=OutputFile)
def train_network(
    hybrid: bool,
    start: Path | None,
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

    FEATS and MFCC list the same utterances in the same order. Run again, it resumes.
    """
    from hsm.classifier.hybrid import train_hybrid
    from hsm.classifier.train import train_front_end
    from hsm.features.network import Bottleneck
    from hsm.update.trainable import load_trainable

    model = load_trainable(model_file, "monophones")
    network = Bottleneck.load(start) if start else None
    examples = aligned_examples(model, networks_for(model, text, lexicon), feats, cmvn, mfcc)
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    train = partial(train_hybrid, model) if hybrid else train_front_end
    train(
        examples, start=network, epochs=epochs, seed=seed, device=device, checkpoint=checkpoint
    ).save(out)
    checkpoint.unlink()
    log.info("Trained on %d frames", len(examples.frames))
