from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsm.cli.aligned_examples import aligned_sample
from hsm.cli.base import InputFile, InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.tally import Tally
from hsm.settings.table import default_of
lazy from hsm.classifier.head import train_encoder as trained_encoder
lazy from hsm.classifier.sounds import read_noises
lazy from hsm.data.directory import DataDirectory
lazy from hsm.features.extract import Gathered, extract
lazy from hsm.model import Model, save_front_end
lazy from hsm.update.monophones import Monophones


@command(example="hsm-train-encoder exp/monophones/final.mdl data exp/network")
@setting("encoder")
@setting("encoder_layer")
@setting("noises")
@setting("network_epochs", "--epochs")
@setting("seed")
@setting("device")
@click.argument("model_file", metavar="MONOPHONES", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", metavar="FRONT-END", type=OutputFile)
def train_encoder(
    noises: str | None, model_file: Path, folder: Path, out: Path, **options: Any
) -> None:
    """Train a head for the pretrained encoder, on two hours of DATA, shared among its languages.

    The monophones align DATA/feats.scp with DATA/text. The encoder itself is not changed.
    """
    model, data = Model.load(model_file), DataDirectory.load(folder)
    model.parameters_as(Monophones, model_file)
    sounds = read_noises(Path(noises)) if noises else []
    states = {key: own for key, _, own in aligned_sample(model, folder)}

    def aligned() -> Iterator[tuple[str, Any, Any]]:
        tally = Tally(expected=len(states))
        chosen = {key: one for key, one in data.utterances.items() if key in states}
        heard = extract(replace(data, utterances=chosen), lambda: Gathered(lambda x: x))
        for key, samples in tally.usable(heard):
            yield chosen[key].speaker, samples, states[key]
        tally.close("Encoded")

    checkpoint = out.with_name(f"{out.name}.checkpoint")
    bins = (model.front_end.settings or {}).get("num_mel_bins", default_of("mel_bins"))
    front_end = trained_encoder(
        model.topology, aligned(), sounds, mel_bins=bins, checkpoint=checkpoint, **options
    )
    save_front_end(out, front_end)
    checkpoint.unlink()
    log.info("Trained on %d utterances", len(states))
