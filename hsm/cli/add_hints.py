from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-add-hints exp/prior.mdl exp/units/final.mdl scp:feats.scp exp/final.mdl")
@click.option("--ipa-map", type=InputFile, help="Lines of `phone ipa` or `language/phone ipa`.")
@click.argument("prior", type=InputFile)
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="NEW-MODEL", type=OutputFile)
def add_hints(
    ipa_map: Path | None, prior: Path, model_file: Path, rspecifier: str, out: Path
) -> None:
    """Store in a model the three source-language phones that are nearest to each of its units."""
    from hsm.features.reader import ModelReader
    from hsm.hints import ipa_hints
    from hsm.io.tables import read_table
    from hsm.model import Model

    rows = read_table(ipa_map) if ipa_map else {}
    if faulty := [row for row in rows.values() if len(row.fields) != 1]:
        raise HsmError(f"{faulty[0].place}: expected `phone ipa`")
    model = Model.load(model_file)
    utterances = (one for _, one in ModelReader(rspecifier, model))
    ipa = {key: row.fields[0] for key, row in rows.items()}
    hints = ipa_hints(Model.load(prior), model, utterances, ipa)
    replace(model, settings=model.settings | {"hints": hints}).save(out)
    log.info("Hints for %d units", len(hints))
