from importlib.util import find_spec
from pathlib import Path

import click

from hsm.cli.base import OutputFolder, command, setting
from hsm.cli.failure import log
lazy from hsm.project.learned import learned_by
lazy from hsm.report.embeddings import plot_embeddings


@command(example="hsm-inspect exp exp/learned")
@setting("prior")
@click.argument("source", metavar="EXP-OR-MODEL", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=OutputFolder)
def inspect(prior: str | None, source: Path, out: Path) -> None:
    """Write what was learned to OUT: units.csv, phones.csv, languages.csv, elbo.csv and a plot."""
    learned = learned_by(source, Path(prior) if prior else None)
    learned.save(out)
    if any(len(one["embedding"]) for one in learned.units or learned.phones):
        if find_spec("matplotlib"):
            plot_embeddings(learned, out / "embeddings.png")
        else:
            log.warning("the plot needs matplotlib; in hsm's folder, run: pip install '.[plot]'")
    log.info(
        "Wrote %d units and %d source phones to %s", len(learned.units), len(learned.phones), out
    )
