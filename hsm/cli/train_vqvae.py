from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.baselines.vqvae import train_vqvae as train
lazy from hsm.features.archives import FeatureReader
lazy from hsm.io.tables import nfc, read_table
lazy from hsm.model import Model, front_end_of_model
lazy from hsm.update.fixed import VqVae


@command(example="hsm-train-vqvae data/utt2spk scp:data/feats.scp exp/final.mdl")
@setting("centroids")
@setting("vqvae_width", "--width")
@setting("vqvae_epochs", "--epochs")
@setting("seed")
@setting("device")
@setting("frame_shift")
@setting("front_end_of")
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
    frame_shift: float | None,
    front_end_of: str | None,
    rspecifier: str,
    out: Path,
) -> None:
    """Train the VQ-VAE baseline. It holds FEATS in memory. Run again, it resumes."""
    reader, speakers = FeatureReader(rspecifier), read_table(utt2spk)
    utterances = {key: features for key, features in reader if len(features)}
    if missing := utterances.keys() - speakers.keys():
        raise HsmError(f'{utt2spk}: has no speaker for "{min(missing)}"')
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    acoustic, encoder = train(
        list(utterances.values()),
        [nfc(speakers[key].rest) for key in utterances],
        centroids=centroids,
        width=width,
        epochs=epochs,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    Model(
        acoustic,
        VqVae(),
        replace(front_end_of_model(reader, frame_shift, front_end_of), vq_encoder=encoder),
    ).save(out)
    checkpoint.unlink()
    log.info("Trained on %d utterances", len(utterances))
