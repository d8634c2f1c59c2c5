from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.alignment.passages import Transcripts
lazy from hsm.model import Decoding, Model
lazy from hsm.update.adapted import initial_phones
lazy from hsm.update.source_prior import SourcePrior


@command(example="hsm-init-aligner hsm/priors/encoder.mdl exp/data/target exp/0.mdl")
@click.argument("prior_file", metavar="PRIOR", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_aligner(prior_file: Path, folder: Path, out: Path) -> None:
    """Start each phone of hsm-import-transcripts' DATA from the prior's nearest phones."""
    prior, sounds = Model.load(prior_file), Transcripts.load(folder).sounds
    if not isinstance(prior.parameters, SourcePrior):
        raise HsmError(f"{prior_file}: is of the kind {prior.parameters.kind}, and not a prior")
    decoding = Decoding(first_delta=prior.front_end.first_delta(prior.acoustic.dimension))
    Model(*initial_phones(prior.acoustic, sounds), prior.front_end, decoding).save(out)
    log.info("%d phones", len(sounds))
