from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsm.cli.aligned_examples import aligned_sample
from hsm.cli.base import InputFile, InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
lazy from hsm.classifier.phones import train_phone_classifier
lazy from hsm.model import Model
lazy from hsm.update.source_prior import SourcePrior


@command(example="hsm-train-hints exp/prior/final.mdl exp/front_end/data exp/prior.mdl")
@setting("network_epochs", "--epochs")
@setting("seed")
@setting("device")
@click.argument("prior_file", metavar="PRIOR", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", metavar="NEW-PRIOR", type=OutputFile)
def train_hints(prior_file: Path, folder: Path, out: Path, **options: Any) -> None:
    """Give a prior a classifier of its phones, from two hours of its sources' features and text."""
    prior, checkpoint = Model.load(prior_file), out.with_name(f"{out.name}.checkpoint")
    prior.parameters_as(SourcePrior, prior_file)
    aligned = [one[1:] for one in aligned_sample(prior, folder)]
    classifier = train_phone_classifier(prior.topology, aligned, checkpoint=checkpoint, **options)
    replace(prior, phone_classifier=classifier).save(out)
    checkpoint.unlink()
    log.info("Trained on %d utterances", len(aligned))
