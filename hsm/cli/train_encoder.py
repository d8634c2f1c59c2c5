from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.graph_options import networks_for
from hsm.cli.tally import Tally
from hsm.settings.table import default_of
lazy from hsm.classifier.head import train_encoder as trained_encoder
lazy from hsm.classifier.sounds import read_noises
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.pool import split_name
lazy from hsm.data.split import spread_subset
lazy from hsm.features.extract import Gathered, extract
lazy from hsm.inference.decode import best_states
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.tables import read_table
lazy from hsm.model import Model, save_front_end
lazy from hsm.update.monophones import Monophones

_FRAMES = 2 * 360_000


@command(example="hsm-train-encoder exp/monophones/final.mdl data exp/network")
@setting("encoder")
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
    graph_of = networks_for(model, folder / "text", folder / "lexicon.txt")
    aligning, states = Tally(), {}
    languages: dict[str, dict[str, float]] = {}
    for key, row in read_table(folder / "utt2num_frames").items():
        languages.setdefault(split_name(key)[0], {})[key] = row.number(row.rest)
    wanted = {
        key for own in languages.values() for key in spread_subset(own, _FRAMES / len(languages))
    }
    for key, features in ModelReader(f"scp:{folder}/feats.scp", model):
        if key in wanted:
            with aligning.utterance(key):
                states[key] = best_states(graph_of(key), features)
    aligning.close("Aligned")

    def aligned() -> Iterator[tuple[str, Any, Any]]:
        tally = Tally(expected=len(states))
        chosen = {key: one for key, one in data.utterances.items() if key in states}
        for key, samples in extract(
            replace(data, utterances=chosen), lambda: Gathered(lambda x: x)
        ):
            if not isinstance(samples, str):
                with tally.utterance(key):
                    if isinstance(samples, Exception):
                        raise samples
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
