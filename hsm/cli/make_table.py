from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command, setting
lazy from hsm.io.atomic import write_text
lazy from hsm.scoring.table import MEASURES, as_csv, as_markdown, summarise


@command(example="hsm-make-table exp/results/hmm exp/results/hshmm table.md table.csv")
@setting("measures")
@click.argument("systems", metavar="SYSTEM-DIR...", type=InputFolder, nargs=-1, required=True)
@click.argument("markdown", type=OutputFile)
@click.argument("csv", type=OutputFile)
def make_table(measures: str, systems: tuple[Path, ...], markdown: Path, csv: Path) -> None:
    """Tabulate the mean and standard deviation of each system's */scores.json.

    A row is named by the folder's file `label`, or else by the folder.
    """
    columns = MEASURES[measures]
    rows = [summarise(one, columns) for one in systems]
    write_text(markdown, as_markdown(rows, columns))
    write_text(csv, as_csv(rows, columns))
