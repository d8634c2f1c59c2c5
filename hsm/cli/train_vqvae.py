from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, device_option, log, seed_option
from hsm.errors import HsmError


@command(example="hsm-train-vqvae data/utt2spk scp:data/feats.scp exp/final.mdl")
@click.option("--centroids", type=click.IntRange(2, 1000), default=50)
@click.option("--width", type=click.IntRange(1, 2048), default=48, help="Of each LSTM direction.")
@click.option("--epochs", type=click.IntRange(min=1), default=10, help="Of 77 minutes of speech.")
@seed_option
@device_option
@click.argument("utt2spk", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def train_vqvae(
    centroids: int,
    width: int,
    epochs: int,
    seed: int,
    device: str,
    utt2spk: Path,
    rspecifier: str,
    out: Path,
) -> None:
    """Train the VQ-VAE baseline. It holds FEATS in memory. Run again, it resumes."""
    from hsm.baselines import vqvae
    from hsm.features.reader import FeatureReader
    from hsm.io.tables import nfc, read_table

    reader, speakers = FeatureReader(rspecifier), read_table(utt2spk)
    utterances = {key: features for key, features in reader if len(features)}
    if missing := utterances.keys() - speakers.keys():
        raise HsmError(f'{utt2spk}: has no speaker for "{min(missing)}"')
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    model = vqvae.train_vqvae(
        list(utterances.values()),
        [nfc(speakers[key].rest) for key in utterances],
        centroids=centroids,
        width=width,
        epochs=epochs,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    replace(model, features=reader.settings).save(out)
    checkpoint.unlink()
    log.info("Trained on %d utterances", len(utterances))
