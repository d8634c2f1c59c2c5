from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.hints import with_hints
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.tables import read_table
lazy from hsm.model import Model


@command(example="hsm-add-hints exp/prior.mdl exp/units/final.mdl scp:feats.scp exp/final.mdl")
@setting("ipa_map")
@setting("groups")
@click.argument("prior", type=InputFile)
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="NEW-MODEL", type=OutputFile)
def add_hints(
    ipa_map: str | None, groups: bool, prior: Path, model_file: Path, rspecifier: str, out: Path
) -> None:
    """Store in a model each unit's three nearest source phones, and group those heard alike."""
    rows = read_table(ipa_map) if ipa_map else {}
    if faulty := [row for row in rows.values() if len(row.fields) != 1]:
        raise HsmError(f"{faulty[0].place}: expected `phone ipa`")
    model = Model.load(model_file)
    utterances = (one for _, one in ModelReader(rspecifier, model))
    ipa = {key: row.fields[0] for key, row in rows.items()}
    model = with_hints(Model.load(prior), model, utterances, ipa, groups=groups)
    model.save(out)
    log.info("Hints for %d units", len(model.hints))
